"""What GTSAM lacks for a car: wheels of uncertain size, a road under them, and a speed that cannot jump."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from data_engine.odometry.solver import gtsam, sigmas
from lanestack_core.arrays import Array

_ROUGHNESS_M, _RIDE_M = 0.01, 0.015  # of a point from the road's plane, and of the body on its springs
_LEAN_RAD = 0.1  # far more than a body leans, since it does so all through a bend
_ACCELERATION_MPS2 = 2.0
Jacobians = list[Array] | None


def wheel_factor(earlier: int, later: int, scale: int, travel: Array) -> Any:
    """The car moves by the wheels' (3,) `travel` times one plus the `scale`, and slips a little."""

    def error(_: Any, values: Any, jacobians: Jacobians) -> Array:
        moved, by_earlier, by_later = _moved(values, earlier, later)
        if jacobians is not None:
            jacobians[0], jacobians[1], jacobians[2] = by_earlier, by_later, -travel[:, None]
        return np.asarray(moved - (1 + values.atVector(scale)[0]) * travel)

    noise = sigmas(0.003 + abs(travel[0]) * np.array([0.003, 0.015, 0.015]), outlier=2)
    return gtsam.CustomFactor(noise, [earlier, later, scale], error)


def rolling_factor(earlier: int, later: int, travel: Array) -> Any:
    """Without wheels, a car still goes where it points. The (3,) guess of its `travel` only keeps the graph whole."""

    def error(_: Any, values: Any, jacobians: Jacobians) -> Array:
        moved, by_earlier, by_later = _moved(values, earlier, later)
        if jacobians is not None:
            jacobians[0], jacobians[1] = by_earlier, by_later
        return np.asarray(moved - (travel[0], 0, 0))

    return gtsam.CustomFactor(sigmas(0.02 + abs(travel[0]) * np.array([0.5, 0.1, 0.1])), [earlier, later], error)


def steady_speed_factor(poses: Sequence[int], spans_s: Array) -> Any:
    """For three poses and the two spans between them."""

    def error(_: Any, values: Any, jacobians: Jacobians) -> Array:
        before, after = (
            [part[:1] / spans_s[index] for part in _moved(values, poses[index], poses[index + 1])] for index in (0, 1)
        )
        if jacobians is not None:
            jacobians[0], jacobians[1], jacobians[2] = -before[1], after[1] - before[2], after[2]
        return np.asarray(after[0] - before[0])

    return gtsam.CustomFactor(sigmas([0.02 + _ACCELERATION_MPS2 * spans_s.mean()], outlier=2), list(poses), error)


def road_factor(pose: int, height: int, points: Sequence[int], places: Array) -> Any:
    """Points at (N, 2) `places` from the camera's foot lie in the wheels' plane, `height` below where it is said."""

    def error(_: Any, values: Any, jacobians: Jacobians) -> Array:
        base = values.atPose3(pose)
        turn = base.rotation().matrix()
        local = (np.array([values.atPoint3(key) for key in points]) - base.translation()) @ turn
        if jacobians is not None:
            jacobians[0] = np.column_stack([-local[:, 1], local[:, 0], np.tile([0, 0, 0, -1.0], (len(points), 1))])
            jacobians[1] = np.ones((len(points), 1))
            for index, row in enumerate(np.eye(len(points))):
                jacobians[2 + index] = np.outer(row, turn[:, 2])
        return np.asarray(local[:, 2] + values.atVector(height)[0])

    covariance = (
        np.diag((_ROUGHNESS_M * (1 + np.hypot(*places.T))) ** 2) + _RIDE_M**2 + _LEAN_RAD**2 * places @ places.T
    )
    return gtsam.CustomFactor(gtsam.noiseModel.Gaussian.Covariance(covariance), [pose, height, *points], error)


def _moved(values: Any, earlier: int, later: int) -> tuple[Array, Array, Array]:
    """The later position in the earlier frame, and its (3, 6) derivatives by either pose."""
    step = values.atPose3(earlier).between(values.atPose3(later))
    x, y, z = moved = step.translation()
    by_earlier = np.array([[0, -z, y, -1, 0, 0], [z, 0, -x, 0, -1, 0], [-y, x, 0, 0, 0, -1]])
    return moved, by_earlier, np.hstack([np.zeros((3, 3)), step.rotation().matrix()])
