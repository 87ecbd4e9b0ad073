"""Kalman filters for road users' positions and velocities, which also take measurements from their past."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.compiled import Stack, Table, Vector, inner, kernel

POSITION, VELOCITY = slice(0, 2), slice(2, 4)


@dataclass(eq=False)
class Motion:
    """`mean` and `covariance` hold at `time_s`. `agility` is the (2, 2) variance that the velocity gains a second."""

    time_s: float
    mean: Array
    covariance: Array
    agility: Array


def positions_at(motions: Sequence[Motion], time_s: float) -> tuple[Array, Array]:
    """The (N, 2) means and their covariances, earlier or later."""
    times_s, means, covariances, agilities = _gathered(motions)
    _carry(time_s - times_s, means, covariances, agilities)
    return means[:, POSITION], covariances[:, POSITION, POSITION]


def correct(motions: Sequence[Motion], time_s: float, measured: Array, noises: Array) -> None:
    """Each with a position, or a position and a velocity. One from the past is compared with the state carried back."""
    times_s, means, covariances, agilities = _gathered(motions)
    _correct(time_s - times_s, means, covariances, agilities, np.asarray(measured, float), np.asarray(noises, float))
    for motion, mean, covariance in zip(motions, means, covariances, strict=True):
        motion.time_s, motion.mean, motion.covariance = max(motion.time_s, time_s), mean, covariance


def _gathered(motions: Sequence[Motion]) -> list[Array]:
    fields = zip(*[(each.time_s, each.mean, each.covariance, each.agility) for each in motions], strict=True)
    return [np.array(each, float) for each in fields]


@kernel
def _carry(seconds: Vector, means: Table, covariances: Stack, agilities: Stack) -> None:
    for index, elapsed_s in enumerate(seconds):
        mean, covariance = means[index], covariances[index]
        _move_rows(covariance, elapsed_s)
        for axis in range(2):
            mean[axis] += elapsed_s * mean[axis + 2]
            for row in range(4):
                covariance[row, axis] += elapsed_s * covariance[row, axis + 2]
        for row in range(2):
            for column in range(2):
                gained = agilities[index, row, column] * abs(elapsed_s)
                covariance[row, column] += gained * elapsed_s**2 / 3
                covariance[row, column + 2] += gained * elapsed_s / 2
                covariance[row + 2, column] += gained * elapsed_s / 2
                covariance[row + 2, column + 2] += gained


@inner
def _move_rows(covariance: Table, elapsed_s: float) -> None:
    for axis in range(2):
        for column in range(4):
            covariance[axis, column] += elapsed_s * covariance[axis + 2, column]


@kernel
def _correct(
    seconds: Vector, means: Table, covariances: Stack, agilities: Stack, measured: Table, noises: Stack
) -> None:
    """Gaussian elimination makes the measured numbers independent, so that they can be taken one by one."""
    size, expected, spreads = measured.shape[1], means.copy(), covariances.copy()
    _carry(seconds, expected, spreads, agilities)
    _carry(np.maximum(seconds, 0), means, covariances, agilities)
    for index, elapsed_s in enumerate(seconds):
        mean, covariance, spread = means[index], covariances[index], spreads[index]
        shared, surprise = covariance.copy(), measured[index].copy()
        _move_rows(shared, min(elapsed_s, 0.0))
        for row in range(size):
            surprise[row] -= expected[index, row]
            for column in range(size):
                spread[row, column] += noises[index, row, column]
        for taken in range(size):
            for row in range(4):
                mean[row] += shared[taken, row] * surprise[taken] / spread[taken, taken]
                for column in range(row + 1):
                    covariance[row, column] -= shared[taken, row] * shared[taken, column] / spread[taken, taken]
                    covariance[column, row] = covariance[row, column]
            for row in range(taken + 1, size):
                share = spread[row, taken] / spread[taken, taken]
                surprise[row] -= share * surprise[taken]
                for column in range(4):
                    spread[row, column] -= share * spread[taken, column]
                    shared[row, column] -= share * shared[taken, column]
