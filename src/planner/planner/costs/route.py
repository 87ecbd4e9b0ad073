"""Be in the lane that the route needs, the more so the nearer its turn, and leave the lane to pass only if it pays."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.situation import Situation

_CHANGE_COST, _SWERVE_COST_PER_M = 2.0, 0.6


def cost(candidates: Candidates, situation: Situation) -> Array:
    return np.array([_CHANGE_COST * goal.detour + _SWERVE_COST_PER_M * goal.swerve_m for goal in candidates.goals])
