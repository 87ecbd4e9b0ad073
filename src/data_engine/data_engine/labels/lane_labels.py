"""One picture's lane labels, and how far they can be trusted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from data_engine.labels.paint_check import paint_agreement
from data_engine.labels.projection import SeenLine
from data_engine.labels.records import LaneLabel
from data_engine.labels.slots import Slot, assign_slots, looks_along_road
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera

PAINT_DOUBT = "the paint lies beside the labels"
_SPACING_PX = 8.0
_SURE = 0.8
_WANTED_REACH_M = 35.0  # labels that end sooner teach that the paint beyond is none
_WITHOUT_OWN_BOUNDARY, _WITHOUT_NEIGHBOUR = 0.45, 0.85


@dataclass(frozen=True, eq=False)
class LaneLabels:
    """`trust` has a factor from 0 to 1 for each thing that may be wrong, by the words for that fault."""

    lanes: list[LaneLabel]
    trust: dict[str, float]
    complete: bool

    @property
    def paint_agreement(self) -> float:
        return self.trust[PAINT_DOUBT]

    @property
    def confidence(self) -> float:
        return round(math.prod(self.trust.values()), 3)

    @property
    def doubt(self) -> str:
        return min(self.trust, key=self.trust.__getitem__) if self.confidence < _SURE else ""


def label_lanes(
    lines: Sequence[SeenLine], camera: Camera, grey: Array, located: float, mask: Array | None
) -> LaneLabels:
    """`located` is the confidence in the car's pose, and `mask` is not 0 where a road user is."""
    along_road = looks_along_road(camera)
    slots = assign_slots(lines) if along_road else {}
    agreement = paint_agreement(grey, camera.lens.fx, (seen for _, seen in slots.values()), mask)
    slotted = {index: _label(seen, slot, located * agreement, mask) for slot, (index, seen) in slots.items()}
    lanes = [slotted.get(index) or _label(seen, None, located * agreement, mask) for index, seen in enumerate(lines)]
    judged = [seen for _, seen in slots.values()] if along_road else lines
    trust = {"the car's place is uncertain": located, PAINT_DOUBT: agreement}
    if judged:
        trust["the map is unsure of these lines"] = float(np.mean([_map_confidence(seen) for seen in judged]))
    if not along_road:
        return LaneLabels(lanes, trust, True)

    own = [slots[slot][1] for slot in slots if slot in (2, 3)]
    open_sides = sum(
        inner in slots and outer not in slots and slots[inner][1].line.marking == "dashed"
        for inner, outer in ((2, 1), (3, 4))
    )
    whole = _WITHOUT_OWN_BOUNDARY ** (2 - len(own)) * _WITHOUT_NEIGHBOUR**open_sides if slots else 0.0
    trust["the map lacks a boundary"] = whole
    if own:
        reach_m = np.mean([polyline.stations(seen.ground[seen.shown.start :])[-1] for seen in own])
        trust["the map ends close ahead"] = min(float(reach_m) / _WANTED_REACH_M, 1)
    return LaneLabels(lanes, trust, whole == 1)


def _label(seen: SeenLine, slot: Slot | None, placed: float, mask: Array | None) -> LaneLabel:
    points = seen.pixels[_thinned(seen)]
    columns, rows = np.rint(points).astype(int).T
    return LaneLabel(
        line=seen.line.id,
        slot=slot,
        marking=seen.line.marking,
        points=points.round(2).tolist(),
        hidden=[] if mask is None else np.flatnonzero(mask[rows, columns]).tolist(),
        confidence=round(placed * _map_confidence(seen), 3),
    )


def _map_confidence(seen: SeenLine) -> float:
    """By its length in the picture, so the near part counts most."""
    return float(seen.confidence[_thinned(seen)].mean().clip(0, 1))


def _thinned(seen: SeenLine) -> Array:
    stations_px = polyline.stations(seen.pixels[seen.shown])
    firsts = np.unique(stations_px // _SPACING_PX, return_index=True)[1]
    clear_of_the_end = firsts[stations_px[firsts] < stations_px[-1] - _SPACING_PX / 2]
    return np.asarray(seen.shown.start + np.union1d(clear_of_the_end, [0, len(stations_px) - 1]))
