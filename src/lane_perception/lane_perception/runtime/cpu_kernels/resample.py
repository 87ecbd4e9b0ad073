"""The layers that have no weights."""

import math

import numpy as np

from lane_perception.runtime.cpu_kernels.simd import WIDTH, inlined, splat, store
from lane_perception.runtime.cpu_kernels.task import Task, index, read
from lanestack_core.arrays import Array


@inlined
def resample(task: Task, maps: Array) -> None:
    """Channel by channel, since a map that is pooled may be narrower than a vector."""
    source, target = task.source, task.target
    size = max(1, source.height // target.height)
    for pixel in range(task.first, task.first + task.count):
        row, column = divmod(pixel, target.width)
        top, left = row * source.height // target.height, column * source.width // target.width
        out = maps[index(target, row, column, 0) :]
        for tap in range(size * size):
            values = maps[index(source, top + tap // size, left + tap % size, 0) :]
            for channel in range(source.channels):
                out[channel] = max(out[channel], values[channel]) if tap else values[channel]


@inlined
def sample(task: Task, maps: Array) -> None:
    """`grid_sample` with aligned corners and zeros outside, at (x, y) fractions of the map."""
    source = task.source
    for point in range(task.first, task.first + task.count):
        x = maps[index(task.other, 0, point, 0)] * np.float32(source.width - 1)
        y = maps[index(task.other, 0, point, 1)] * np.float32(source.height - 1)
        if not (-1 < x < source.width and -1 < y < source.height):  # NaN too
            x = y = np.float32(-2)
        left, top = math.floor(x), math.floor(y)
        for channel in range(0, source.channels, WIDTH):
            value = splat(0)
            for row in range(top, top + 2):
                for column in range(left, left + 2):
                    weight = splat((1 - abs(x - column)) * (1 - abs(y - row)))
                    value = value + weight * read(maps, source, row, column, channel)
            store(maps, index(task.target, 0, point, channel), value)
