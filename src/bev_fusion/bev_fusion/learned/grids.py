"""A percept's grids, as the planner reads them."""

from collections.abc import Sequence

import cv2
import numpy as np

from bev_fusion.learned.layout import VOXEL_M
from bev_fusion.learned.percept import Percept
from lanestack_core.arrays import Array
from lanestack_core.scene import DRIVABLE, NOT_DRIVABLE, UNKNOWN, Grid, RoadUser

_SURELY_NOT, _LIKELY_NOT = 0.02, 0.3
_NEAR_M = 25.0  # further off, a road user's voxels may lie metres from its box, and a kerb metres from its place
_AROUND_BOXES_M = 1.5
_OWN_CAR_M = (-1.0, 3.5), (-0.9, 0.9)
_SUBCELL_BITS = 4
_CORNERS = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])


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
    explained = np.ones(cells.shape, np.uint8)
    explained[_window(cells, (-_NEAR_M, _NEAR_M), (-_NEAR_M, _NEAR_M))] = 0
    x, y, yaw, length, width = np.reshape(
        [(each.x, each.y, each.yaw, each.length, each.width) for each in objects], (-1, 5)
    ).T[..., None]
    halves = _CORNERS.real * (length / 2 + _AROUND_BOXES_M) + 1j * _CORNERS.imag * (width / 2 + _AROUND_BOXES_M)
    corners = (x + 1j * y + halves * np.exp(1j * yaw))[..., None].view(float)[..., ::-1] / VOXEL_M + (
        len(cells) - 1
    ) / 2
    for outline in np.rint(corners.clip(-1e4, 1e4) * 2**_SUBCELL_BITS).astype(np.int32):
        cv2.fillConvexPoly(explained, outline, (1,), cv2.LINE_8, _SUBCELL_BITS)
    count, blobs = cv2.connectedComponents(percept.is_road_user.view(np.uint8))
    is_explained, places = np.zeros(count, bool), np.flatnonzero(percept.is_road_user)
    owners = np.asarray(blobs.take(places), int)
    is_explained[owners[explained.take(places) > 0]] = True
    cells.put(places[is_explained[owners]], 0)
    cells[_window(cells, *_OWN_CAR_M)] = 0
    return _grid(cells)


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
