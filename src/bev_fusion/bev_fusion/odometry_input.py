"""The odometry that each frame gets: without jumps, and none once it is stale."""

from lanestack_core.health.heartbeat import Heartbeat
from lanestack_core.health.odometry_guard import OdometryGuard
from lanestack_core.odometry import Odometry
from lanestack_core.odometry_buffer import OdometryBuffer


class OdometryInput(OdometryBuffer):
    """The frames' stamps are its clock. A source that lags behind them is not stale while its samples keep coming."""

    def __init__(self, timeout_s: float) -> None:
        super().__init__(timeout_s)
        self._guard, self._heartbeat = OdometryGuard(), Heartbeat(timeout_s)
        self.notices = self._guard.notices
        self._has_news = False
        self._lag_s = 0.0

    def add(self, sample: Odometry) -> None:
        if admitted := self._guard.admit(sample):
            self._heartbeat.beat(admitted.stamp_ns / 1e9)
            self._has_news = True
            super().add(admitted)

    def for_frame(self, stamp_ns: int) -> Odometry | None:
        """To be called once for each frame, in order."""
        now_s = stamp_ns / 1e9
        if self._has_news:
            self._has_news, self._lag_s = False, max(now_s - (self._heartbeat.heard_s or 0.0), 0.0)
        return None if now_s - self._lag_s > self._heartbeat.stale_at_s else self.at(stamp_ns)
