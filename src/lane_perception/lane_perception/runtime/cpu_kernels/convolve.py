"""A convolution as a matrix product, with its bias, shortcut and ReLU."""

import numpy as np

from lane_perception.runtime.cpu_kernels.simd import (
    LINE,
    WIDTH,
    Vector,
    at_least,
    inlined,
    load,
    prefetch,
    splat,
    store,
)
from lane_perception.runtime.cpu_kernels.task import Task, index, read
from lanestack_core.arrays import Array

ROWS = 6  # tiles or pixels that are multiplied together
_DEPTH = 64  # so many rows of a panel of weights stay in the first-level cache


@inlined
def direct(task: Task, maps: Array, constants: Array, scratch: Array) -> None:
    """The weights are (panels, size, size, inputs, WIDTH)."""
    size, depth, stride = task.size, task.size**2 * task.inputs, task.source.height // task.target.height
    windows, step = (task.count + ROWS) * WIDTH, depth + WIDTH + LINE
    for pixel in range(task.count):
        row, column = divmod(task.first + pixel, task.target.width)
        top, left, at = row * stride - size // 2, column * stride - size // 2, windows + pixel * step
        for y in range(top, top + size):
            for x in range(left, left + size):
                for channel in range(0, task.inputs, WIDTH):
                    store(scratch, at + channel, read(maps, task.source, y, x, channel))
                at += task.inputs
    for panel in range(task.first_panel, task.end_panel):
        multiply(scratch, windows, step, task.count, depth, constants, task.weights + panel * depth * WIDTH, 0)
        for pixel in range(task.count):
            finish(task, maps, constants, load(scratch, pixel * WIDTH), 0, task.first + pixel, panel * WIDTH)


@inlined
def multiply(
    scratch: Array, left: int, step: int, rows: int, depth: int, constants: Array, right: int, out: int
) -> None:
    """(rows, depth) at `left` in `scratch`, times (depth, WIDTH) at `right` in `constants`, to `out` in `scratch`.

    Rows are rounded up to a multiple of ROWS. The weights that follow are fetched meanwhile.
    """
    for start in range(0, depth, _DEPTH):
        end = min(start + _DEPTH, depth)
        ahead = right + end * WIDTH
        for row in range(0, rows, ROWS):
            at = left + row * step
            s0 = s1 = s2 = s3 = s4 = s5 = splat(0)
            if start:
                s0, s1, s2, s3, s4, s5 = load_six(scratch, out + row * WIDTH, WIDTH)
            for k in range(start, end):
                prefetch(constants, ahead)
                ahead += LINE
                weights = load(constants, right + k * WIDTH)
                s0 = s0 + weights * load_one(scratch, at + k)
                s1 = s1 + weights * load_one(scratch, at + k + step)
                s2 = s2 + weights * load_one(scratch, at + k + 2 * step)
                s3 = s3 + weights * load_one(scratch, at + k + 3 * step)
                s4 = s4 + weights * load_one(scratch, at + k + 4 * step)
                s5 = s5 + weights * load_one(scratch, at + k + 5 * step)
            store_six(scratch, out + row * WIDTH, WIDTH, (s0, s1, s2, s3, s4, s5))


@inlined
def finish(task: Task, maps: Array, constants: Array, value: Vector, row: int, column: int, channel: int) -> None:
    value = value + load(constants, task.bias + channel)
    if task.other.channels:
        value = value + load(maps, index(task.other, row, column, channel))
    store(maps, index(task.target, row, column, channel), at_least(value, splat(task.floor)))


@inlined
def load_one(array: Array, at: int) -> Vector:
    return splat(array[np.uintp(at)])  # unsigned, which spares the test for a negative index


@inlined
def load_six(array: Array, at: int, step: int) -> tuple[Vector, ...]:
    v0, v1, v2 = load(array, at), load(array, at + step), load(array, at + 2 * step)
    return v0, v1, v2, load(array, at + 3 * step), load(array, at + 4 * step), load(array, at + 5 * step)


@inlined
def store_six(array: Array, at: int, step: int, vectors: tuple[Vector, ...]) -> None:
    for number in range(6):
        store(array, at + number * step, vectors[number])
