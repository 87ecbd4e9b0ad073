"""The state that a plan starts from, and the steps in which it advances."""

from dataclasses import dataclass

import numpy as np

STEP_S = 0.2
KNOTS = 31  # the start, and 6 s
TIMES_S = np.arange(KNOTS) * STEP_S


@dataclass(frozen=True)
class Motion:
    """The car's state in its own frame, in SI units."""

    speed: float
    acceleration: float
    curvature: float


def within(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value
