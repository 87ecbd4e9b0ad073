"""Run no risk of a collision with a road user, however it reacts, and keep the margins in time and space."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.situation import Situation

SEARCH_LOWERS_IT = True
_NOTICED_RISK, _NOTICED_S = 0.01, 0.25


def cost(candidates: Candidates, situation: Situation) -> Array:
    outcomes = [branch.outcome for branch in candidates.branches]
    return np.array([outcome.risk / _NOTICED_RISK + outcome.closeness / _NOTICED_S for outcome in outcomes])
