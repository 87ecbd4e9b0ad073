"""Give up no distance without a reason."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.situation import Situation

_NOTICED_M = 10.0
_EDGING = 2.5  # more than the discomfort of pulling away, or the car would never stop edging
_WORTH = np.array([1.0, 2.0, 0.0])  # of the last distance, speed and acceleration


def cost(candidates: Candidates, situation: Situation) -> Array:
    """Each is compared with an empty road to its own goal: a lane is no better for being seen further."""
    lost = np.array([branch.course.free[:, -1] - branch.profile[:, -1] for branch in candidates.branches])
    edging = np.array([branch.course.edging_m > 0 for branch in candidates.branches])
    return np.asarray(np.maximum(lost @ _WORTH, 0) * (1 + situation.impatience) / _NOTICED_M + _EDGING * edging)
