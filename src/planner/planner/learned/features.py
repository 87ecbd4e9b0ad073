"""What the proposer and the pruner see. Every value is within ±1, whatever the speed, the vehicle or the crowd."""

import math

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.compiled import Table, Vector, inner, kernel
from planner.learned.model import CHILD_INPUTS, COURSE_INPUTS, SECONDS
from planner.motion import KNOTS, STEP_S
from planner.others.forecast import GIVES_WAY, PROBABILITY, REACTS, Forecast
from planner.pedals import ACCELERATION, DISTANCE, SPEED, Pedals
from planner.reference import STEP_M
from planner.search.bounds import AHEAD, BEHIND, STOPPABLE
from planner.search.course import Branch, Course
from planner.search.decisions import EXPECT, FOLLOWS, NEAR_HIGH, NEAR_LOW, Encounters

KNOTS_A_SECOND = (KNOTS - 1) // SECONDS

_TIMES, _PLACES, _PLACES_BEHIND = 10, 12, 8
_STRIDE, _CELLS = (KNOTS - 1) // _TIMES, _TIMES * _PLACES


def course_features(course: Course) -> Array:
    """(COURSE_INPUTS,): two grids of time and distance, then the speeds, limits, stops, start and pedals.

    The grids hold the chance of coming near one who will not give way, and near one who will. They move with the
    root's profile, and their cells grow with time as the car's choices do, so they serve every speed alike.
    """
    root = course.root
    return _course(
        root.profile, root.bounds, course.limit, course.met, course.others, course.comfortable, course.urgent
    )


def pruner_inputs(features: Array, parent: Branch, user: int, decision: int) -> Array:
    """The course's `features`, then CHILD_INPUTS: what the child's bounds ask of the car, and how its parent fares."""
    course, outcome = parent.course, parent.outcome
    child = _child(parent.profile, course.bounds_with(parent.bounds, {user: decision}), course.urgent)
    child[-5:] = np.tanh((decision == EXPECT, 5 * outcome.risk, outcome.forced / 10, outcome.hit, outcome.cornered))
    return np.concatenate([features, child])


@inner
def squashed(value: float) -> float:
    """Quicker than tanh, and 0 for NaN."""
    return value / (1 + abs(value)) if abs(value) < 1e6 else 1.0 if value > 0 else -1.0 if value < 0 else 0.0


@inner
def limit_at(limit: Vector, distance_m: float) -> float:
    return float(limit[int(distance_m / STEP_M) if 0 <= distance_m < STEP_M * len(limit) else -1])


@kernel
def _course(
    root: Table, bounds: Table, limit: Vector, met: Encounters, others: Forecast, easy: Pedals, urgent: Pedals
) -> Vector:
    features = np.zeros(COURSE_INPUTS)
    for each in range(len(met.intent)):
        traits = others.traits[met.intent[each]]
        if met.role[each] == FOLLOWS and traits[REACTS]:
            continue
        willing = traits[GIVES_WAY] * traits[REACTS]
        for time in range(_TIMES):
            knot = (time + 1) * _STRIDE
            cell_m = 1 + (knot * STEP_S) ** 2 / 4
            low = (met.spans[each, NEAR_LOW, knot] - root[DISTANCE, knot]) / cell_m + _PLACES_BEHIND
            high = (met.spans[each, NEAR_HIGH, knot] - root[DISTANCE, knot]) / cell_m + _PLACES_BEHIND
            for place in range(_PLACES if low < _PLACES and high > 0 else 0):
                cell, covered = time * _PLACES + place, max(min(high, place + 1.0) - max(low, 1.0 * place), 0.0)
                features[cell] = min(features[cell] + covered * traits[PROBABILITY] * (1 - willing), 1.0)
                features[_CELLS + cell] = min(features[_CELLS + cell] + covered * traits[PROBABILITY] * willing, 1.0)
    rest = features[2 * _CELLS :]
    for second in range(SECONDS):
        knot = (second + 1) * KNOTS_A_SECOND
        rest[second] = squashed((root[SPEED, knot] - root[SPEED, 0]) / 4)
        rest[SECONDS + second] = squashed((limit_at(limit, root[DISTANCE, knot]) - root[SPEED, knot]) / 3)
        rest[2 * SECONDS + second] = squashed((bounds[BEHIND, knot] - root[DISTANCE, knot]) / 10)
    rest = rest[3 * SECONDS :]
    rest[0], rest[1], rest[2] = squashed(root[SPEED, 0] / 10), squashed(root[SPEED, 0]), squashed(root[ACCELERATION, 0])
    rest[3], rest[4] = squashed(root[DISTANCE, -1] / 50), squashed(bounds[STOPPABLE, -1] / 30)
    rest[5], rest[6], rest[7] = squashed(easy.acceleration - 1.5), squashed(easy.braking - 2.5), squashed(easy.jerk - 2)
    rest[8], rest[9] = squashed(urgent.acceleration / 2 - 1), squashed(urgent.braking / 3 - 2)
    return features


@kernel
def _child(parent: Table, bounds: Table, urgent: Pedals) -> Vector:
    features, speed = np.zeros(CHILD_INPUTS), parent[SPEED, 0]
    for time in range(_TIMES):
        knot = (time + 1) * _STRIDE
        t, least_m, most_m = knot * STEP_S, -math.inf, math.inf
        for other in range(KNOTS):  # the car never reverses
            least_m = max(least_m, -bounds[AHEAD, other]) if other <= knot else least_m
            most_m = min(most_m, bounds[BEHIND, other]) if other >= knot else most_m
        braking_s = min(t, speed / urgent.braking)
        features[time] = squashed((speed * t + urgent.acceleration * t**2 / 2 - least_m) / (1 + t)) - 1
        features[_TIMES + time] = squashed((parent[DISTANCE, knot] - least_m) / (1 + t)) - 1
        features[2 * _TIMES + time] = squashed((most_m - braking_s * (speed - urgent.braking * braking_s / 2)) / 3) - 1
        features[3 * _TIMES + time] = squashed((most_m - least_m) / 3) - 1
    for index in range(4 * _TIMES):
        features[index] /= 2
    return features
