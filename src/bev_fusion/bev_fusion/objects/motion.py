"""Kalman filters for road users' positions and velocities, which also take measurements from their past.

Many are stepped together, since NumPy takes as long over one small matrix as over dozens.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lanestack_core.arrays import Array

POSITION, VELOCITY = slice(0, 2), slice(2, 4)
_STAYS, _MOVES = np.eye(4), np.eye(4, k=2)


@dataclass(eq=False)
class Motion:
    """`mean` and `covariance` hold at `time_s`. `agility` is the (2, 2) variance that the velocity gains a second."""

    time_s: float
    mean: Array
    covariance: Array
    agility: Array


def positions_at(motions: Sequence[Motion], time_s: float) -> tuple[Array, Array]:
    """The (N, 2) means and their covariances, earlier or later."""
    means, covariances, _, _ = _carried(motions, time_s)
    return means[:, POSITION], covariances[:, POSITION, POSITION]


def correct(motions: Sequence[Motion], time_s: float, measured: Array, noises: Array) -> None:
    """Each with a position, or a position and a velocity. One from the past is compared with the state carried back."""
    size, (expected, spreads, carries, covariances) = measured.shape[1], _carried(motions, time_s)
    is_late, means = np.array([time_s < each.time_s for each in motions]), expected.copy()
    shared, after = spreads[:, :size].copy(), spreads.copy()
    for row in np.flatnonzero(is_late).tolist():
        means[row], after[row] = motions[row].mean, covariances[row]
        shared[row] = carries[row, :size] @ covariances[row]
    gains = np.linalg.solve(spreads[:, :size, :size] + noises, shared).swapaxes(1, 2)
    means += (gains @ (measured - expected[:, :size])[..., None])[..., 0]
    after -= gains @ shared
    for motion, mean, covariance in zip(motions, means, (after + after.swapaxes(1, 2)) / 2, strict=True):
        motion.time_s, motion.mean, motion.covariance = max(motion.time_s, time_s), mean, covariance


def _carried(motions: Sequence[Motion], time_s: float) -> tuple[Array, Array, Array, Array]:
    """The means and covariances at that time, what carries a state there, and the covariances as they are."""
    seconds = time_s - np.array([each.time_s for each in motions])[:, None, None]
    means, covariances = np.array([each.mean for each in motions]), np.array([each.covariance for each in motions])
    carries, gained = _STAYS + seconds * _MOVES, np.array([each.agility for each in motions]) * np.abs(seconds)
    spreads = carries @ covariances @ carries.swapaxes(1, 2)
    spreads[:, POSITION, POSITION] += gained * (seconds**2 / 3)
    spreads[:, POSITION, VELOCITY] += gained * (seconds / 2)
    spreads[:, VELOCITY, POSITION] += gained * (seconds / 2)
    spreads[:, VELOCITY, VELOCITY] += gained
    return (carries @ means[..., None])[..., 0], spreads, carries, covariances
