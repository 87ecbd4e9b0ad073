"""What the ground shows along a line: whether it is painted, and how."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from data_engine.mapping.ribbon import SHADE, WEIGHT, Ribbon, offsets_within
from data_engine.mapping.spine import STEP_M
from data_engine.mapping.tracing import Curve
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import Marking

_ACROSS_M = offsets_within(0.6)
_MIDDLE, _LEFT, _RIGHT = np.abs(_ACROSS_M) < 0.25, _ACROSS_M > 0.35, _ACROSS_M < -0.35
_PAINT_CONTRAST, _PAINT_SHARE = 0.12, 0.35  # over the road on both sides, and of the line's brightest paint
_KERB_STEP = 0.5  # a kerb stone is bright and wide, and lies to one side of its foot
_SEEN = 0.1
_AROUND_M = 18.0  # either way, which holds a few dashes
_SOLID, _DASHED = 0.75, 0.1  # shares of the length that are painted
_DOUBLE_M = 0.3  # wide


def marking_at(ribbon: Ribbon, curve: Curve, station_m: float) -> Marking:
    """An edge without paint also counts as a kerb."""
    first_m = max(min(station_m - _AROUND_M, curve.stations_m[-1] - 2 * _AROUND_M), curve.first)
    along_m = np.arange(first_m, min(first_m + 2 * _AROUND_M, curve.stations_m[-1]), STEP_M)[:, None]
    cells = ribbon.sample(along_m, np.interp(along_m, curve.stations_m, curve.offsets_m) + _ACROSS_M)
    shades = uniform_filter1d(cells[..., SHADE], 5, axis=0)[cells[..., WEIGHT].min(axis=1) > _SEEN]
    if not len(shades):
        return "none"
    sides = np.sort([shades[:, _LEFT].mean(axis=1), shades[:, _RIGHT].mean(axis=1)], axis=0)
    darker, brighter, brightest = np.median([*sides, shades[:, _MIDDLE].max(axis=1)], axis=1)
    if brighter - darker > max(_PAINT_CONTRAST, _KERB_STEP * (brightest - darker)):
        return "kerb"
    shades -= sides[1][:, None]
    contrast = shades[:, _MIDDLE].max(axis=1)
    painted = contrast > max(_PAINT_CONTRAST, _PAINT_SHARE * np.quantile(contrast, 0.9))
    if painted.mean() < _SOLID:
        return "dashed" if painted.mean() > _DASHED else "kerb"
    return "double" if _width_m(np.median(shades[painted], axis=0)) > _DOUBLE_M else "solid"


def _width_m(profile: Array) -> float:
    """At half its height."""
    fine_m = np.linspace(_ACROSS_M[0], _ACROSS_M[-1], 121)
    return float(np.ptp(fine_m[np.interp(fine_m, _ACROSS_M, profile) >= profile.max() / 2]))
