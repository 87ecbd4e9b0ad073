"""Make others brake little."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.situation import Situation

SEARCH_LOWERS_IT = True
_NOTICED_MPS2 = 1.3


def cost(candidates: Candidates, situation: Situation) -> Array:
    return np.array([branch.outcome.forced / _NOTICED_MPS2**2 for branch in candidates.branches])
