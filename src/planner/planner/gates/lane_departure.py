"""On the known road, the car stays in its lane, or strays no further from it than it starts."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.situation import Situation

REASON = "cannot stay in the lane"
_TOLERANCE_M, _STUCK_M = 0.4, 1.0  # a car that stands askew could otherwise never set off


def violation(candidates: Candidates, situation: Situation) -> Array:
    """Metres too far from the middle of the lane."""
    goals = candidates.goals
    room = np.array([goal.half_width_m for goal in goals]) - situation.vehicle.width_m / 2
    known = candidates.station <= np.array([[goal.known_m] for goal in goals])
    offset = candidates.offset * known
    # A start beside the lane excuses that side alone.
    left, right = (side.max(axis=1) - np.maximum(room, side[:, 0]) for side in (offset, -offset))
    return np.asarray(np.maximum(np.maximum(left, right) - _TOLERANCE_M - _STUCK_M * situation.impatience, 0))
