"""Odometry as it comes in, and as a car can have driven it."""

import math
from dataclasses import replace

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.health.notices import Notices
from lanestack_core.health.stamp_order import Order, StampOrder
from lanestack_core.odometry import Odometry
from lanestack_core.odometry_buffer import driven_on, is_finite
from lanestack_core.pose import Pose

NOT_FINITE, JUMPED = "odometry is not finite", "odometry has jumped"
_FROZEN, _LATE = "odometry repeats itself", "odometry comes out of order"
_MOVING_MPS = 0.5
_LONGEST_STEP_S = 1.0  # across a longer gap, the car may have done anything
_POSE_LAG_S = 0.15  # some sources renew the pose less often than the speed
# Forward, left and turn: how far a step may miss its forecast, at once and for each second of the step.
_MISS, _MISS_PER_S = np.array([0.5, 0.25, 0.015]), np.array([3.0, 2.0, 0.3])
# The same for a change of the speed and the yaw rate.
_SURGE, _SURGE_PER_S = np.array([5.0, 1.0]), np.array([20.0, 5.0])


class OdometryGuard:
    """A jump is taken out, so from then on poses differ from the source's by a fixed transform.

    `order` is that of the last sample's stamp.
    """

    def __init__(self) -> None:
        self.notices = Notices()
        self.order: Order = "first"
        self._stamps = StampOrder()
        self._raw: Odometry
        self._last: Odometry
        self._smooth_from_raw: Pose | None = None
        self._pace: Array | None = None
        self._twist_ns = 0

    def admit(self, raw: Odometry) -> Odometry | None:
        """None for a sample that is no news: not finite, late, or a repeat."""
        if not is_finite(raw):
            self.notices.add(NOT_FINITE, raw.stamp_ns)
            return None
        self.order = self._stamps.add(raw.stamp_ns)
        if self.order == "first":
            self._smooth_from_raw, self._pace, self._twist_ns = None, None, raw.stamp_ns
            self._raw = self._last = raw
            return raw
        if self.order == "late":
            self.notices.add(_LATE, raw.stamp_ns)
        if self.order != "next":
            return None
        moved = self._raw.odom_from_base.inverse() @ raw.odom_from_base
        step = np.array([*moved.translation[:2], moved.yaw])
        if self._is_frozen(raw, step):
            self.notices.add(_FROZEN, raw.stamp_ns)
            return None
        self._last, self._raw = self._with_smooth_pose(self._with_smooth_twist(raw), step), raw
        return self._last

    def _is_frozen(self, raw: Odometry, step: Array) -> bool:
        """A pose that has never moved is one that the source does not fill in."""
        has_moved = self._pace is not None and np.abs(self._pace).max() > 1e-6
        same = np.abs([*step, *(_twist(raw) - _twist(self._raw))]).max() < 1e-6
        return bool(has_moved and same and abs(raw.speed_mps) > _MOVING_MPS)

    def _with_smooth_twist(self, raw: Odometry) -> Odometry:
        held_s = (raw.stamp_ns - self._twist_ns) * 1e-9
        if (np.abs(_twist(raw) - _twist(self._last)) <= _SURGE + _SURGE_PER_S * held_s).all():
            self._twist_ns = raw.stamp_ns
            return raw
        self.notices.add(JUMPED, raw.stamp_ns)
        return replace(raw, speed_mps=self._last.speed_mps, yaw_rate_radps=self._last.yaw_rate_radps)

    def _with_smooth_pose(self, sample: Odometry, step: Array) -> Odometry:
        """A jump fits neither the speeds nor the step before it."""
        last, elapsed_s = self._last, (sample.stamp_ns - self._last.stamp_ns) * 1e-9
        pace, self._pace = self._pace, step / elapsed_s
        if pace is not None and elapsed_s <= _LONGEST_STEP_S:
            by_twist = np.array(
                [last.speed_mps, last.speed_mps * last.yaw_rate_radps * elapsed_s / 2, last.yaw_rate_radps]
            )
            allowed = _MISS + _MISS_PER_S * elapsed_s + _POSE_LAG_S * np.abs(by_twist)
            if all((np.abs(step - forecast * elapsed_s) > allowed).any() for forecast in (by_twist, pace)):
                self.notices.add(JUMPED, sample.stamp_ns)
                reckoned = driven_on(last, sample.stamp_ns).odom_from_base
                self._smooth_from_raw = reckoned @ sample.odom_from_base.inverse()
        if self._smooth_from_raw:
            return replace(sample, odom_from_base=self._smooth_from_raw @ sample.odom_from_base)
        return sample


def unreadable_odometry(stamp_ns: int) -> Odometry:
    """Stands for a message without a usable pose, so that it is reported."""
    return Odometry(stamp_ns, Pose(), math.nan)


def _twist(odometry: Odometry) -> Array:
    return np.array([odometry.speed_mps, odometry.yaw_rate_radps])
