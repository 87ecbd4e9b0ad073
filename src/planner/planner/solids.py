"""What the scene's grids say is in the way: anything that stands, and ground that is not drivable."""

import math
from typing import NamedTuple

import numpy as np

from lanestack_core.compiled import Cells, Table, inner, kernel
from lanestack_core.scene import NOT_DRIVABLE, Grid, Scene
from planner.steering import YAW, X, Y

_SCAN_M = 6.0  # to either side


class Layer(NamedTuple):
    """A grid in which the cells from `least` up are solid."""

    cells: Cells
    resolution_m: float
    left_m: float
    bottom_m: float
    least: int

    @classmethod
    def of(cls, grid: Grid | None, least: int) -> "Layer":
        if grid is None or not grid.cells.size:
            return cls(np.empty((0, 0), np.int8), 1.0, 0.0, 0.0, least)
        cells = np.require(grid.cells, np.int8, ["C", "W"])
        return cls(cells, float(grid.resolution_m), float(grid.origin_m[0]), float(grid.origin_m[1]), least)


class Solids(NamedTuple):
    standing: Layer
    ground: Layer

    @classmethod
    def of(cls, scene: Scene) -> "Solids":
        return cls(Layer.of(scene.occupancy, 1), Layer.of(scene.drivable, NOT_DRIVABLE))


@inner
def cell(layer: Layer, x: float, y: float) -> int:
    """Outside the grid, -1."""
    column, row = (x - layer.left_m) / layer.resolution_m, (y - layer.bottom_m) / layer.resolution_m
    inside = 0 <= row < layer.cells.shape[0] and 0 <= column < layer.cells.shape[1]
    return layer.cells[int(row), int(column)] if inside else -1


@inner
def _is_solid(solids: Solids, x: float, y: float) -> bool:
    standing, ground = solids
    return cell(standing, x, y) >= standing.least or cell(ground, x, y) >= ground.least


@kernel
def first_blocked(solids: Solids, path: Table, front_m: float, half_width_m: float) -> float:
    """The first column of a path, with its fraction, at which the car's front bumper meets something, or infinity.

    The sides follow the front, but for the inner one in a bend, which is tried beside the rear axle.
    """
    step = min(solids.standing.resolution_m, solids.ground.resolution_m, 0.4) * 0.7
    across = int(2 * half_width_m / step) + 1
    for column in range(path.shape[1] - 1):
        east, north = path[X, column + 1] - path[X, column], path[Y, column + 1] - path[Y, column]
        parts = int(math.hypot(east, north) / step) + 1 if east or north else 0
        for part in range(parts):
            share = (part + 1) / parts
            yaw = path[YAW, column] + share * (path[YAW, column + 1] - path[YAW, column])
            x, y, cos, sin = (
                path[X, column] + share * east,
                path[Y, column] + share * north,
                math.cos(yaw),
                math.sin(yaw),
            )
            for index in range(across + 1):
                left = half_width_m * (2 * index / across - 1)
                flank = index in (0, across) and _is_solid(solids, x - left * sin, y + left * cos)
                if flank or _is_solid(solids, x + front_m * cos - left * sin, y + front_m * sin + left * cos):
                    return column + part / parts
    return math.inf


@kernel
def spans_beside(solids: Solids, reference: Table, rows: int, within_m: float) -> Table:
    """(N, 3): a row of a reference, and the right and left offsets of a solid stretch that comes `within_m` of it."""
    step = min(solids.standing.resolution_m, solids.ground.resolution_m, 0.4) * 0.7
    spans, count = np.empty((8 * rows, 3)), 0
    for place in range(2 * rows):
        row, ahead = place // 2, 0.5 * (place % 2)
        cos, sin = math.cos(reference[YAW, row]), math.sin(reference[YAW, row])
        x, y, left = reference[X, row] + ahead * cos, reference[Y, row] + ahead * sin, -within_m
        while left <= within_m and count < len(spans):
            if _is_solid(solids, x - left * sin, y + left * cos):
                right = left
                while right > -_SCAN_M and _is_solid(solids, x - right * sin, y + right * cos):
                    right -= step
                while left < _SCAN_M and _is_solid(solids, x - left * sin, y + left * cos):
                    left += step
                spans[count, 0], spans[count, 1], spans[count, 2] = row + ahead, right, left
                count += 1
            left += step
    return spans[:count]
