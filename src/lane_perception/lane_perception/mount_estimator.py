"""The pitch, yaw and height of an uncalibrated camera, from the lanes that it sees."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lane_perception.horizon import convergence
from lanestack_core.camera import Camera, mount
from lanestack_core.lanes import Lane

TYPICAL_LANE_WIDTH_M = 3.6
_HEIGHT_RANGE_M = (1.1, 2.6)
_MAX_ANGLE_RAD = math.radians(35)
_REMEMBERED_FRAMES = 300
_YAW_PRIOR_FRAMES = 10  # one frame cannot tell a turned camera from a car that is changing lanes


class MountEstimator:
    """Medians over recent frames, so that bumps, bends and wrong lanes do not move the estimate."""

    def __init__(self) -> None:
        self._samples = np.empty((0, 3))

    @property
    def has_estimate(self) -> bool:
        return len(self._samples) > 0

    def observe(self, camera: Camera, lanes: Sequence[Lane]) -> None:
        found = convergence([camera.lens.unproject(lane.points)[:, :2] for lane in lanes])
        if found is None:
            return
        pitch = -math.atan(found.row)
        yaw = math.atan(found.column * math.cos(pitch))
        if max(abs(pitch), abs(yaw)) < _MAX_ANGLE_RAD:
            height = TYPICAL_LANE_WIDTH_M * math.cos(pitch) / found.spread
            self._samples = np.vstack([self._samples[1 - _REMEMBERED_FRAMES :], (pitch, yaw, height)])

    def forget(self) -> None:
        """All but the latest frames, since the camera has been turned."""
        self._samples = self._samples[-_YAW_PRIOR_FRAMES:]

    def apply(self, camera: Camera) -> Camera:
        if not self.has_estimate:
            return camera
        pitch, yaw, height = np.median(self._samples, axis=0)
        yaw *= min(1, len(self._samples) / _YAW_PRIOR_FRAMES)
        x, y, _ = camera.base_from_camera.translation
        return replace(camera, base_from_camera=mount(x, y, np.clip(height, *_HEIGHT_RANGE_M), 0, pitch, yaw))
