"""A BEV model's percepts against the simulator's truth, summed over frames."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from bev_fusion.learned.lane_graph.scores import Graph
from bev_fusion.learned.lane_graph.to_lanes import lanes_of
from bev_fusion.learned.layout import OBJECT_LABELS, PATH_STEP_S, PATH_STEPS, VEHICLES, VOXEL_M, Size, Voxel
from bev_fusion.learned.percept import Percept
from bev_fusion.learned.training.labels import box_cells
from lanestack_core.arrays import Array
from lanestack_core.scene import Lane, RoadUser

_FOUND_M, _MOVING_MPS, _SAME_STOP_LINE_M = 2.0, 0.5, 3.0
_TIMES_S = PATH_STEP_S * np.arange(1, PATH_STEPS + 1)[:, None]


@dataclass(frozen=True, eq=False)
class Truth:
    """`boxes` and `futures` are as `box_labels` takes them. A box is `known` if it is `seen` now, or was lately."""

    ground_class: Array
    ground_m: Array
    voxels: Array
    seen_voxels: Array
    boxes: Array
    classes: Array
    futures: Array
    seen: Array
    known: Array
    graph: Graph


class Tally:
    """All within the grid's reach of the rear axle, which is 50 m for the starter's size."""

    def __init__(self, size: Size) -> None:
        self._size, self._near = size, np.linalg.norm(size.centres(VOXEL_M), axis=2) <= size.reach_m
        self._sums: dict[str, float] = defaultdict(float)
        self._totals: dict[str, float] = defaultdict(float)
        self._confusion = np.zeros((len(Voxel), len(Voxel)), int)

    def add(self, percept: Percept, truth: Truth) -> None:
        road = truth.ground_class == Voxel.ROAD
        self._overlap("drivable_iou", percept.drivable > 0.5, road, self._near)
        self._add(
            "ground_error_m",
            np.abs(percept.ground_m - truth.ground_m)[road & self._near].sum(),
            (road & self._near).sum(),
        )
        cells = box_cells(truth.boxes, self._size)
        vehicles, unknown = np.r_[False, truth.classes < VEHICLES][cells], np.r_[False, ~truth.known][cells]
        self._overlap("vehicle_iou", percept.vehicles > 0.5, vehicles, self._near & ~unknown)
        self._overlap("vehicle_iou_with_unseen", percept.vehicles > 0.5, vehicles, self._near)
        self._lanes(lanes_of(percept.points, percept.sentence), truth.graph)
        self._objects(percept, truth)

    def add_voxels(self, voxels: Array, truth: Truth) -> None:
        counted = truth.seen_voxels & self._near[..., None]
        pairs = truth.voxels[counted].astype(int) * len(Voxel) + voxels[counted]
        self._confusion += np.bincount(pairs, minlength=self._confusion.size).reshape(self._confusion.shape)

    def result(self) -> dict[str, float | None]:
        """None where the drives held nothing to measure."""
        figures = {name: self._sums[name] / total if total else None for name, total in self._totals.items()}
        precision, recall = figures["lane_precision"] or 0.0, figures["lane_recall"] or 0.0
        figures["lane_f1"] = 2 * precision * recall / (precision + recall or 1)
        if self._confusion.any():
            hits, true = np.diag(self._confusion), self._confusion.sum(axis=1)
            ious = {
                each: hits[each] / (true + self._confusion.sum(axis=0) - hits)[each]
                for each in Voxel
                if each and true[each]
            }
            figures |= {
                "occupancy_miou": float(np.mean(list(ious.values()))),
                "unknown_obstacle_iou": ious.get(Voxel.UNKNOWN),
            }
        return {name: None if value is None else round(float(value), 3) for name, value in figures.items()}

    def _add(self, name: str, amount: float, total: float) -> None:
        self._sums[name] += amount
        self._totals[name] += total

    def _overlap(self, name: str, found: Array, true: Array, counted: Array) -> None:
        self._add(name, (found & true & counted).sum(), ((found | true) & counted).sum())

    def _lanes(self, lanes: list[Lane], true: Graph) -> None:
        found = Graph(lanes, self._size.reach_m)
        self._add("lane_precision", *found.covered_by(true))
        self._add("lane_recall", *true.covered_by(found))
        self._add("connection_accuracy", *found.connections_in(true))
        self._add("connection_accuracy", *true.connections_in(found))
        right = []
        for lane in true.lanes.values():
            (x, y), step = lane.centre[-1], lane.centre[-1] - lane.centre[-2]
            if lane.control != "none" and 0 < x < self._size.reach_m and abs(y) < 10 and step[0] > abs(step[1]):
                near = [each for each in lanes if math.dist(each.centre[-1], (x, y)) < _SAME_STOP_LINE_M]
                right.append(any((each.control, each.signal) == (lane.control, lane.signal) for each in near))
        self._add("stop_line_accuracy", sum(right), len(right))

    def _objects(self, percept: Percept, truth: Truth) -> None:
        """The best scores choose first, among true boxes of their kind within 2 m."""
        matches: dict[int, RoadUser] = {}
        reach_m, verdicts = self._size.reach_m, []
        kinds = np.maximum(truth.classes, VEHICLES - 1)
        for user in sorted(percept.objects, key=lambda each: -each.confidence):
            apart_m = np.hypot(*(truth.boxes[:, :2] - (user.x, user.y)).T)
            apart_m[kinds != max(OBJECT_LABELS.index(user.label), VEHICLES - 1)] = apart_m[list(matches)] = np.inf
            if is_true := apart_m.min(initial=np.inf) <= _FOUND_M:
                matches[int(apart_m.argmin())] = user
            verdicts += [is_true] * (math.hypot(user.x, user.y) <= reach_m)
        near, is_found = np.hypot(*truth.boxes[:, :2].T) <= reach_m, np.isin(np.arange(len(kinds)), list(matches))
        self._add("object_precision", sum(verdicts), len(verdicts))
        for name, these in (("object_recall", near & truth.seen), ("hidden_recall", near & truth.known & ~truth.seen)):
            self._add(name, (is_found & these).sum(), these.sum())

        errors = []
        for index, user in matches.items():
            if np.hypot(*truth.boxes[index, 6:]) > _MOVING_MPS and np.isfinite(future := truth.futures[index]).all():
                moves = [*(path.points[1:] - path.points[0] for path in user.paths), _TIMES_S * (user.vx, user.vy)]
                *own, steady = np.linalg.norm(np.subtract(moves, future), axis=2).mean(axis=1)
                errors.append((own[0], min(own), steady))
        names = "prediction_error_m", "best_prediction_error_m", "constant_velocity_error_m"
        for name, total in zip(names, np.reshape(errors, (-1, 3)).sum(axis=0), strict=True):
            self._add(name, total, len(errors))
