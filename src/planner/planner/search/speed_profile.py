"""The smoothest speed profile that gets on and keeps a branch's bounds, by Newton's method from the parent's.

The unknowns are the control points c of a quadratic spline. At knot k the distance, the speed and the acceleration are
each a weighted sum of c[k : k + 3], so the Hessian has three diagonals below its own, and a step takes linear time.
"""

import math

import numpy as np

from lanestack_core.compiled import Table, Vector, inner, kernel
from planner.banded import BAND, factorise, solve
from planner.motion import KNOTS, STEP_S
from planner.pedals import ACCELERATION, DISTANCE, SPEED, Pedals
from planner.reference import STEP_M
from planner.search.bounds import KNEE, OF_DISTANCE, OF_SPEED, OF_SQUARE, WEIGHT

_POINTS, _FIXED = KNOTS + 2, 3
_JERK_WEIGHT = 0.5  # beside 1 for the acceleration
_EAGERNESS, _FADING_S = 5.0, 2.5  # speed now is worth more than speed later, or the car would never quite arrive
_LIMIT_WEIGHT, _LIMIT_KNEE_MPS, _WALL_WEIGHT = 30.0, 1.0, 600.0
_TIGHT_MPS = 5.0  # the lower a limit, the more an excess matters
_CONVERGED = 2e-3


@kernel
def refine(seed: Table, bounds: Table, terms: Table, limit: Vector, pedals: Pedals, iterations: int) -> Table:
    """`seed` gives the start and the first guess, and `limit` has a speed for every STEP_M.

    Penalties stand in for the limits, so the result is to be driven through `press`.
    """
    points, trial, step = np.empty(_POINTS), np.empty(_POINTS), np.empty(_POINTS)
    hessian, bent = np.empty((_POINTS, BAND)), seed[ACCELERATION, 0] * STEP_S**2 / 4
    points[0], points[1] = bent - seed[SPEED, 0] * STEP_S, -bent
    for knot in range(KNOTS):
        points[knot + 2] = 2 * points[knot + 1] - points[knot] + seed[ACCELERATION, knot] * STEP_S**2
    for _ in range(iterations):
        cost = _cost(points, bounds, terms, limit, pedals, step, hessian, True)
        factorise(hessian, _FIXED)
        promised, share = solve(hessian, step, _FIXED), 1.0
        if not promised > _CONVERGED:
            break
        while share > 1e-4:
            for index in range(_POINTS):
                trial[index] = points[index] - share * step[index]
            if _cost(trial, bounds, terms, limit, pedals, step, hessian, False) < cost:
                points, trial = trial, points
                break
            share *= 0.4
    profile = np.empty((3, KNOTS))
    for knot in range(KNOTS):
        profile[DISTANCE, knot], profile[SPEED, knot], profile[ACCELERATION, knot] = _state(points, knot)
    return profile


@inner
def _state(points: Vector, knot: int) -> tuple[float, float, float]:
    before, here, after = points[knot], points[knot + 1], points[knot + 2]
    return (before + 2 * here + after) / 4, (after - before) / (2 * STEP_S), (before - 2 * here + after) / STEP_S**2


@inner
def _cost(
    points: Vector,
    bounds: Table,
    terms: Table,
    limit: Vector,
    pedals: Pedals,
    slope: Vector,
    hessian: Table,
    derive: bool,
) -> float:
    """With `derive`, it also fills in the gradient and Gauss and Newton's Hessian."""
    for index in range(_POINTS if derive else 0):
        slope[index] = hessian[index, 0] = hessian[index, 1] = hessian[index, 2] = hessian[index, 3] = 0.0
    total, eagerness = 0.0, _EAGERNESS
    for knot in range(1, KNOTS):
        s, v, a = _state(points, knot)
        jerk = (a - _state(points, knot - 1)[2]) / STEP_S
        too_hard, too_sudden = (
            a - min(max(a, -pedals.braking), pedals.acceleration),
            jerk - min(max(jerk, -pedals.jerk), pedals.jerk),
        )
        eagerness *= math.exp(-STEP_S / _FADING_S)
        total += a**2 + _JERK_WEIGHT * jerk**2 - eagerness * v
        total += _WALL_WEIGHT * (too_hard**2 + STEP_S * too_sudden**2 + min(v, 0.0) ** 2)
        by_s, by_v, by_ss, by_sv, by_vv = (
            0.0,
            2 * _WALL_WEIGHT * min(v, 0.0) - eagerness,
            0.0,
            0.0,
            2 * _WALL_WEIGHT * (v < 0),
        )
        for row in range(len(bounds) + 1):
            if row < len(bounds):
                per_s, per_v = terms[row, OF_DISTANCE], terms[row, OF_SPEED] + 2 * terms[row, OF_SQUARE] * max(v, 0.0)
                excess = per_s * s + per_v * v - terms[row, OF_SQUARE] * max(v, 0.0) ** 2 - bounds[row, knot]
                weight, knee = terms[row, WEIGHT], terms[row, KNEE]
            else:  # the limit, lowered by as much as eagerness would exceed it
                place = min(max(s / STEP_M, 0.0), len(limit) - 2.0)
                rise = limit[int(place) + 1] - limit[int(place)]
                allowed = limit[int(place)] + rise * (place % 1)
                per_s, per_v, knee = -min(rise, 0.0) / STEP_M, 1.0, _LIMIT_KNEE_MPS
                weight = _LIMIT_WEIGHT * (1 + _TIGHT_MPS**2 / (1 + allowed**2))
                excess = v - allowed + eagerness / (2 * weight)
            if excess > 0:
                capped = min(excess, knee)
                total += weight * capped * (2 * excess - capped)
                force, stiffness = 2 * weight * capped, 2 * weight * capped / excess
                by_s, by_v = by_s + force * per_s, by_v + force * per_v
                by_ss, by_sv, by_vv = (
                    by_ss + stiffness * per_s**2,
                    by_sv + stiffness * per_s * per_v,
                    by_vv + stiffness * per_v**2,
                )
        if not derive:
            continue
        by_a, by_aa = 2 * (a + _WALL_WEIGHT * too_hard), 2 * (1 + _WALL_WEIGHT * (too_hard != 0))
        by_j = 2 * (_JERK_WEIGHT * jerk + _WALL_WEIGHT * STEP_S * too_sudden)
        by_jj = 2 * (_JERK_WEIGHT + _WALL_WEIGHT * STEP_S * (too_sudden != 0))
        of_s, of_v = (0.0, 0.25, 0.5, 0.25), (0.0, -0.5 / STEP_S, 0.0, 0.5 / STEP_S)
        of_a = 0.0, 1 / STEP_S**2, -2 / STEP_S**2, 1 / STEP_S**2
        of_j = -1 / STEP_S**3, 3 / STEP_S**3, -3 / STEP_S**3, 1 / STEP_S**3
        for one in range(BAND):
            slope[knot - 1 + one] += by_s * of_s[one] + by_v * of_v[one] + by_a * of_a[one] + by_j * of_j[one]
            with_s, with_v = by_ss * of_s[one] + by_sv * of_v[one], by_sv * of_s[one] + by_vv * of_v[one]
            for other in range(one + 1):
                hessian[knot - 1 + one, one - other] += (
                    with_s * of_s[other]
                    + with_v * of_v[other]
                    + by_aa * of_a[one] * of_a[other]
                    + by_jj * of_j[one] * of_j[other]
                )
    return total
