"""Where the car is: by odometry while that comes, and by the follower's own commands when it does not."""

import math

from lanestack_core.health.heartbeat import Heartbeat
from lanestack_core.health.odometry_guard import OdometryGuard
from lanestack_core.odometry import Odometry
from lanestack_core.odometry_buffer import OdometryBuffer, driven_on
from lanestack_core.pose import Pose
from planner.control.settings import FollowerSettings


class Reckoning:
    """`now` is the latest state, and `history` has the earlier ones. `heartbeat` is that of the measured samples."""

    def __init__(self, settings: FollowerSettings) -> None:
        self.guard, self.heartbeat = OdometryGuard(), Heartbeat(settings.odometry_timeout_s)
        self.history = OdometryBuffer(settings.odometry_timeout_s)
        self.now: Odometry | None = None
        self._settings = settings
        self._measured_ns = 0
        self._acceleration = 0.0

    def measure(self, sample: Odometry, now_s: float) -> Pose | None:
        """`sample` has passed the guard. After a spell of reckoning, gives the measured frame from the reckoned one."""
        correction = None
        if self.now and self.now.stamp_ns != self._measured_ns:
            correction = sample.odom_from_base @ driven_on(self.now, sample.stamp_ns).odom_from_base.inverse()
            self.history = OdometryBuffer(self._settings.odometry_timeout_s)
        self.heartbeat.beat(now_s)
        self.now, self._measured_ns, self._acceleration = sample, sample.stamp_ns, 0.0
        self.history.add(sample)
        return correction

    def stamp_at(self, now_s: float) -> int:
        heard_s = self.heartbeat.heard_s
        return 0 if heard_s is None else self._measured_ns + round((now_s - heard_s) * 1e9)

    def reckon(self, stamp_ns: int, commanded_mps2: float, yaw_rate_radps: float) -> None:
        if self.now is None or stamp_ns <= self.now.stamp_ns:
            return
        before, elapsed_s = self.now, (stamp_ns - self.now.stamp_ns) * 1e-9
        share = -math.expm1(-elapsed_s / max(self._settings.pedal_lag_s, 1e-3))
        self._acceleration += (commanded_mps2 - self._acceleration) * share
        speed = max(before.speed_mps + self._acceleration * elapsed_s, 0.0)
        mean = Odometry(before.stamp_ns, before.odom_from_base, (before.speed_mps + speed) / 2, yaw_rate_radps)
        yaw_rate = yaw_rate_radps * speed / before.speed_mps if before.speed_mps else 0.0
        self.now = Odometry(stamp_ns, driven_on(mean, stamp_ns).odom_from_base, speed, yaw_rate)
        self.history.add(self.now)
