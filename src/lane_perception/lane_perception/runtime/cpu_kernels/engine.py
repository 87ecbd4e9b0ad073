"""Runs lists of layers on several threads. No value depends on how many there are, or on which one takes a task."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from lane_perception.runtime.cpu_kernels.convolve import ROWS
from lane_perception.runtime.cpu_kernels.layers import Layer, Shape
from lane_perception.runtime.cpu_kernels.simd import LINE, WIDTH
from lane_perception.runtime.cpu_kernels.task import TASK, Kind
from lane_perception.runtime.cpu_kernels.team import Team
from lane_perception.runtime.cpu_kernels.winograd import POINTS, POINTS_FROM_TAPS, TILE_SHAPES
from lane_perception.runtime.cpu_kernels.worker import work
from lanestack_core.arrays import Array

# A task is small enough for its scratch to stay in the second-level cache, but shares each weight among enough rows.
_ROWS_OF_A_TASK = {Kind.DIRECT: 48, Kind.WINOGRAD: 18, Kind.ALONG: 18, Kind.RESAMPLE: 256, Kind.SAMPLE: 256}
_LARGE_WEIGHTS = 2**20  # floats. They come from main memory for each task, so tasks are twice as large


class Engine:
    """The caller writes and reads the maps named in `shared`. Any other lends its memory on after its last use."""

    def __init__(
        self,
        programs: Sequence[Sequence[Layer]],
        shapes: Mapping[str, Shape],
        shared: Sequence[str],
        tensors: Mapping[str, Array],
        team: Team,
    ) -> None:
        layers = [layer for program in programs for layer in program]
        starts, size = _place_maps(layers, shapes, shared)
        self._memory = _aligned_zeros(size + WIDTH)  # a vector may be read from the last pixel of a narrow map
        self.maps = {name: np.ndarray(shapes[name], np.float32, self._memory[starts[name] :]) for name in shared}
        self._constants, packed = _pack_weights(layers, tensors)
        places = {name: (start, *shapes[name]) for name, start in starts.items()}
        self._programs = [_tasks(program, places, packed, team.size) for program in programs]
        self._scratches = [_aligned_zeros(_scratch_size(np.concatenate(self._programs))) for _ in range(team.size)]
        self._team = team

    def run(self, program: int) -> None:
        arguments = self._programs[program], np.zeros(2, np.int64), self._memory, self._constants
        self._team.run(lambda member: work(*arguments, self._scratches[member]))


class _Packed(NamedTuple):
    """A convolution among the constants."""

    weights: int = 0
    bias: int = 0
    panels: int = 1
    inputs: int = 0
    size: int = 0


def _aligned_zeros(size: int) -> Array:
    memory = np.zeros(size + LINE, np.float32)
    return memory[-memory.ctypes.data // memory.itemsize % LINE :][:size]


def _place_maps(
    layers: Sequence[Layer], shapes: Mapping[str, Shape], shared: Sequence[str]
) -> tuple[dict[str, int], int]:
    """Where each map starts, and the size of them all."""
    uses = [*shared, *(name for layer in layers for name in (layer.target, layer.source, layer.other) if name)]
    last_uses = {name: number for number, name in enumerate(uses) if name not in shared}
    starts: dict[str, int] = {}
    vacant: dict[Shape, list[int]] = defaultdict(list)
    size = 0
    for number, name in enumerate(uses):
        if name not in starts and vacant[shapes[name]]:
            starts[name] = vacant[shapes[name]].pop()
        elif name not in starts:
            starts[name], size = size, size + math.ceil(math.prod(shapes[name]) / LINE) * LINE
        if last_uses.get(name) == number:
            vacant[shapes[name]].append(starts[name])
    return starts, size


def _pack_weights(layers: Sequence[Layer], tensors: Mapping[str, Array]) -> tuple[Array, dict[str, _Packed]]:
    """All weights and biases in one array, in the order and the layout in which the kernels read them."""
    packed, size = {}, 0
    convolutions = {layer.weights: layer.kind for layer in layers if layer.weights}
    for name, kind in convolutions.items():
        outputs, height, width, inputs = tensors[f"{name}.weight"].shape
        panels = math.ceil(outputs / WIDTH)
        bias = size + panels * (height * width if kind == Kind.DIRECT else POINTS) * inputs * WIDTH
        packed[name], size = _Packed(size, bias, panels, inputs, height), bias + panels * WIDTH
    constants = _aligned_zeros(size)
    for name, (start, bias, panels, inputs, _) in packed.items():
        weights = tensors[f"{name}.weight"]
        constants[bias : bias + len(weights)] = tensors[f"{name}.bias"]
        padded = np.pad(weights.reshape(len(weights), -1), [(0, panels * WIDTH - len(weights)), (0, 0)])
        taps = padded.reshape(panels, WIDTH, -1).transpose(0, 2, 1).reshape(panels, -1, inputs * WIDTH)
        out = constants[start:bias].reshape(panels, -1, inputs * WIDTH)
        out[:] = taps if convolutions[name] == Kind.DIRECT else POINTS_FROM_TAPS @ taps
    return constants, packed


def _tasks(
    layers: Sequence[Layer], places: Mapping[str, tuple[int, ...]], packed: Mapping[str, _Packed], threads: int
) -> Array:
    tasks: list[tuple[object, ...]] = []
    for layer in layers:
        start, height, width, channels = places[layer.target]
        maps = places[layer.source], (start + layer.channel, height, width, channels), places.get(layer.other, (0,) * 4)
        weights, bias, panels, inputs, size = packed.get(layer.weights, _Packed())
        tile_height, tile_width = TILE_SHAPES.get(layer.kind, (1, 1))
        rows = math.ceil(height / tile_height) * math.ceil(width / tile_width)
        most_rows = _ROWS_OF_A_TASK[layer.kind] * (
            2 if layer.kind != Kind.DIRECT and bias - weights > _LARGE_WEIGHTS else 1
        )
        after, floor = len(tasks), 0 if layer.relu else -math.inf
        for share in _shares(rows, most_rows, panels, threads):
            tasks.append((layer.kind, after, *maps, *share, inputs, size, weights, bias, floor))
    return np.array(tasks, TASK)


def _shares(rows: int, most_rows: int, panels: int, threads: int) -> Iterator[tuple[int, int, int, int]]:
    """(first row, rows, first panel, end panel). Panels are shared out only if there are too few rows."""
    blocks = math.ceil(rows / most_rows)
    block = math.ceil(rows / blocks / ROWS) * ROWS
    group = math.ceil(panels / math.ceil(threads / blocks))
    for first, panel in product(range(0, rows, block), range(0, panels, group)):
        yield first, min(block, rows - first), panel, min(panel + group, panels)


def _scratch_size(tasks: Array) -> int:
    """An upper bound for both kinds of convolution."""
    taps = np.where(tasks["kind"] == Kind.DIRECT, tasks["size"] ** 2, POINTS)
    return int(
        (taps * (tasks["count"] + ROWS + 1) * (tasks["inputs"] + 2 * WIDTH + LINE))[tasks["inputs"] > 0].max(initial=0)
    )
