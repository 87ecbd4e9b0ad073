"""Keep clear of what stands in the occupancy grid, and of ground that is not drivable."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.situation import Situation
from planner.solids import first_blocked

_HIT, _GRAZE = 100.0, 1.0


def cost(candidates: Candidates, situation: Situation) -> Array:
    front_m, half_m = situation.vehicle.front_m, situation.vehicle.width_m / 2
    costs = np.zeros(len(candidates))
    for index, branch in enumerate(candidates.branches):
        if first_blocked(situation.solids, branch.path, front_m, half_m + situation.settings.clearance_m) < np.inf:
            knot = first_blocked(situation.solids, branch.path, front_m, half_m)
            costs[index] = _GRAZE + (_HIT * (1 + candidates.speed[index, int(knot)]) if knot < np.inf else 0)
    return costs
