"""Keep to the lane chosen before, so that a car on a line does not waver, and prefer a lane that is well seen."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.situation import Situation

_SWITCH_COST = 1.5
_DOUBT_COST = 4.0


def cost(candidates: Candidates, situation: Situation) -> Array:
    goals = candidates.goals
    last = situation.last_goal
    switches = np.array([last is not None and not goal.continues(last) for goal in goals])
    return np.asarray(_SWITCH_COST * switches + _DOUBT_COST * np.array([bool(goal.doubt) for goal in goals]))
