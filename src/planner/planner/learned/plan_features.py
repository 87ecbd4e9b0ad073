"""What the learned score sees of a plan: its speeds and its gaps over three seconds. Every value is within ±1."""

import math

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.compiled import Table, Vector, kernel
from planner.learned.features import KNOTS_A_SECOND, limit_at, squashed
from planner.learned.model import MANNER_INPUTS, PLAN_INPUTS
from planner.motion import STEP_S
from planner.others.forecast import GHOST, PROBABILITY, Forecast
from planner.pedals import ACCELERATION, DISTANCE, SPEED
from planner.search.course import Branch
from planner.search.decisions import LIKELY, NEAR_HIGH, NEAR_LOW, TOUCH_HIGH, TOUCH_LOW, Encounters

JUDGED_S = 3

_MOMENTS = JUDGED_S + 1


def plan_features(branch: Branch) -> Array:
    """(PLAN_INPUTS,). The first MANNER_INPUTS are those that a recording also has: no ghosts, and no limits."""
    course, outcome = branch.course, branch.outcome
    return _plan(branch.profile, course.limit, course.met, course.others, outcome.risk, outcome.forced)


@kernel
def _plan(profile: Table, limit: Vector, met: Encounters, others: Forecast, risk: float, forced: float) -> Vector:
    features = np.zeros(PLAN_INPUTS)
    for moment in range(_MOMENTS):
        knot = moment * KNOTS_A_SECOND
        s, v = profile[DISTANCE, knot], profile[SPEED, knot]
        ahead_m, behind_m, closing, near = math.inf, math.inf, 0.0, 0.0
        for each in range(len(met.intent)):
            spans, traits = met.spans[each], others.traits[met.intent[each]]
            if spans[NEAR_LOW, knot] < s < spans[NEAR_HIGH, knot]:
                near += traits[PROBABILITY]
            low, high = spans[TOUCH_LOW, knot], spans[TOUCH_HIGH, knot]
            if traits[GHOST] or traits[PROBABILITY] < LIKELY or low == math.inf:
                continue
            if 2 * s > low + high:
                behind_m = min(behind_m, max(s - high, 0.0))
            elif low - s < ahead_m:
                ahead_m = max(low - s, 0.0)
                closing = v - min(max((spans[TOUCH_LOW, knot + 1] - low) / STEP_S, 0.0), v + 10)
        own = features[6 * moment :]
        own[0] = squashed(v - profile[SPEED, knot - KNOTS_A_SECOND] if moment else profile[ACCELERATION, 0])
        own[1], own[2], own[3] = squashed(v / 10), 5 / (5 + ahead_m), 5 / (5 + behind_m)
        own[4], own[5] = squashed(v / (1 + ahead_m)), squashed(5 * closing / (2 + ahead_m))
        features[MANNER_INPUTS + 2 * moment] = squashed(3 * near)
        features[MANNER_INPUTS + 2 * moment + 1] = squashed((limit_at(limit, s) - v) / 2)
    features[-2], features[-1] = squashed(30 * risk), squashed(forced)
    return features
