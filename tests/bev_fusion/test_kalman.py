"""The compiled filter, against the same in matrices."""

import numpy as np
import pytest

from bev_fusion.objects.motion import Motion, correct, positions_at


@pytest.mark.parametrize("size", [2, 4])
@pytest.mark.parametrize("seconds", [-1.3, -0.1, 0.0, 0.1, 2.0])
def test_a_measurement_of_any_age_gives_the_conditional_gaussian(seconds, size):
    dice = np.random.default_rng([size, round(abs(seconds) * 10)])
    covariance, agility, noise = (root @ root.T for root in (dice.normal(size=(n, n)) for n in (4, 2, size)))
    mean, measured = dice.normal(size=4), dice.normal(size=size)
    motion, carry = Motion(5.0, mean, covariance, agility), np.eye(4) + seconds * np.eye(4, k=2)
    gained = np.kron([[seconds**2 / 3, seconds / 2], [seconds / 2, 1]], agility * abs(seconds))
    expected, spread = carry @ mean, carry @ covariance @ carry.T + gained

    (position,), (error,) = positions_at([motion], 5 + seconds)
    correct([motion], 5 + seconds, measured[None], noise[None])

    np.testing.assert_allclose([position, *error], [expected[:2], *spread[:2, :2]])
    start, before, shared = (mean, covariance, carry @ covariance) if seconds < 0 else (expected, spread, spread)
    gain = shared[:size].T @ np.linalg.inv(spread[:size, :size] + noise)
    np.testing.assert_allclose(motion.mean, start + gain @ (measured - expected[:size]))
    np.testing.assert_allclose(motion.covariance, before - gain @ shared[:size], atol=1e-9)
    assert motion.time_s == 5 + max(seconds, 0)
