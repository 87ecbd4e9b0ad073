"""Many samples of a mount's error as one estimate."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from lane_perception.online_calibration.sample import Cue, Sample
from lanestack_core.arrays import Array

# For roll, pitch, yaw and height: samples within these seconds share their error.
_ALIKE_S: dict[Cue, tuple[float, ...]] = {
    "lanes": (1, 1, 1, 1),
    "motion": (4, 0.5, 0.5, 1),
    "unaided lanes": (1, 1, 4, 1),
    "unaided motion": (1, 1, 3, 1),
}
# What no amount of driving averages away, in radians and metres.
_BIAS: dict[Cue, Array] = {
    "lanes": np.append(np.radians([0, 0.12, 0.12]), 0.15),
    "motion": np.append(np.radians([0.7, 0.06, 0.06]), 0.02),
    "unaided lanes": np.append(np.radians([0, 0.12, 0.2]), 0.15),
    "unaided motion": np.append(np.radians([0, 0.2, 0.4]), 0),
}
_MIN_SAMPLES = 6
_VALUES, _SIGMAS, _TIME, _CUE = slice(0, 4), slice(4, 8), 8, 9


class Estimate(NamedTuple):
    """As in a `Sample`."""

    values: Array
    sigmas: Array


class Evidence:
    """Times are seconds of driving, so that waiting at a light forgets nothing."""

    def __init__(self) -> None:
        self._rows = np.empty((0, _CUE + 1))

    def add(self, time_s: float, sample: Sample) -> None:
        self._rows = np.vstack([self._rows, [*sample.values, *sample.sigmas, time_s, list(_BIAS).index(sample.cue)]])

    def forget_before(self, time_s: float) -> None:
        self._rows = self._rows[self._rows[:, _TIME] >= time_s]

    def estimate(
        self, from_s: float = 0, to_s: float = math.inf, cues: Collection[Cue] = tuple(_BIAS), biased: bool = True
    ) -> Estimate:
        """Each cue counts by its certainty. A bias cancels between two times, so can be left out to compare them."""
        rows = self._rows[(self._rows[:, _TIME] >= from_s) & (self._rows[:, _TIME] < to_s)]
        total, weights = np.zeros(4), np.zeros(4)
        for index, cue in enumerate(_BIAS):
            own = rows[rows[:, _CUE] == index] if cue in cues else rows[:0]
            for axis, (values, sigmas) in enumerate(zip(own[:, _VALUES].T, own[:, _SIGMAS].T, strict=True)):
                if (known := np.isfinite(sigmas + values)).sum() >= _MIN_SAMPLES:
                    spanned = np.ptp(own[known, _TIME]) / _ALIKE_S[cue][axis]
                    mean, sigma = _robust_mean(values[known], sigmas[known], min(known.sum(), max(spanned, 0.5)))
                    weight = 1 / (sigma**2 + biased * _BIAS[cue][axis] ** 2)
                    total[axis], weights[axis] = total[axis] + weight * mean, weights[axis] + weight
        with np.errstate(divide="ignore"):
            return Estimate(total / np.maximum(weights, 1e-12), weights**-0.5)


def _robust_mean(values: Array, sigmas: Array, independent: float) -> tuple[float, float]:
    """With its deviation, which follows the samples' scatter where that is wider than they claim."""
    mean = float(np.median(values))
    sigmas = np.maximum(sigmas, 1.48 * np.median(np.abs(values - mean)))
    for _ in range(3):
        weights = 1 / (sigmas**2 + (values - mean) ** 2 / 4)
        mean = float(weights @ values / weights.sum())
    return mean, float(weights.mean() * independent) ** -0.5
