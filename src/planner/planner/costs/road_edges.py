"""Keep all four corners on the road."""

import math

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.compiled import Table, kernel
from planner.candidates import Candidates
from planner.reference import STEP_M
from planner.situation import Situation
from planner.steering import STATION, YAW, X, Y

_NOTICED_M = 0.1


def cost(candidates: Candidates, situation: Situation) -> Array:
    front_m, half_m = situation.vehicle.front_m, situation.vehicle.width_m / 2
    beyond_m = [
        0.0 if goal.edges_m is None else _beyond(branch.path, goal.reference.table, goal.edges_m, front_m, half_m)
        for goal, branch in zip(candidates.goals, candidates.branches, strict=True)
    ]
    return np.asarray(np.divide(beyond_m, _NOTICED_M))


@kernel
def _beyond(path: Table, reference: Table, edges: Table, front_m: float, half_m: float) -> float:
    """How much further over an edge than at the start a front corner is, on average. The rear ones trail inside."""
    total = excused = 0.0
    for knot in range(path.shape[1]):
        row = int(min(max((path[STATION, knot] + front_m) / STEP_M, 0), edges.shape[1] - 1))
        east = path[X, knot] + front_m * math.cos(path[YAW, knot]) - reference[X, row]
        north = path[Y, knot] + front_m * math.sin(path[YAW, knot]) - reference[Y, row]
        offset = north * math.cos(reference[YAW, row]) - east * math.sin(reference[YAW, row])
        over = max(edges[0, row] - offset, offset - edges[1, row]) + half_m
        excused = excused if knot else max(over, 0.0)
        total += max(over - excused, 0.0)
    return float(total / path.shape[1])
