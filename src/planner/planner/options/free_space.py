"""Goals where there is no lane: the curves that run furthest through the drivable grid, clear of its edges."""

import cv2
import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.scene import DRIVABLE, Grid
from lanestack_core.vehicle import Vehicle
from planner.goals import Goal, Stop
from planner.reference import STATIONS_M, STEP_M, Reference

_LENGTH_M, _SHORTEST_M, _BEND_M = 40, 12.0, 10
_BENDS = np.array([0, 0.01, -0.01, 0.025, -0.025, 0.05, -0.05, 0.1, -0.1])
_AMPLE_M = 1.0  # beside the car
_BEND_COST_M = 40.0
_DISTINCT_M = 4.0


def free_space_goals(grid: Grid, vehicle: Vehicle, target: Array | None) -> list[Goal]:
    """The best curve, and the best that ends elsewhere. With a `target` in `base_link`, they lead towards it."""
    if not (grid.cells == DRIVABLE).any():
        return []
    free = np.pad(grid.cells == DRIVABLE, 1).astype(np.uint8)
    clear_m = cv2.distanceTransform(free, cv2.DIST_L2, 5) * grid.resolution_m - vehicle.width_m / 2
    bends = _BENDS[np.abs(_BENDS) <= vehicle.max_curvature_per_m]
    thirds = np.array(np.meshgrid(bends, bends, bends[:5])).reshape(3, -1).T
    curvature = thirds[:, np.minimum(np.arange(_LENGTH_M) // _BEND_M, 2)]
    points = np.cumsum(STEP_M * np.exp(1j * STEP_M * curvature.cumsum(axis=1)), axis=1)
    cells = (points - complex(*grid.origin_m)) / grid.resolution_m + (1 + 1j)
    room_m = clear_m[cells.imag.clip(0, len(free) - 1).astype(int), cells.real.clip(0, free.shape[1] - 1).astype(int)]
    open_ = np.logical_and.accumulate(room_m > 0, axis=1)
    length_m = open_.sum(axis=1) * STEP_M
    worth = (open_ * (1 + np.minimum(room_m / _AMPLE_M, 1))).sum(axis=1) - _BEND_COST_M * np.abs(thirds).sum(axis=1)
    if target is not None:
        worth -= 2 * np.where(open_, np.abs(points - complex(*target)), np.inf).min(axis=1)
    goals: list[Goal] = []
    usable = length_m >= _SHORTEST_M
    while usable.any() and len(goals) < 2:
        best = int(np.where(usable, worth, -np.inf).argmax())
        curve = np.append(0, points[best])[:, None].view(float)
        known_m, last = float(length_m[best]), int(open_[best].sum()) - 1
        end = Stop(known_m - vehicle.front_m, "the free space ends")
        reference = Reference.through(curve, np.ones_like(STATIONS_M[: len(curve)]))
        doubt, name = "no lane: following free space", "cross free space"
        goals.append(Goal(reference, vehicle.width_m / 2 + _AMPLE_M, known_m, doubt=doubt, name=name, stops=(end,)))
        usable &= np.abs(points[:, last] - points[best, last]) > _DISTINCT_M
    return goals
