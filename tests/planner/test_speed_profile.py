"""The speed solver, beside SciPy on a cost that is written out again here."""

import numpy as np
import pytest
from scipy.optimize import minimize

from planner.motion import KNOTS, STEP_S, TIMES_S, Motion
from planner.pedals import ACCELERATION, DISTANCE, SPEED, Pedals, press
from planner.reference import STATIONS_M
from planner.search import bounds as rows
from planner.search import speed_profile as solver
from planner.stage import PlannerSettings

from .roads import VEHICLE

PEDALS = Pedals.comfortable(VEHICLE, PlannerSettings())


def terms_at(speed):
    return rows.terms(speed, PEDALS, Pedals.urgent(VEHICLE), PlannerSettings())


def solved(speed, bounds, limit_mps=12.0, seed_mps2=0.0, iterations=200):
    seed = PEDALS.hold(Motion(speed, 0.0, 0.0), seed_mps2)
    return solver.refine(seed, bounds, terms_at(speed), np.full(len(STATIONS_M), limit_mps), PEDALS, iterations)


def cost(accelerations, speed, bounds, terms):
    """For each of (..., KNOTS - 1) accelerations, from a start without any."""

    def integral(values):
        return np.cumsum(values[..., 1:] + values[..., :-1], axis=-1) * STEP_S / 2

    def after(first, values):
        return np.insert(values, 0, first, axis=-1)

    def huber(excess, weight, knee):
        return weight * np.where(excess < knee, excess.clip(0) ** 2, knee * (2 * excess - knee))

    a = accelerations
    v, jerk = speed + integral(after(0, a)), np.diff(after(0, a)) / STEP_S
    s, eagerness = integral(after(speed, v)), solver._EAGERNESS * np.exp(-TIMES_S[1:] / solver._FADING_S)
    walls = (a - a.clip(-PEDALS.braking, PEDALS.acceleration)) ** 2 + v.clip(max=0) ** 2
    walls += STEP_S * (np.abs(jerk) - PEDALS.jerk).clip(0) ** 2
    total = a**2 + solver._JERK_WEIGHT * jerk**2 - eagerness * v + solver._WALL_WEIGHT * walls
    total += huber(v - 12 + eagerness / (2 * solver._LIMIT_WEIGHT), solver._LIMIT_WEIGHT, solver._LIMIT_KNEE_MPS)
    for (of_s, of_v, of_square, weight, knee), bound in zip(terms, bounds[:, 1:], strict=True):
        if bound.min() < np.inf:
            total += huber((of_s * s + of_v * v + of_square * v.clip(0) ** 2 - bound).clip(0), weight, knee)
    return total.sum(axis=-1)


@pytest.mark.parametrize("seed", range(8))
def test_it_finds_the_least_cost_that_scipy_finds(seed):
    random, bounds = np.random.default_rng(seed), rows.unbounded()
    speed, knot = random.uniform(2, 11), random.integers(12, 25)
    reach_m = speed * TIMES_S[knot]
    if seed % 4 == 0:
        bounds[rows.BEHIND, :knot] = 0.75 * reach_m
    elif seed % 4 == 1:
        bounds[rows.AHEAD, knot:] = -1.1 * reach_m
    elif seed % 4 == 2:
        bounds[rows.HEADWAY] = 4 * speed + 0.5 * speed * TIMES_S
    else:
        bounds[rows.STOPPABLE] = 5 + speed**2 / 2.5
    problem = speed, bounds, terms_at(speed)

    def with_slope(accelerations):
        nudges = 1e-6 * np.eye(KNOTS - 1)
        slope = (cost(accelerations + nudges, *problem) - cost(accelerations - nudges, *problem)) / 2e-6
        return cost(accelerations, *problem), slope

    best = minimize(with_slope, np.zeros(KNOTS - 1), jac=True, method="BFGS", options={"gtol": 1e-3})
    found = solved(speed, bounds)[ACCELERATION, 1:]
    assert cost(found, *problem) == pytest.approx(best.fun, abs=0.05)
    np.testing.assert_allclose(found, best.x, atol=0.1)


def test_it_passes_between_two_bounds_from_any_seed():
    bounds = rows.unbounded()
    bounds[rows.BEHIND, :16], bounds[rows.AHEAD, 28:] = 20, -38
    profiles = [solved(8.0, bounds, seed_mps2=seed_mps2) for seed_mps2 in (-2, 0, 1.5)]
    assert profiles[0][DISTANCE, 15] < 20.2
    assert profiles[0][DISTANCE, 28] > 37.5
    np.testing.assert_allclose(profiles[1:], profiles[:1] * 2, atol=0.1)


def test_whatever_is_asked_the_pedals_keep_their_limits_and_never_reverse():
    random = np.random.default_rng(0)
    for _ in range(100):
        aim = random.normal(random.normal(0, 3), 5, (3, KNOTS))
        profile = press(PEDALS, random.choice([0, 0.3, 8, 41.9]), random.uniform(-2, 1), aim, bool(random.integers(2)))
        assert -PEDALS.braking <= profile[ACCELERATION].min() <= profile[ACCELERATION].max() <= PEDALS.acceleration
        assert np.abs(np.diff(profile[ACCELERATION])).max() <= PEDALS.jerk * STEP_S + 1e-9
        assert 0 <= profile[SPEED].min() <= profile[SPEED].max() <= PEDALS.top_speed + 0.05
