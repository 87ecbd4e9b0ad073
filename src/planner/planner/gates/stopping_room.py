"""The car keeps the room to stop behind a road user ahead that brakes as hard as it can, or is regaining it."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.search.bounds import ROOM, quantities
from planner.situation import Situation

REASON = "too close to the road user ahead"
_KNOT = 5
_TOLERANCE_M = 1.5


def violation(candidates: Candidates, situation: Situation) -> Array:
    """Tens of metres too far."""
    excess_m = [
        quantities(each.course.terms[ROOM], each.profile[:, _KNOT]) - each.course.root.bounds[ROOM, _KNOT]
        for each in candidates.branches
    ]
    return np.asarray(np.maximum(np.array(excess_m) - _TOLERANCE_M, 0) * (candidates.speed[:, _KNOT] > 0) / 10)
