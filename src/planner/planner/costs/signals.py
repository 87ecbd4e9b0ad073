"""Stop for signals and stop signs, and wherever else the goal has to."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.situation import Situation

_NOTICED_M, _FIRST_M = 0.05, 3.0  # further metres count less, but a car that is too late still brakes hard
_LEEWAY_M = 0.4


def cost(candidates: Candidates, situation: Situation) -> Array:
    beyond_m = candidates.station[:, -1] - np.array([max(goal.stop_m, 0) for goal in candidates.goals])
    return np.asarray(np.clip(beyond_m - _LEEWAY_M, 0, _FIRST_M) / _NOTICED_M + np.maximum(beyond_m - _FIRST_M, 0))
