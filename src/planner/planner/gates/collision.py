"""The car meets no likely road user that could not avoid it."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.situation import Situation

REASON = "a collision may be unavoidable"


def violation(candidates: Candidates, situation: Situation) -> Array:
    return np.array([branch.outcome.hit for branch in candidates.branches])
