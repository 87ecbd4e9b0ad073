"""A Kalman filter for one road user's position and velocity, which also takes measurements from its past."""

import numpy as np

from lanestack_core.arrays import Array

POSITION, VELOCITY = slice(0, 2), slice(2, 4)


class Motion:
    """`mean` and `covariance` hold at `time_s`. `agility` is the (2, 2) variance that the velocity gains a second."""

    def __init__(self, time_s: float, mean: Array, covariance: Array, agility: Array) -> None:
        self.time_s, self.mean, self.covariance, self.agility = time_s, mean, covariance, agility

    def position_at(self, time_s: float) -> tuple[Array, Array]:
        """The mean and its covariance, earlier or later."""
        carry, noise = self._passing(time_s - self.time_s)
        return carry[POSITION] @ self.mean, (carry @ self.covariance @ carry.T + noise)[POSITION, POSITION]

    def correct(self, time_s: float, measured: Array, covariance: Array) -> None:
        """With a position, or a position and a velocity. One from the past is compared with the state carried back."""
        carry, noise = self._passing(time_s - self.time_s)
        size = len(measured)
        if time_s >= self.time_s:
            self.time_s, self.mean = time_s, carry @ self.mean
            self.covariance, observe = carry @ self.covariance @ carry.T + noise, np.eye(size, 4)
        else:
            observe, covariance = carry[:size], covariance + noise[:size, :size]
        shared = observe @ self.covariance
        gain = np.linalg.solve(shared @ observe.T + covariance, shared).T
        self.mean = self.mean + gain @ (measured - observe @ self.mean)
        self.covariance = self.covariance - gain @ shared
        self.covariance = (self.covariance + self.covariance.T) / 2

    def _passing(self, seconds: float) -> tuple[Array, Array]:
        carry, noise, span = np.eye(4), np.empty((4, 4)), abs(seconds)
        carry[0, 2] = carry[1, 3] = seconds
        noise[POSITION, POSITION], noise[VELOCITY, VELOCITY] = self.agility * span**3 / 3, self.agility * span
        noise[POSITION, VELOCITY] = noise[VELOCITY, POSITION] = self.agility * seconds * span / 2
        return carry, noise
