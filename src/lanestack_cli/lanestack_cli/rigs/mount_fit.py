"""A camera's pitch, yaw and height from an ordinary drive, by the evidence that online calibration gathers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from camera_ingest.sources import Capture
from lane_perception.mount_estimator import TYPICAL_LANE_WIDTH_M
from lane_perception.online_calibration import OnlineCalibration
from lane_perception.online_calibration.sample import HEIGHT, PITCH, ROLL, YAW, correction
from lane_perception.online_calibration.watch import CameraWatch
from lane_perception.stage import LaneStage
from lanestack_core.camera import Camera, mount
from lanestack_core.pose import Pose

_MIN_GAP_NS = 90_000_000  # closer frames add nothing
_MAX_SIGMA_RAD = math.radians(1)
_MAX_MOTION_SIGMA_M = 0.05


@dataclass(frozen=True, eq=False)
class MountFit:
    """`given` is the camera that the drive came with. `height_from` is `odometry`, `lane width` or `given`."""

    given: Camera
    base_from_camera: Pose
    pitch_sigma_deg: float
    yaw_sigma_deg: float
    height_from: str
    driven_s: float
    knocked: bool


def fit_mount(captures: Iterable[Capture], stage: LaneStage, seconds: float, lane_width_m: float) -> MountFit:
    """From the first `seconds` in which the car moves. Raises ValueError if they show too little."""
    stage.online = online = OnlineCalibration(memory_s=math.inf)
    watch, last_ns = None, None
    for capture in captures:
        for odometry in capture.odometry:
            stage.add_odometry(odometry)
        if last_ns is None or not 0 <= capture.frame.stamp_ns - last_ns < _MIN_GAP_NS:
            last_ns = capture.frame.stamp_ns
            stage.process(capture.frame, capture.camera)
            stage.calibrate()
            latest = online.watches[capture.camera.name]  # a new one, if the stamps have gone back
            watch = latest if not watch or latest.driven_s >= watch.driven_s else watch
            if watch.driven_s >= seconds:
                break
    assert watch, "a source has frames"
    return _conclude(watch, lane_width_m)


def _conclude(watch: CameraWatch, lane_width_m: float) -> MountFit:
    given, evidence = watch.given, watch.monitor.evidence
    error, sigmas = evidence.estimate()
    if not sigmas[[PITCH, YAW]].max() < _MAX_SIGMA_RAD:
        raise ValueError(
            f"{watch.driven_s:.0f} s of usable driving are too few: it takes some 20 s on a marked road, "
            "and a camera that does not look ahead needs odometry and a rough mount in --rig"
        )
    error[ROLL] = watch.monitor.applied[ROLL]
    rotation = correction(error) @ given.base_from_camera.rotation
    if given.mount_assumed:
        right, down, forward = rotation[0]  # the direction of travel, in the optical frame
        rotation = mount(0, 0, 0, 0, -math.atan2(down, forward), math.asin(right)).rotation

    x, y, height = given.base_from_camera.translation
    by_motion, by_lanes = evidence.estimate(cues=["motion"]), evidence.estimate(cues=["lanes", "unaided lanes"])
    height_from = "given"
    if by_motion.sigmas[HEIGHT] < _MAX_MOTION_SIGMA_M:
        height, height_from = by_motion.values[HEIGHT], "odometry"
    elif math.isfinite(by_lanes.sigmas[HEIGHT]) and (lane_width_m or given.mount_assumed):
        height = by_lanes.values[HEIGHT] * (lane_width_m / TYPICAL_LANE_WIDTH_M or 1)
        height_from = "lane width"
    pitch_sigma, yaw_sigma = np.degrees(sigmas[[PITCH, YAW]]).tolist()
    pose = Pose(rotation, np.array([x, y, height]))
    return MountFit(given, pose, pitch_sigma, yaw_sigma, height_from, watch.driven_s, watch.monitor.knocks > 0)
