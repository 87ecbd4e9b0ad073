"""What the lens adds and takes away, on a coarse grid: glare, dirt and raindrops. And the exposure."""

import math

from drive_sim.cameras.kernels.single import Vector, add, clamp, cloudy, real, scale, single, unsigned, vector
from drive_sim.cameras.records import VEIL_COLUMNS, VEIL_ROWS
from lanestack_core.arrays import Array

_REACH = 5  # cells
_BRIGHTEST_GAIN, _FULL_WELL_ELECTRONS = real(3000), real(10000)


@single
def pool(column: int, row: int, index: int, views: Array, light: Array, cells: Array) -> None:
    """The mean light in one cell of (views, VEIL_ROWS, VEIL_COLUMNS, 3)."""
    view = views[index]
    top, left = max(row * view.rows // VEIL_ROWS, view.first_row), column * view.columns // VEIL_COLUMNS
    bottom = max((row + 1) * view.rows // VEIL_ROWS, top + 1)
    right = max((column + 1) * view.columns // VEIL_COLUMNS, left + 1)
    total = (0.0, 0.0, 0.0)
    for y in range(top, bottom):
        for x in range(left, right):
            pixel = unsigned(3 * (view.first_light + y * view.columns + x))
            total = add(total, (light[pixel], light[pixel + 1], light[pixel + 2]), 1.0)
    total = scale(total, 1.0 / real((bottom - top) * (right - left)))
    cells[index, row, column, 0], cells[index, row, column, 1], cells[index, row, column, 2] = total


@single
def _cell(cells: Array, index: int, row: int, column: int) -> Vector:
    return vector(cells[index, min(max(row, 0), VEIL_ROWS - 1), min(max(column, 0), VEIL_COLUMNS - 1)])


@single
def scatter(
    column: int,
    row: int,
    index: int,
    noise: Array,
    moments: Array,
    airs: Array,
    views: Array,
    cells: Array,
    veil: Array,
    gains: Array,
    exposures: Array,
) -> None:
    """One cell of `veil`: the BGR light that is added, and the share that gets through.

    The first cell also moves the view's logarithmic gain on, and sets its `exposures`: the gain, and the electrons that
    fill its range. Past the longest exposure, gain is mere amplification.
    """
    view = views[index]
    air, near, wide = airs[view.moment], (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    for down in range(-_REACH, _REACH + 1):
        for right in range(-_REACH, _REACH + 1):
            squared, light = real(down * down + right * right), _cell(cells, index, row + down, column + right)
            disc = max(1.0 - squared / 30.0, 0.0)
            near, wide = add(near, light, disc / (1.0 + squared) / 7.9), add(wide, light, disc * disc / 31.4)

    x, y = real(column) / 48.0 + real(view.salt & 1023) * 0.37, real(row) / 42.0 + real(view.salt >> 10 & 1023) * 0.37
    dirt = clamp(0.7 * cloudy(noise, x, y) + 0.2 * cloudy(noise, x * 5.0, y * 5.0) + 1.9 * air.dirt - 1.9)
    dirt = dirt * clamp(10.0 * air.dirt) * 0.95
    drop = 0.7 * clamp(2.0 * cloudy(noise, y * 3.0, x * 3.0) + 1.5 * air.rain - 5.0) * clamp(10.0 * air.rain)
    smear = max(drop, 0.25 * air.dirt)
    added = add(scale(near, air.glare), wide, smear)
    added = add(scale(added, 1.0 - dirt), (0.1 * wide[0], 0.16 * wide[1], 0.22 * wide[2]), dirt)
    at = 4 * ((index * VEIL_ROWS + row) * VEIL_COLUMNS + column)
    veil[at], veil[at + 1], veil[at + 2] = added
    veil[at + 3] = (1.0 - dirt) * (1.0 - smear)

    if row == 0 and column == 0:
        # Metered on the lower half, by the mean of roots, so that a lamp or the sun does not darken the road.
        roots = 0.0
        for down in range(VEIL_ROWS // 2, VEIL_ROWS, 2):
            for right in range(0, VEIL_COLUMNS, 3):
                roots += math.sqrt(_cell(cells, index, down, right)[1])
        roots /= real(VEIL_ROWS // 4 * (VEIL_COLUMNS // 3))
        wanted = math.log(min(air.grey / (roots * roots + 1e-9), _BRIGHTEST_GAIN))
        gains[index] += (wanted - gains[index]) * moments[view.moment].adaptation
        gain = math.exp(gains[index])
        exposures[index, 0] = gain / view.headroom
        exposures[index, 1] = _FULL_WELL_ELECTRONS * view.headroom * min(air.longest_exposure / gain, 1.0)
