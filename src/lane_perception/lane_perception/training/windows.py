"""Windows on a picture that resemble the virtual camera's view, with the variety that real mounts give."""

import math
import random

import cv2
import numpy as np

from lane_perception.layout import HORIZON_ROW, INPUT_HEIGHT, INPUT_WIDTH
from lanestack_core.arrays import Array


def random_horizon_row(dice: random.Random, calibrated: bool = False) -> float:
    """Mostly near its place; sometimes far off, as in the first look through an uncalibrated camera."""
    return dice.uniform(-45, 150) if dice.random() < 0.22 and not calibrated else dice.gauss(HORIZON_ROW, 7)


def window(left: float, right: float, horizon: float, bottom: float, horizon_row: float = HORIZON_ROW) -> Array:
    """The (2, 3) affine map into the input that puts the picture's `horizon` on `horizon_row`."""
    across, down = INPUT_WIDTH / (right - left), (INPUT_HEIGHT - horizon_row) / (bottom - horizon)
    return np.array([[across, 0, -left * across], [0, down, horizon_row - horizon * down]])


def random_window(dice: random.Random, width: int, height: int, horizon: float, calibrated: bool = False) -> Array:
    span = width * (dice.uniform(0.97, 1.08) if dice.random() < 0.5 else dice.uniform(0.62, 1))
    left = (width - span) * dice.random()
    bottom = horizon + (height - horizon) * (dice.uniform(0.92, 1) if dice.random() < 0.55 else dice.uniform(0.5, 1))
    edges = (left, left + span) if dice.random() < 0.5 else (left + span, left)
    horizon_row = random_horizon_row(dice, calibrated)
    plain = window(*edges, horizon, bottom, horizon_row)

    # Shearing about the horizon is how flat ground looks from a step to the side.
    shear = dice.gauss(0, 0.25) if dice.random() < 0.6 else 0
    roll = math.tan(dice.gauss(0, 0.022))
    skew = np.array([[1, shear, -shear * horizon_row], [roll, 1, -roll * INPUT_WIDTH / 2]])
    return np.asarray(skew @ np.vstack([plain, (0, 0, 1)]))


def cut(picture: Array, affine: Array) -> Array:
    return cv2.warpAffine(picture, affine, (INPUT_WIDTH, INPUT_HEIGHT))


def moved(points: Array, affine: Array) -> Array:
    return np.asarray(points @ affine[:, :2].T + affine[:, 2])
