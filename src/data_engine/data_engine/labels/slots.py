"""What the lane formats take: the two nearest boundaries on each side of a camera that looks along the road."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from data_engine.labels.projection import SeenLine, heading
from lanestack_core import polyline
from lanestack_core.camera import Camera

Slot = Literal[1, 2, 3, 4]

_ALONG_RAD = math.radians(35)
_SIDEWAYS_RAD = math.radians(65)  # a line that has turned so far no longer has one column to a row
_BESIDE_M, _LATEST_START_M = 8.0, 40.0
_NARROWEST_M, _WIDEST_M = 2.0, 6.0  # between two boundaries
_FEWEST_POINTS = 10
_SIDES: dict[int, tuple[Slot, Slot]] = {1: (2, 1), -1: (3, 4)}


def looks_along_road(camera: Camera) -> bool:
    """Ahead or back."""
    return abs(math.remainder(heading(camera), math.pi)) <= _ALONG_RAD


def assign_slots(lines: Sequence[SeenLine]) -> dict[Slot, tuple[int, SeenLine]]:
    """Each with its index in `lines`, and shown only as far as it climbs the picture."""
    climbing = {index: cut for index, each in enumerate(lines) if (cut := _climbing(each))}
    offsets, slots = _offsets(climbing), {}
    for side, (inner, outer) in _SIDES.items():
        own = {index: abs(offset) for index, offset in offsets.items() if math.copysign(1, offset) == side}
        last_m = 0.0
        for slot, index in zip((inner, outer), _boundaries(own, climbing), strict=False):
            if own[index] - last_m > _WIDEST_M:
                break
            slots[slot], last_m = (index, climbing[index]), own[index]
            if climbing[index].line.marking == "kerb":
                break
    return slots


def _boundaries(distances_m: dict[int, float], lines: dict[int, SeenLine]) -> list[int]:
    """Nearest first. Of two that leave no lane between them, paint outranks a kerb, and then the longer in pixels."""

    def rank(index: int) -> tuple[bool, float]:
        seen = lines[index]
        return seen.line.marking == "kerb", -float(np.ptp(seen.pixels[seen.shown, 1]))

    kept: list[int] = []
    for index in sorted(distances_m, key=rank):
        if all(abs(distances_m[index] - distances_m[other]) >= _NARROWEST_M for other in kept):
            kept.append(index)
    return sorted(kept, key=distances_m.__getitem__)


def _climbing(seen: SeenLine) -> SeenLine | None:
    turns = np.abs(np.angle(np.diff(seen.ground[seen.shown], axis=0) @ (1, 1j)))
    count = 1 + int(
        np.logical_and.accumulate((turns < _SIDEWAYS_RAD) & (np.diff(seen.pixels[seen.shown, 1]) < 0)).sum()
    )
    if count < _FEWEST_POINTS or turns[:_FEWEST_POINTS].mean() > _ALONG_RAD + abs(_bend(seen)):
        return None
    return replace(seen, shown=slice(seen.shown.start, seen.shown.start + count))


def _bend(seen: SeenLine) -> float:
    """How far it has turned between the camera's side and where it comes into the picture."""
    beside, steps = _start(seen), np.diff(seen.ground, axis=0) @ (1, 1j)
    return float(np.angle(steps[seen.shown.start] / steps[beside]))


def _start(seen: SeenLine) -> int:
    """The point from which it is ahead of the camera."""
    behind = np.flatnonzero(seen.ground[: seen.shown.start + 1, 0] <= 0)
    return int(behind[-1]) if len(behind) else 0


def _offsets(lines: dict[int, SeenLine]) -> dict[int, float]:
    """To the camera's left. A line that begins further on is measured from one that passes by, since roads bend."""
    starts = {index: seen.ground[_start(seen)] for index, seen in lines.items()}
    offsets = {index: float(left) for index, (ahead, left) in starts.items() if ahead <= _BESIDE_M}
    guide = min(offsets, key=lambda index: abs(offsets[index]), default=None)
    for index, start in starts.items():
        if index not in offsets and start[0] <= _LATEST_START_M:
            offsets[index] = float(
                start[1] if guide is None else offsets[guide] + polyline.locate(lines[guide].ground, start)[1]
            )
    return offsets
