"""A mount's error from where the lanes meet, for a camera that looks ahead."""

import math
from collections.abc import Sequence

import numpy as np

from lane_perception.horizon import convergence
from lane_perception.mount_estimator import TYPICAL_LANE_WIDTH_M
from lane_perception.online_calibration.sample import YAW, Sample, Travel
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.lanes import Lane

_MIN_AHEAD = math.cos(math.radians(40))
_MAX_ERROR = math.tan(math.radians(15))
_PITCH_SIGMA_RAD = math.radians(0.4)  # hills, and lanes that widen
_YAW_SIGMA_RAD, _UNAIDED_YAW_SIGMA_RAD = math.radians(0.6), math.radians(1.5)
_HEIGHT_SIGMA_M = 0.1
_SPAN_M = 6.0  # over which the car's drift across its lane is measured


class LaneCue:
    """The lanes point along the road, and the car only on average. With odometry, its drift is taken out."""

    def __init__(self) -> None:
        self._start: tuple[float, float] | None = None  # the lane's middle and its width, in metres
        self._distance_m = self._aside_m = 0.0

    def measure(self, lanes: Sequence[Lane], given: Camera, used: Camera, travel: Travel | None) -> Sample | None:
        """Against the `given` mount. `travel` is since the last call, and a lane is taken to be of typical width."""
        sample = None
        if used.base_from_camera.rotation[0, 2] > _MIN_AHEAD:
            sample = self._measure(lanes, given, used, travel)
        if not (sample and travel):
            self._start = None
        return sample

    def _measure(self, lanes: Sequence[Lane], given: Camera, used: Camera, travel: Travel | None) -> Sample | None:
        rays = [used.rays(lane.points) for lane in lanes]
        ahead = [each[each[:, 0] > 0.1] for each in rays]
        found = convergence([-each[:, 1:] / each[:, :1] for each in ahead if len(each) > 1])
        if found is None or not math.hypot(found.row, found.column) < _MAX_ERROR:
            return None
        position = used.base_from_camera.translation
        values = np.array([0, -math.atan(found.row), math.atan(found.column), TYPICAL_LANE_WIDTH_M / found.spread])
        sigmas = np.array([math.inf, _PITCH_SIGMA_RAD, math.inf if travel else _UNAIDED_YAW_SIGMA_RAD, _HEIGHT_SIGMA_M])
        sample = Sample("lanes" if travel else "unaided lanes", values, sigmas).against(given, used)
        if travel:
            self._take_out_drift(sample, found.offset * position[2], found.spread * position[2], travel, position)
        return sample

    def _take_out_drift(self, sample: Sample, middle_m: float, width_m: float, travel: Travel, position: Array) -> None:
        """Yaw is the drift that the lanes' direction promised and that did not happen, over the distance driven."""
        if self._start:
            self._distance_m += travel.distance_m
            self._aside_m += travel.distance_m * (sample.values[YAW] + travel.slip_rad(position))
            if self._distance_m < _SPAN_M:
                return
            if abs(width_m / self._start[1] - 1) < 0.1:
                drift_m = math.remainder(middle_m - self._start[0], width_m)  # it may be the next lane by now
                sample.values[YAW], sample.sigmas[YAW] = (self._aside_m - drift_m) / self._distance_m, _YAW_SIGMA_RAD
        self._start, self._distance_m, self._aside_m = (middle_m, width_m), 0.0, 0.0
