"""Where a line is not there. The lane model draws lines on through a junction, but the ground shows that it is bare."""

from collections.abc import Sequence

import numpy as np

from data_engine.mapping.ribbon import SHADE, WEIGHT, Ribbon, offsets_within
from data_engine.mapping.spine import runs
from data_engine.mapping.tracing import Curve
from lanestack_core.arrays import Array

_ALONG_M, _ACROSS_M = offsets_within(0.5), offsets_within(0.5)
_BARE, _CLEAREST = 0.3, 0.8  # a share of the line's contrast at this quantile
_SEEN = 0.3
_OPENING_M, _OVERSHOOT_M, _LONGEST_DASH_GAP_M = 9, 4, 13
_UNBROKEN_M, _FLAWED = 26, 0.15  # longer than two dashes with a shadow between them, and the share that may be bare


def without_openings(ribbon: Ribbon, lines: Sequence[Curve]) -> list[Curve]:
    """A road's lines in pieces. A solid line or a kerb is cut where it is bare.

    A dashed one is cut only beside such an opening, since elsewhere a dash may have worn away.
    """
    bare = [_is_bare(ribbon, line) for line in lines]
    cut, opened = list(map(_openings, bare)), np.zeros(max((line.rows.stop for line in lines), default=0), bool)
    for line, own in zip(lines, cut, strict=True):
        opened[line.rows] |= own
    for line, own, is_bare in zip(lines, cut, bare, strict=True):
        for gap in runs(is_bare):
            own[gap] |= gap.stop - gap.start > _LONGEST_DASH_GAP_M and opened[line.rows][gap].any()
    return [line.part(piece) for line, own in zip(lines, cut, strict=True) for piece in runs(~own)]


def _is_bare(ribbon: Ribbon, line: Curve) -> Array:
    """For each metre, whether it was seen well, and nothing runs along it."""
    cells = np.array(
        [
            ribbon.sample(station_m + _ALONG_M[:, None], offset_m + _ACROSS_M).mean(axis=0)
            for station_m, offset_m in zip(line.stations_m, line.offsets_m, strict=True)
        ]
    )
    contrast = np.ptp(cells[..., SHADE], axis=1)
    is_bare = (contrast < _BARE * np.quantile(contrast, _CLEAREST)) & (cells[..., WEIGHT].min(axis=1) > _SEEN)
    is_bare[1:-1] |= is_bare[:-2] & is_bare[2:]  # a crack or a stain, since the shortest dash reaches into two metres
    return np.asarray(is_bare)


def _openings(is_bare: Array) -> Array:
    """The bare stretches that an unbroken one leads up to. Near a line's end, a shorter one counts."""
    is_open = np.zeros_like(is_bare)
    for gap in runs(is_bare):
        sides = is_bare[: gap.start][-_UNBROKEN_M:], is_bare[gap.stop :][:_UNBROKEN_M]
        is_unbroken = any(np.sum(~side) >= (1 - _FLAWED) * _UNBROKEN_M for side in sides)
        least_m = _OVERSHOOT_M if min(map(len, sides)) < _OPENING_M else _OPENING_M
        is_open[gap] = is_unbroken and gap.stop - gap.start >= least_m
    return is_open
