"""The car's motion from frame to frame: measured where there is odometry, and dead-reckoned where there is none."""

from dataclasses import dataclass

from bev_fusion.odometry_input import OdometryInput
from lanestack_core.odometry import Odometry
from lanestack_core.odometry_buffer import driven_on
from lanestack_core.pose import Pose
from lanestack_core.scene import OdometryState

_MAX_SPEED_MPS = 100.0
_MAX_YAW_RATE_RADPS = 2.0


@dataclass(frozen=True)
class Step:
    """Motion since the last frame, in that frame's `base_link`. If not `measured`, the car follows the road."""

    duration_s: float
    forward_m: float
    left_m: float
    turn_rad: float
    speed_mps: float
    measured: bool


class EgoMotion:
    """`ego` and `state` describe the latest frame."""

    def __init__(self, odometry: OdometryInput, assumed_speed_mps: float, stamp_ns: int) -> None:
        self._odometry = odometry
        self.ego = Odometry(stamp_ns, Pose(), assumed_speed_mps)
        self.state: OdometryState = "assumed"

    def advance(self, stamp_ns: int, road_curvature: float) -> Step:
        before, was_measured = self.ego, self.state == "measured"
        if measured := self._odometry.for_frame(stamp_ns):
            self.ego, self.state = measured, "measured"
        else:
            last = self._odometry.last_before(stamp_ns)
            speed = (last or before).speed_mps
            self.ego = driven_on(
                Odometry(before.stamp_ns, before.odom_from_base, speed, speed * road_curvature), stamp_ns
            )
            self.state = "assumed" if last is None and self.state == "assumed" else "stale"

        duration_s, speed = (stamp_ns - before.stamp_ns) * 1e-9, self.ego.speed_mps
        if measured and was_measured:
            moved = before.odom_from_base.inverse() @ measured.odom_from_base
            forward, left, _ = moved.translation
            step = Step(duration_s, forward, left, moved.yaw, speed, measured=True)
            if _can_be_driven(step):
                return step
        return Step(duration_s, speed * duration_s, 0.0, 0.0, speed, measured=False)


def _can_be_driven(step: Step) -> bool:
    """False where the odometry has jumped."""
    return (
        abs(step.forward_m) <= 0.5 + _MAX_SPEED_MPS * step.duration_s
        and abs(step.left_m - step.forward_m * step.turn_rad / 2) <= 0.3 + 0.1 * abs(step.forward_m)
        and abs(step.turn_rad) <= 0.02 + _MAX_YAW_RATE_RADPS * step.duration_s
    )
