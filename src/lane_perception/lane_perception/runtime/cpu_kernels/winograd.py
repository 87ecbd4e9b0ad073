"""Lavin and Gray's F(4×4, 3×3): a tile of 16 pixels takes 36 products for each pair of channels, instead of 144.

A 1×9 convolution is a 3×3 one too, of a picture whose pixel (i, j) is element 3i + j of the row. The fourth column of
such a tile repeats the first, so 12 elements take 36 products instead of 108.
"""

import numpy as np

from lane_perception.runtime.cpu_kernels.convolve import ROWS, finish, load_six, multiply, store_six
from lane_perception.runtime.cpu_kernels.simd import LINE, WIDTH, Vector, inlined, splat, store
from lane_perception.runtime.cpu_kernels.task import Kind, Task, read
from lanestack_core.arrays import Array

_TILE, _SPAN = 4, 6
POINTS = _SPAN * _SPAN
_ONE_AXIS = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
POINTS_FROM_TAPS = np.kron(_ONE_AXIS, _ONE_AXIS).astype(np.float32)
TILE_SHAPES = {Kind.WINOGRAD: (_TILE, _TILE), Kind.ALONG: (1, 3 * _TILE)}


@inlined
def winograd(task: Task, maps: Array, constants: Array, scratch: Array) -> None:
    """The weights are (panels, POINTS, inputs, WIDTH).

    `scratch` holds one tile, then each point's products, then each point's inputs. An odd cache line between points
    keeps them out of each other's cache sets.
    """
    rows, row_step = -(-task.count // ROWS) * ROWS, -(-task.inputs // WIDTH) * WIDTH + LINE
    products, product_step = POINTS * WIDTH, rows * WIDTH + LINE
    inputs, input_step = products + POINTS * product_step, rows * row_step + LINE
    for tile in range(task.count):
        for channel in range(0, task.inputs, WIDTH):
            _transform(task, maps, task.first + tile, channel, scratch, inputs + tile * row_step + channel, input_step)
    for panel in range(task.first_panel, task.end_panel):
        for point in range(POINTS):
            weights = task.weights + (panel * POINTS + point) * task.inputs * WIDTH
            left, out = inputs + point * input_step, products + point * product_step
            multiply(scratch, left, row_step, rows, task.inputs, constants, weights, out)
        for tile in range(task.count):
            at = products + tile * WIDTH
            _restore(task, maps, constants, task.first + tile, panel * WIDTH, scratch, at, product_step)


@inlined
def _place(task: Task, tile: int) -> tuple[int, int, int, int]:
    """A tile's first row and column in the map, and how far in each a step down the tile goes."""
    if task.kind == Kind.ALONG:
        row, column = divmod(tile, -(-task.target.width // (3 * _TILE)))
        return row, column * 3 * _TILE, 0, 3
    row, column = divmod(tile, -(-task.target.width // _TILE))
    return row * _TILE, column * _TILE, 1, 0


@inlined
def _transform(task: Task, maps: Array, tile: int, channel: int, scratch: Array, at: int, step: int) -> None:
    top, left, down, across = _place(task, tile)
    for i in range(_SPAN):
        row, column = top + (i - 1) * down, left + (i - 1) * across - 1
        for j in range(_SPAN):
            store(scratch, (i * _SPAN + j) * WIDTH, read(maps, task.source, row, column + j, channel))
        store_six(scratch, i * _SPAN * WIDTH, WIDTH, _to_points(scratch, i * _SPAN * WIDTH, WIDTH))
    for j in range(_SPAN):
        store_six(scratch, at + j * step, _SPAN * step, _to_points(scratch, j * WIDTH, _SPAN * WIDTH))


@inlined
def _restore(
    task: Task, maps: Array, constants: Array, tile: int, channel: int, scratch: Array, at: int, step: int
) -> None:
    top, left, down, across = _place(task, tile)
    for j in range(_SPAN):
        pixels = _to_pixels(scratch, at + j * step, _SPAN * step)
        for i in range(_TILE):
            store(scratch, (i * _SPAN + j) * WIDTH, pixels[i])
    for i in range(_TILE):
        row, column = top + i * down, left + i * across
        pixels = _to_pixels(scratch, i * _SPAN * WIDTH, WIDTH)
        for j in range(_TILE):
            if row < task.target.height and column + j < task.target.width and j < (across or _TILE):
                finish(task, maps, constants, pixels[j], row, column + j, channel)


@inlined
def _to_points(array: Array, at: int, step: int) -> tuple[Vector, ...]:
    d0, d1, d2, d3, d4, d5 = load_six(array, at, step)
    two, four = splat(2), splat(4)
    even, odd, near, far = d4 - four * d2, d3 - four * d1, d4 - d2, d3 - d1
    return four * (d0 - d2) + near, even + odd, even - odd, near + two * far, near - two * far, d5 - d3 - four * far


@inlined
def _to_pixels(array: Array, at: int, step: int) -> tuple[Vector, ...]:
    m0, m1, m2, m3, m4, m5 = load_six(array, at, step)
    sum1, gap1, sum2, gap2 = m1 + m2, m1 - m2, m3 + m4, m3 - m4
    return m0 + sum1 + sum2, gap1 + splat(2) * gap2, sum1 + splat(4) * sum2, gap1 + splat(8) * gap2 + m5
