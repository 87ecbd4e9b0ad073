"""Keep all four corners on the road."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.reference import STEP_M
from planner.situation import Situation

_NOTICED_M = 0.1


def cost(candidates: Candidates, situation: Situation) -> Array:
    costs, vehicle = np.zeros(len(candidates)), situation.vehicle
    for goal in {goal for goal in candidates.goals if goal.edges_m is not None}:
        assert goal.edges_m is not None
        own = [index for index, each in enumerate(candidates.goals) if each is goal]
        rows = np.clip((candidates.station[own] + vehicle.front_m) / STEP_M, 0, goal.edges_m.shape[1] - 1).astype(int)
        front = candidates.x[own] + 1j * candidates.y[own] + vehicle.front_m * np.exp(1j * candidates.yaw[own])
        offsets = ((front - goal.reference.points[rows]) * np.exp(-1j * goal.reference.heading[rows])).imag
        right_m, left_m = goal.edges_m[:, rows]
        beyond_m = np.maximum(right_m - offsets, offsets - left_m) + vehicle.width_m / 2
        costs[own] = np.mean(np.maximum(beyond_m - np.maximum(beyond_m[:, :1], 0), 0), axis=1) / _NOTICED_M
    return costs
