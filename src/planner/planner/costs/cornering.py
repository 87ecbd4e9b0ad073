"""Corner no harder than is comfortable."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates, mean_over_time
from planner.situation import Situation

_NOTICED_MPS2 = 0.4


def cost(candidates: Candidates, situation: Situation) -> Array:
    excess = np.abs(candidates.lateral_acceleration) - situation.settings.lateral_acceleration_mps2
    return mean_over_time((np.maximum(excess, 0) / _NOTICED_MPS2) ** 2)
