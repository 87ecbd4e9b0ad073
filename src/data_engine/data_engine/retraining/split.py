"""Training and test frames by place: no ground that a test frame shows is in view in a training frame."""

import math
from enum import IntEnum

import numpy as np
from scipy.spatial import KDTree

from lanestack_core.arrays import Array

SIGHT_M = 60.0  # a frame is taken to show the disc that reaches from the car to this far ahead
_PLACE_RADIUS_M = 120.0
_TEST_SHARE, _LEAST_TRAINING_SHARE = 0.2, 1 / 3
_MAPS_APART_M = 1e4


class Use(IntEnum):
    TRAIN = 0
    TEST = 1
    NEITHER = 2


def view_centre(x: float, y: float, yaw: float) -> tuple[float, float]:
    return x + SIGHT_M / 2 * math.cos(yaw), y + SIGHT_M / 2 * math.sin(yaw)


def as_points(map_names: list[str], centres: Array) -> Array:
    """(N, 3) points from (N, 2) centres of view. The third axis sets different maps far apart."""
    layers = np.unique(np.array(map_names, str), return_inverse=True)[1]
    return np.column_stack([np.reshape(centres, (-1, 2)), layers * _MAPS_APART_M])


def split(points: Array, earlier: Array, earlier_uses: Array, seed: int) -> Array:
    """The `Use` of each new point. Ground keeps the use that `earlier` points gave it.

    Of the remaining ground, whole places become tests, in a random order, until a fifth of the points are. Frames that
    see into a test's view are used for neither.
    """
    trained, tested = earlier[earlier_uses == Use.TRAIN], earlier[earlier_uses == Use.TEST]
    untrained = ~_within(points, trained, SIGHT_M)
    is_test = untrained & _within(points, tested, SIGHT_M)

    def training(tests: Array) -> Array:
        return ~_within(points, np.vstack([tested, points[tests]]), SIGHT_M)

    tried = ~untrained
    for index in np.random.default_rng(seed).permutation(len(points)):
        if is_test.mean() >= _TEST_SHARE:
            break
        if not tried[index]:
            distances_m = np.linalg.norm(points - points[index], axis=1)
            tried |= distances_m < _PLACE_RADIUS_M / 10
            grown = is_test | (untrained & (distances_m < _PLACE_RADIUS_M))
            is_test = grown if training(grown).mean() >= _LEAST_TRAINING_SHARE else is_test
    return np.select([is_test, training(is_test)], [Use.TEST, Use.TRAIN], Use.NEITHER)


def _within(points: Array, others: Array, distance_m: float) -> Array:
    if not len(others):
        return np.zeros(len(points), bool)
    return np.asarray(KDTree(others).query(points)[0] < distance_m)
