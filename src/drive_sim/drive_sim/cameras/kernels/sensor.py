"""From light to a sensor's samples, with shot and read noise."""

import math

from drive_sim.cameras.kernels.single import clamp, real, scramble, single, unsigned
from drive_sim.cameras.records import VEIL_COLUMNS, VEIL_ROWS
from drive_sim.records import Record
from lanestack_core.arrays import Array

_READ_NOISE_ELECTRONS = real(3)


@single
def _between(pixel: int, pixels: int, cells: int, first: int) -> tuple[int, float]:
    """The cell before a pixel's middle, and how far it is on to the next."""
    place = min(max((real(pixel) + 0.5) * (real(cells) / real(pixels)) - 0.5, real(first)), real(cells) - 1.001)
    return unsigned(place), place - real(unsigned(place))


@single
def _bilinear(values: Array, at: int, right: int, down: int, u: float, v: float) -> float:
    a, b = values[unsigned(at)], values[unsigned(at + down)]
    a, b = a + u * (values[unsigned(at + right)] - a), b + u * (values[unsigned(at + down + right)] - b)
    return real(a + v * (b - a))


@single
def _signal(
    view: Record, air: Record, veil: Array, index: int, column: int, row: int, channel: int, light: float
) -> float:
    """The light behind the veil and the colour filter."""
    (x, u), (y, v) = _between(column, view.width, VEIL_COLUMNS, 0), _between(row, view.height, VEIL_ROWS, 0)
    at, down = ((index * VEIL_ROWS + y) * VEIL_COLUMNS + x) * 4, VEIL_COLUMNS * 4
    light = light * _bilinear(veil, at + 3, 4, down, u, v) + _bilinear(veil, at + channel, 4, down, u, v)
    return real(light * air.sensitivity[unsigned(channel)])


@single
def _with_noise(exposed: float, electrons: float, sites: float, salt: int) -> float:
    """The mean of `sites` photosites. `exposed` is a share of the range, at whose top are `electrons`."""
    bits = scramble(salt)
    normal = real((bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24) - 510) / 147.8
    variance = (max(exposed, 0.0) * electrons + _READ_NOISE_ELECTRONS * _READ_NOISE_ELECTRONS) / sites
    return exposed + normal * math.sqrt(variance) / electrons


@single
def mosaic(
    column: int,
    row: int,
    index: int,
    moments: Array,
    airs: Array,
    views: Array,
    light: Array,
    veil: Array,
    exposures: Array,
    curves: Array,
    samples: Array,
) -> None:
    """One word of a raw frame. `curves` gives the word for each of 65536 steps of the sensor's range."""
    view = views[index]
    if column >= view.width or row >= view.height:
        return
    pixel, exposed = view.first_sample + row * view.width + column, 0.0
    if (row + 1) * view.rows > view.first_row * view.height:
        channel = view.sites[(row & 1) * 2 + (column & 1)]
        x, u = _between(column, view.width, view.columns, 0)
        y, v = _between(row, view.height, view.rows, view.first_row)
        arriving = _bilinear(light, (view.first_light + y * view.columns + x) * 3 + channel, 3, view.columns * 3, u, v)
        exposed = exposures[index, 0] * _signal(view, airs[view.moment], veil, index, column, row, channel, arriving)
        exposed = _with_noise(exposed, exposures[index, 1], 1.0, pixel + moments[view.moment].salt)
    step = unsigned(clamp(view.black + exposed * (1.0 - view.black)) * 65535.0 + 0.5)
    samples[unsigned(pixel)] = curves[unsigned(view.curve), step]


@single
def binned(
    column: int,
    row: int,
    index: int,
    moments: Array,
    airs: Array,
    views: Array,
    light: Array,
    veil: Array,
    exposures: Array,
    images: Array,
) -> None:
    """One pixel of (views, 3, height, width), as a raw frame would give it once demosaiced and shrunk."""
    view = views[index]
    rays = view.columns // view.width
    first = view.first_light + row * rays * view.columns + column * rays
    for channel in range(3):
        total = 0.0
        for y in range(rays):
            for x in range(rays):
                total += light[(first + y * view.columns + x) * 3 + channel]
        arriving = total / real(rays * rays)
        exposed = exposures[index, 0] * _signal(view, airs[view.moment], veil, index, column, row, channel, arriving)
        salt = (view.first_sample + row * view.width + column) * 3 + channel + moments[view.moment].salt
        sites = max(view.binning * (0.5 if channel == 1 else 0.25), 1.0)
        images[index, channel, row, column] = clamp(_with_noise(exposed, exposures[index, 1], sites, salt))
