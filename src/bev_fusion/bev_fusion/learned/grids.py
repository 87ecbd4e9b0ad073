"""A percept's grids, as the planner reads them."""

from collections.abc import Sequence

import cv2
import numpy as np

from bev_fusion.learned.layout import VOXEL_M
from bev_fusion.learned.percept import Percept
from lanestack_core.arrays import Array
from lanestack_core.compiled import Indices, Table, kernel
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
    cells = np.minimum(np.ceil(10 * percept.top_m), 100).astype(np.int8)
    cells[(cells == 0) & ~percept.in_view] = UNKNOWN
    boxes = np.array([(each.x, each.y, each.yaw, each.length, each.width) for each in objects], float).reshape(-1, 5)
    count, blobs = cv2.connectedComponents(percept.is_road_user.view(np.uint8))
    places = np.flatnonzero(percept.is_road_user)
    cells.put(places[_explained(places, blobs.take(places).astype(int), count, len(cells), boxes)], 0)
    cells[_window(cells, *_OWN_CAR_M)] = 0
    return _grid(cells)


@kernel
def _explained(places: Indices, blobs: Indices, count: int, side: int, boxes: Table) -> Array:
    """Whether each of these cells of a square grid is of a blob that is far, or near to one of the boxes."""
    is_explained, cos, sin = np.zeros(count, np.bool_), np.cos(boxes[:, 2]), np.sin(boxes[:, 2])
    for index, place in enumerate(places):
        x, y, blob = (place // side + 0.5 - side / 2) * VOXEL_M, (place % side + 0.5 - side / 2) * VOXEL_M, blobs[index]
        is_explained[blob] |= max(abs(x), abs(y)) > _NEAR_M
        for row in range(0 if is_explained[blob] else len(boxes)):
            east, north = x - boxes[row, 0], y - boxes[row, 1]
            along = abs(east * cos[row] + north * sin[row]) - boxes[row, 3] / 2
            across = abs(north * cos[row] - east * sin[row]) - boxes[row, 4] / 2
            is_explained[blob] |= max(along, across) < _AROUND_BOXES_M
    return is_explained[blobs]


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
