"""The last few seconds of a drive, as the triggers see them."""

from collections import deque
from dataclasses import dataclass

from lanestack_core.arrays import Array
from lanestack_core.odometry_buffer import OdometryBuffer
from lanestack_core.pose import Pose
from lanestack_core.trajectory import Trajectory

KEPT_NS = 5_000_000_000
_MOST_PLANS = 1000
_ODOMETRY_TIMEOUT_S = 0.2


@dataclass(frozen=True, eq=False)
class Moment:
    """The lane boundaries of one frame, as `agreement.offsets`, by the model that drives, its shadow and the map.

    `shadow` is None without a second model, and `mapped` and `map_from_base` where the car is not on a map.
    """

    stamp_ns: int
    lines: Array
    shadow: Array | None = None
    mapped: Array | None = None
    map_from_base: Pose | None = None


class History:
    """`moments` and `plans` are oldest first."""

    def __init__(self) -> None:
        self.moments: deque[Moment] = deque()
        self.plans: deque[Trajectory] = deque(maxlen=_MOST_PLANS)
        self.odometry = OdometryBuffer(_ODOMETRY_TIMEOUT_S)

    @property
    def now(self) -> Moment:
        return self.moments[-1]

    def add(self, moment: Moment) -> None:
        """A stamp that does not rise starts another drive."""
        if self.moments and moment.stamp_ns <= self.now.stamp_ns:
            self.moments.clear()
            self.plans.clear()
        self.moments.append(moment)
        for kept in (self.moments, self.plans):
            while kept and kept[0].stamp_ns < moment.stamp_ns - KEPT_NS:
                kept.popleft()

    def last(self, seconds: float) -> list[Moment]:
        """Nothing until the drive has lasted so long, so that one frame is never taken for a lasting state."""
        start_ns = self.now.stamp_ns - round(seconds * 1e9)
        return [each for each in self.moments if each.stamp_ns >= start_ns] * (self.moments[0].stamp_ns <= start_ns)

    def then_from_now(self, then_ns: int, now_ns: int) -> Pose | None:
        """How the car has moved between two stamps, if there is odometry."""
        then, now = self.odometry.at(then_ns), self.odometry.at(now_ns)
        return then.odom_from_base.inverse() @ now.odom_from_base if then and now else None
