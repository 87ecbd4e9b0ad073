"""After its first step, the car could still stop behind a road user ahead that braked as hard as it can."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.leaders import emergency_stop_m
from planner.situation import Situation

REASON = "too close to the road user ahead"
_SPARE = 0.6  # of the standing gap


def violation(candidates: Candidates, situation: Situation) -> Array:
    """Metres too far."""
    room_m = [min((leader.worst_stop_m for leader in goal.leaders), default=np.inf) for goal in candidates.goals]
    speed, acceleration = candidates.speed[:, 1], candidates.acceleration[:, 1]
    needed_m = candidates.t[1] * speed + emergency_stop_m(speed, acceleration, situation.vehicle)
    return np.asarray(np.maximum(needed_m + _SPARE * situation.settings.standing_gap_m - room_m, 0) * (speed > 0))
