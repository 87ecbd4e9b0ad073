"""The lane graph and the lane lines around the car, in `base_link`, cut to a square."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.lane_graph import LaneGraph, Lanelet, Marking, SignalColour
from lanestack_core.pose import Pose

_STEP_M = 1.0
_SAME_POINT_M = 0.1
_PIXEL_STEP_M = 0.1


@dataclass(frozen=True, eq=False)
class LocalGraph:
    """Links lead only to lanelets that are here, and one whose end was cut off has no successors and no control.

    `signals` holds the colour at the end of each lanelet that has one, by its id.
    """

    lanelets: list[Lanelet]
    signals: dict[int, SignalColour]


@dataclass(frozen=True, eq=False)
class LaneLine:
    """(N, 3) points along the middle of paint or the foot of a kerb, through gaps and behind whatever hides them."""

    marking: Marking
    points: Array

    def pixels(self, camera: Camera) -> Array:
        """(M, 2), for every 10 cm. NaN where the line is out of the frame."""
        pixels = camera.project(evenly(self.points, int(polyline.stations(self.points[:, :2])[-1] / _PIXEL_STEP_M) + 2))
        inside = (pixels >= -0.5) & (pixels < (camera.lens.width - 0.5, camera.lens.height - 0.5))
        return np.where(inside.all(axis=1, keepdims=True), pixels, np.nan)


def lane_graph(graph: LaneGraph, world_from_base: Pose, time_s: float, reach_m: float = 50.0) -> LocalGraph:
    """What lies within `reach_m` along both x and y, with points at most a metre apart."""
    x, y, _ = world_from_base.translation
    base_from_world = world_from_base.inverse()
    cut = [_cut(lanelet, base_from_world, reach_m) for lanelet in graph.lanelets_near(x, y, reach_m * 2**0.5)]
    kept = {lanelet.id: lanelet for lanelet in cut if lanelet}
    lanelets = [
        replace(
            lanelet,
            successors=tuple(id for id in lanelet.successors if id in kept and lanelet.id in kept[id].predecessors),
            predecessors=tuple(id for id in lanelet.predecessors if id in kept and lanelet.id in kept[id].successors),
            left_neighbour=lanelet.left_neighbour if lanelet.left_neighbour in kept else None,
            right_neighbour=lanelet.right_neighbour if lanelet.right_neighbour in kept else None,
        )
        for lanelet in kept.values()
    ]
    return LocalGraph(lanelets, {lanelet.id: lanelet.signal.colour(time_s) for lanelet in lanelets if lanelet.signal})


def lane_lines(local: LocalGraph) -> list[LaneLine]:
    """Each once, though two lanes share it, and in one piece for as long as its marking stays the same."""
    pieces: dict[Marking, list[Array]] = defaultdict(list)
    for lanelet in local.lanelets:
        for marking, points in ((lanelet.left_marking, lanelet.left), (lanelet.right_marking, lanelet.right)):
            is_line = marking != "none" and lanelet.kind in ("road", "cycle")
            if is_line and not any(_runs_along(points, other) for other in pieces[marking]):
                pieces[marking].append(points)
    return [LaneLine(marking, points) for marking, found in pieces.items() for points in _chained(found)]


def evenly(points: Array, count: int) -> Array:
    """`count` points along (N, 3) ones."""
    stations = polyline.stations(points[:, :2])
    return _at(points, stations, np.linspace(0, stations[-1], count))


def _at(points: Array, stations: Array, wanted: Array) -> Array:
    return np.column_stack([np.interp(wanted, stations, axis) for axis in points.T])


def _cut(lanelet: Lanelet, base_from_world: Pose, reach_m: float) -> Lanelet | None:
    """From where it first enters the square to where it last leaves it."""
    wanted = np.linspace(0, lanelet.length_m, int(lanelet.length_m / _STEP_M) + 2)
    left, right = (base_from_world.apply(_at(side, lanelet.stations, wanted)) for side in (lanelet.left, lanelet.right))
    inside = np.flatnonzero(np.abs(left + right)[:, :2].max(axis=1) <= 2 * reach_m)
    if len(inside) < 2:
        return None
    lanelet = replace(lanelet, left=left[inside[0] : inside[-1] + 1], right=right[inside[0] : inside[-1] + 1])
    if inside[0] > 0:
        lanelet = replace(lanelet, predecessors=())
    return replace(lanelet, successors=(), control="none", signal=None) if inside[-1] < len(wanted) - 1 else lanelet


def _runs_along(points: Array, other: Array) -> bool:
    middle = points[len(points) // 2]
    if np.abs(other - middle).max(axis=1).min() > _STEP_M or len(line := polyline.cleaned(other[:, :2])) < 2:
        return False
    stations, offsets = polyline.locate(line, points[[len(points) // 4, len(points) // 2, -1 - len(points) // 4], :2])
    return bool(np.abs(offsets).max() < _SAME_POINT_M and 0 < stations[1] < polyline.stations(line)[-1])


def _chained(pieces: list[Array]) -> list[Array]:
    """Pieces that meet end to end, whichever way each runs, and do not double back there."""
    chains = []
    while pieces:
        chain = pieces.pop(0)
        for _ in ("forwards", "backwards"):
            while (onward := _take_onward(chain, pieces)) is not None:
                chain = np.vstack([chain, onward[1:]])
            chain = chain[::-1]
        chains.append(chain)
    return chains


def _take_onward(chain: Array, pieces: list[Array]) -> Array | None:
    ends = np.reshape([(piece[0], piece[-1]) for piece in pieces], (-1, 2, 3))
    for index, end in np.argwhere(np.abs(ends - chain[-1]).max(axis=2) < _SAME_POINT_M):
        onward: Array = pieces[index][::-1] if end else pieces[index]
        if (onward[1] - onward[0]) @ (chain[-1] - chain[-2]) > 0:
            del pieces[index]
            return onward
    return None
