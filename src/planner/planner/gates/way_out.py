"""If another driver does not yield, the car can still stop short of its way, or is clear of it in time."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.situation import Situation

REASON = "no way out if another does not yield"


def violation(candidates: Candidates, situation: Situation) -> Array:
    return np.array([branch.outcome.cornered for branch in candidates.branches])
