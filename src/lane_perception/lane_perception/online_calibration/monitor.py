"""What one camera's samples amount to: a correction of its mount, and whether it has been knocked."""

import math
from dataclasses import replace

import numpy as np

from lane_perception.online_calibration.evidence import Evidence
from lane_perception.online_calibration.sample import ANGLES, Sample, correction
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.pose import Pose

_UPDATE_S = 0.5
_RECENT_S, _AFTER_A_KNOCK_S = 4.0, 1.5
# A mount that is off by less is left exactly as given. Load and the road's crown account for that much.
_ENGAGE_RAD, _RELEASE_RAD = np.radians([2.5, 0.6, 0.6]), np.radians([1.25, 0.3, 0.3])
_NOTABLE_RAD = np.radians([4.0, 1.2, 1.2])
_SIGNIFICANT = 3.5  # standard deviations
_STEP_RAD = math.radians(0.02)


class MountMonitor:
    """`applied` is the (3,) roll, pitch and yaw that `corrected` puts right, and `knocks` counts sudden turns."""

    def __init__(self, memory_s: float) -> None:
        self.evidence, self.applied, self.knocks = Evidence(), np.zeros(3), 0
        self._memory_s, self._due_s = memory_s, 0.0
        self._engaged = np.zeros(3, bool)
        self._before_knock: Array | None = None
        self.miscalibrated = False
        self._corrected: tuple[Camera, Camera] | None = None

    @property
    def knocked(self) -> bool:
        """Until it is turned back to where it was."""
        return self._before_knock is not None

    def add(self, time_s: float, sample: Sample) -> None:
        self.evidence.add(time_s, sample)
        if time_s >= self._due_s:
            self._due_s = time_s + _UPDATE_S
            self.evidence.forget_before(time_s - self._memory_s)
            self._look_for_a_knock(time_s)
            self._update()

    def corrected(self, given: Camera) -> Camera:
        """`given` itself while nothing is applied, and otherwise the same object for as long as nothing changes."""
        if not self.applied.any():
            return given
        if not self._corrected or self._corrected[0] is not given:
            mount = given.base_from_camera
            turned = Pose(correction(self.applied) @ mount.rotation, mount.translation)
            self._corrected = given, replace(given, base_from_camera=turned)
        return self._corrected[1]

    def _look_for_a_knock(self, time_s: float) -> None:
        before = self.evidence.estimate(to_s=time_s - _RECENT_S, biased=False)
        recent = self.evidence.estimate(from_s=time_s - _RECENT_S, biased=False)
        change, sigmas = np.abs(recent.values - before.values)[ANGLES], np.hypot(recent.sigmas, before.sigmas)[ANGLES]
        if (change > np.maximum(_NOTABLE_RAD, _SIGNIFICANT * sigmas)).any():
            self.knocks += 1
            self.evidence.forget_before(time_s - _AFTER_A_KNOCK_S)
            if self._before_knock is None:
                self._before_knock = before.values[ANGLES]

    def _update(self) -> None:
        error, sigmas = (each[ANGLES] for each in self.evidence.estimate())
        size, known = np.abs(error), sigmas < _ENGAGE_RAD
        self._engaged |= size > np.maximum(_ENGAGE_RAD, _SIGNIFICANT * sigmas)
        self._engaged &= ~(known & (size < _RELEASE_RAD))
        applied = np.where(known, np.round(error / _STEP_RAD) * _STEP_RAD, self.applied) * self._engaged
        if (applied != self.applied).any():
            self.applied, self._corrected = applied, None
        self.miscalibrated = bool((np.abs(applied) > _NOTABLE_RAD * (0.75 if self.miscalibrated else 1)).any())
        if self._before_knock is not None:
            back = known & (np.abs(error - self._before_knock) < _RELEASE_RAD)
            if (back | np.array([not known[0], False, False])).all():  # roll is often unknown
                self._before_knock = None
