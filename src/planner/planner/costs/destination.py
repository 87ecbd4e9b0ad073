"""Arrive in the destination, in its time and at its speed."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.search.bounds import EARLY, FAST, LATE, SLOW, quantities
from planner.situation import Situation

_MISSED = 8.0
_NOTICED = 1.0  # metres, or metres a second


def cost(candidates: Candidates, situation: Situation) -> Array:
    costs = np.zeros(len(candidates))
    for index, branch in enumerate(candidates.branches):
        bounds, _, missed = branch.course.arrival
        costs[index] = _MISSED * missed
        if bounds[EARLY:].min() < np.inf:
            excess = (quantities(branch.course.terms, branch.profile) - bounds)[:, 1:]
            excess[FAST, bounds[SLOW, 1:] == np.inf] = 0  # on the way, that bound only paces the car
            costs[index] += (
                _MISSED / 2 * np.log1p(excess[[EARLY, LATE, FAST, SLOW]].max(axis=1).clip(0).sum() / _NOTICED)
            )
    return costs
