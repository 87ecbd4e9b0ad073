"""What the wheels and the IMU say of the motion between two stamps, where they say anything."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from scipy.spatial.transform import Rotation

from data_engine.odometry.pose_track import PoseTrack
from lanestack_core.arrays import Array
from lanestack_core.imu import GRAVITY_MPS2, Imu
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose

_WHEEL_GAP_NS, _IMU_GAP_NS = 500_000_000, 150_000_000
_EDGE_NS = 25_000_000  # before a sensor's first sample and after its last
_MAX_SPEED_MPS, _MAX_TURN_RADPS = 100.0, 3.0
_MAX_ASIDE = 0.5  # of a step
_GRAVITY_TOLERANCE_MPS2 = 1.5


class Reckoning:
    """An IMU that does not feel gravity upwards is in other units or axes, and is left out with a warning."""

    def __init__(self, odometry: Sequence[Odometry], imu: Sequence[Imu]) -> None:
        self.warnings: list[str] = []
        self._wheels = self._gyros = None
        if len(odometry) > 1:
            self._wheels = PoseTrack.of(
                [each.stamp_ns for each in odometry], [each.odom_from_base for each in odometry]
            )
        self._rates = np.reshape([each.angular_velocity_radps for each in imu], (-1, 3))
        self._forces = np.reshape([each.acceleration_mps2 for each in imu], (-1, 3))
        if len(imu) < 2:
            return
        if abs(np.median(self._forces[:, 2]) - GRAVITY_MPS2) > _GRAVITY_TOLERANCE_MPS2:
            self.warnings.append("the IMU is not used: it does not feel 9.8 m/s² upwards in base_link")
            return
        stamps_ns = np.array([each.stamp_ns for each in imu])
        turns = Rotation.from_rotvec(self._rates[1:] * np.diff(stamps_ns)[:, None] * 1e-9).as_matrix()
        attitudes = Rotation.from_matrix(np.array(list(accumulate(turns, np.matmul, initial=np.eye(3)))))
        self._gyros = PoseTrack(stamps_ns, np.zeros((len(imu), 3)), attitudes.as_quat())

    def wheel_step(self, from_ns: int, to_ns: int) -> Pose | None:
        """`earlier_from_later`. None across a gap, or a jump that no car can make."""
        step, elapsed_s = _step(self._wheels, from_ns, to_ns, _WHEEL_GAP_NS), (to_ns - from_ns) * 1e-9
        if step is None or abs(step.yaw) > _MAX_TURN_RADPS * elapsed_s:
            return None
        ahead_m, aside_m = abs(step.translation[0]), np.linalg.norm(step.translation[1:])
        return step if ahead_m <= _MAX_SPEED_MPS * elapsed_s and aside_m <= 0.05 + _MAX_ASIDE * ahead_m else None

    def gyro_turn(self, from_ns: int, to_ns: int) -> Array | None:
        """(3, 3) `earlier_from_later`, with the gyroscopes' bias in it."""
        step = _step(self._gyros, from_ns, to_ns, _IMU_GAP_NS)
        return step.rotation if step else None

    def imu_samples(self, from_ns: int, to_ns: int) -> list[tuple[Array, Array, float]]:
        """Each acceleration and angular velocity, and the seconds that it holds for. Empty across a gap."""
        if not self._gyros or not _covers(self._gyros, from_ns, to_ns, _IMU_GAP_NS):
            return []
        stamps_ns = self._gyros.stamps_ns
        first, last = stamps_ns.searchsorted(from_ns, "right"), stamps_ns.searchsorted(to_ns)
        rows = np.arange(first, last + 1).clip(0, len(stamps_ns) - 1)
        spans_s = np.diff([from_ns, *stamps_ns[first:last], to_ns]) * 1e-9
        return list(zip(self._forces[rows], self._rates[rows], spans_s.tolist(), strict=True))

    def attitudes(self, stamps_ns: Array) -> Array | None:
        """(N, 4) quaternions by the gyroscopes, which drift. They stand still where there are no samples."""
        return self._gyros.resampled(stamps_ns).quaternions if self._gyros else None


def _covers(track: PoseTrack, from_ns: int, to_ns: int, gap_ns: int) -> bool:
    stamps_ns = track.stamps_ns
    if from_ns < stamps_ns[0] - _EDGE_NS or to_ns > stamps_ns[-1] + _EDGE_NS:
        return False
    around = stamps_ns[max(int(stamps_ns.searchsorted(from_ns, "right")) - 1, 0) : stamps_ns.searchsorted(to_ns) + 1]
    return bool(np.diff(around).max(initial=0) <= gap_ns)


def _step(track: PoseTrack | None, from_ns: int, to_ns: int, gap_ns: int) -> Pose | None:
    if not track or not _covers(track, from_ns, to_ns, gap_ns):
        return None
    earlier, later = track.resampled(np.array([from_ns, to_ns])).poses()
    return earlier.inverse() @ later
