"""The unit of work that a thread takes: some tiles or pixels of one layer, for some of its output channels."""

from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

from lane_perception.runtime.cpu_kernels.simd import Vector, inlined, load, splat
from lanestack_core.arrays import Array


class Kind(IntEnum):
    DIRECT = 0  # a convolution of any size and stride
    WINOGRAD = 1  # a 3×3 convolution of stride 1
    ALONG = 2  # a 1×9 convolution of stride 1
    RESAMPLE = 3  # a copy, an enlargement, or the maximum of each block
    SAMPLE = 4  # bilinear samples at the points that `other` holds


# A (height, width, channels) feature map that starts at index `at` of the maps' memory.
MAP = np.dtype([(name, np.intp) for name in ("at", "height", "width", "channels")], align=True)
TASK = np.dtype(
    [
        ("kind", np.intp),
        ("after", np.intp),  # how many tasks must be done first
        ("source", MAP),
        ("target", MAP),
        ("other", MAP),  # what a convolution adds before its ReLU, unless it has no channels
        ("first", np.intp),  # tile or pixel
        ("count", np.intp),
        ("first_panel", np.intp),  # of WIDTH output channels
        ("end_panel", np.intp),
        ("inputs", np.intp),  # how many of the source's channels are read
        ("size", np.intp),  # of the window
        ("weights", np.intp),  # an index into the constants
        ("bias", np.intp),
        ("floor", np.float32),  # 0 for a ReLU, or minus infinity
    ],
    align=True,
)
Map: TypeAlias = Any
Task: TypeAlias = Any


@inlined
def index(feature: Map, row: int, column: int, channel: int) -> int:
    return feature.at + (row * feature.width + column) * feature.channels + channel  # type: ignore[no-any-return]


@inlined
def read(maps: Array, feature: Map, row: int, column: int, channel: int) -> Vector:
    """WIDTH channels of a pixel, or zeros outside the map."""
    inside = (row >= 0) & (row < feature.height) & (column >= 0) & (column < feature.width)
    return load(maps, index(feature, row, column, channel)) if inside else splat(0)
