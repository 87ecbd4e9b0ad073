"""Keep to the middle of the lane."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates, mean_over_time
from planner.situation import Situation

_NOTICED_M = 0.5
_CHANGING_M = 3.0  # on a lane graph, the offset is mostly that of a change of lane, which has its own cost


def cost(candidates: Candidates, situation: Situation) -> Array:
    noticed_m = np.array([[_CHANGING_M if goal.lanes else _NOTICED_M] for goal in candidates.goals])
    return mean_over_time((candidates.offset / noticed_m) ** 2)
