"""GTSAM, which is an extra, in lanestack's terms."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from data_engine.odometry.pose_track import PoseTrack
from lanestack_core.arrays import Array
from lanestack_core.errors import InputError
from lanestack_core.pose import Pose

try:
    import gtsam
except ImportError as error:
    raise InputError("gtsam", "is not installed, and odometry and maps need it: pip install '.[engine]'") from error

__all__ = ["gtsam", "optimised", "pose3", "read_track", "sigmas"]


def pose3(pose: Pose) -> Any:
    return gtsam.Pose3(gtsam.Rot3(pose.rotation), pose.translation)


def read_track(values: Any, keys: Sequence[int], stamps_ns: Array) -> PoseTrack:
    matrices = [values.atPose3(key).matrix() for key in keys]
    return PoseTrack.of(stamps_ns, [Pose(matrix[:3, :3], matrix[:3, 3]) for matrix in matrices])


def sigmas(values: Sequence[float] | Array, outlier: float = 0.0) -> Any:
    """A noise model. A pose's six are for its roll, pitch and yaw, and then its x, y and z.

    With `outlier`, an error of so many sigmas counts half, by Cauchy's loss.
    """
    noise = gtsam.noiseModel.Diagonal.Sigmas(np.asarray(values, float))
    return (
        gtsam.noiseModel.Robust.Create(gtsam.noiseModel.mEstimator.Cauchy.Create(outlier), noise) if outlier else noise
    )


def optimised(graph: Any, values: Any, iterations: int) -> Any:
    settings = gtsam.LevenbergMarquardtParams()
    settings.setMaxIterations(iterations)
    settings.setRelativeErrorTol(5e-3)
    return gtsam.LevenbergMarquardtOptimizer(graph, values, settings).optimize()
