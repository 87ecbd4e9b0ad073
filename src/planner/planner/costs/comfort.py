"""Change speed and steering gently."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates, mean_over_time
from planner.motion import STEP_S
from planner.situation import Situation

_NOTICED_LATERAL_JERK_MPS3 = 1.0


def cost(candidates: Candidates, situation: Situation) -> Array:
    settings = situation.settings
    acceleration = candidates.acceleration[:, 1:] / settings.braking_mps2
    jerk = np.diff(candidates.acceleration) / (STEP_S * settings.jerk_mps3)
    lateral_jerk = np.diff(candidates.lateral_acceleration) / (STEP_S * _NOTICED_LATERAL_JERK_MPS3)
    return mean_over_time(acceleration**2 + jerk**2 + lateral_jerk**2)
