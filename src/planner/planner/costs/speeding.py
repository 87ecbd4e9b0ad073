"""Keep the speed limit, and the lower speeds for bends and for ghosts."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates, mean_over_time
from planner.pedals import SPEED
from planner.reference import STATIONS_M
from planner.situation import Situation

_NOTICED_MPS, _LEEWAY_MPS = 0.5, 0.2


def cost(candidates: Candidates, situation: Situation) -> Array:
    """A car that starts too fast is not blamed for what an empty road would not have undone either."""
    allowed = [
        np.maximum(np.interp(station, STATIONS_M, branch.course.limit), branch.course.free[SPEED])
        for station, branch in zip(candidates.station, candidates.branches, strict=True)
    ]
    return mean_over_time((np.maximum(candidates.speed - allowed - _LEEWAY_MPS, 0) / _NOTICED_MPS) ** 2)
