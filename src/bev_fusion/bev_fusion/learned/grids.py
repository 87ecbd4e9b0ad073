"""A percept's grids, as the planner reads them."""

import cmath
from collections.abc import Sequence

import cv2
import numpy as np

from bev_fusion.learned.layout import VOXEL_M
from bev_fusion.learned.percept import Percept
from lanestack_core.arrays import Array
from lanestack_core.compiled import Cells, Mask, Plane, Table, inner, kernel
from lanestack_core.scene import DRIVABLE, NOT_DRIVABLE, UNKNOWN, Grid, RoadUser

_SURELY_NOT, _LIKELY_NOT = 0.02, 0.3
_NEAR_M = 25.0  # further off, a road user's voxels may lie metres from its box, and a kerb metres from its place
_AROUND_BOXES_M = 1.75
_OWN_CAR_M = (-1.0, 3.5), (-0.9, 0.9)


def drivable_grid(percept: Percept, narrows: bool) -> Grid:
    """The planner takes ground that is not drivable for a wall, so the network has to be sure of it.

    Where the road `narrows` under a lane, its edge matters more than that.
    """
    cells = np.full(percept.drivable.shape, UNKNOWN, np.int8)
    near = _window(cells, (-_NEAR_M, _NEAR_M), (-_NEAR_M, _NEAR_M))
    cells[near][(percept.drivable[near] < (_LIKELY_NOT if narrows else _SURELY_NOT)) & percept.in_view[near]] = (
        NOT_DRIVABLE
    )
    cells[percept.drivable > 0.5] = cells[_window(cells, *_OWN_CAR_M)] = DRIVABLE
    return _grid(cells)


def occupancy_grid(percept: Percept, objects: Sequence[RoadUser]) -> Grid:
    """Whatever stands there, of any class or none, and any road user nearby that touches none of the `objects`."""
    cells = _heights(percept.top_m, percept.in_view)
    boxes = np.array([(each.x, each.y, each.yaw, each.length, each.width) for each in objects], float).reshape(-1, 5)
    _clear_explained(cells, percept.is_road_user.copy(), boxes)
    cells[_window(cells, *_OWN_CAR_M)] = 0
    return _grid(cells)


@kernel
def _heights(top_m: Plane, in_view: Mask) -> Cells:
    """In decimetres, up to 100."""
    cells = np.empty(top_m.shape, np.int8)
    for x in range(len(cells)):
        for y in range(len(cells)):
            height = np.ceil(min(np.float32(10) * top_m[x, y], np.float32(100)))
            cells[x, y] = height if height > 0 else 0 if in_view[x, y] else UNKNOWN
    return cells


@kernel
def _clear_explained(cells: Cells, unvisited: Mask, boxes: Table) -> None:
    """Each blob of road users' cells that is far, or near to one of the boxes."""
    side, blob = len(cells), np.empty((cells.size, 2), np.int16)
    for x in range(side):
        for y in range(side):
            if unvisited[x, y]:
                count, is_explained = _flood(unvisited, x, y, blob), False
                for index in range(count):
                    x_m, y_m = (blob[index, 0] + 0.5 - side / 2) * VOXEL_M, (blob[index, 1] + 0.5 - side / 2) * VOXEL_M
                    is_explained = is_explained or max(abs(x_m), abs(y_m)) > _NEAR_M or _is_by_a_box(x_m, y_m, boxes)
                for index in range(count * is_explained):
                    cells[blob[index, 0], blob[index, 1]] = 0


@inner
def _flood(unvisited: Mask, x: int, y: int, blob: Array) -> int:
    """Visits the cells that are joined to this one, corners too, and lists them in `blob`. Returns their number."""
    blob[0, 0], blob[0, 1], unvisited[x, y], done, count = x, y, False, 0, 1
    while done < count:
        for x in range(max(blob[done, 0] - 1, 0), min(blob[done, 0] + 2, len(unvisited))):
            for y in range(max(blob[done, 1] - 1, 0), min(blob[done, 1] + 2, len(unvisited))):
                if unvisited[x, y]:
                    blob[count, 0], blob[count, 1], unvisited[x, y], count = x, y, False, count + 1
        done += 1
    return count


@inner
def _is_by_a_box(x_m: float, y_m: float, boxes: Table) -> bool:
    for x, y, yaw, length, width in boxes:
        if abs(x_m - x) + abs(y_m - y) < length + width + 4 * _AROUND_BOXES_M:
            local = complex(x_m - x, y_m - y) * cmath.rect(1.0, -yaw)
            if max(abs(local.real) - length / 2, abs(local.imag) - width / 2) < _AROUND_BOXES_M:
                return True
    return False


def moved(grid: Grid, turn: Array, shift_m: Array) -> Grid:
    """With its contents turned about the rear axle by a (2, 2) matrix, and then shifted."""
    middle = np.full(2, (len(grid.cells) - 1) / 2)
    matrix = np.column_stack([turn, middle - turn @ middle + shift_m / VOXEL_M])
    cells = cv2.warpAffine(
        grid.cells.view(np.uint8), matrix, grid.cells.shape, flags=cv2.INTER_NEAREST, borderValue=(255,)
    )
    return Grid(cells.view(np.int8), grid.resolution_m, grid.origin_m)


def _window(cells: Array, *spans_m: tuple[float, float]) -> tuple[slice, ...]:
    return tuple(slice(*(max(round(each / VOXEL_M) + len(cells) // 2, 0) for each in span)) for span in spans_m)


def _grid(cells: Array) -> Grid:
    reach_m = len(cells) * VOXEL_M / 2
    return Grid(np.ascontiguousarray(cells.T), VOXEL_M, (-reach_m, -reach_m))
