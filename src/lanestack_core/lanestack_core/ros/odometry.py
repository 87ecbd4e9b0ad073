"""The car's motion, from `nav_msgs/Odometry` or from the transforms below `odom`."""

from dataclasses import replace

import numpy as np

from lanestack_core.odometry import Odometry
from lanestack_core.odometry_buffer import driven_on, is_finite
from lanestack_core.pose import Pose
from lanestack_core.ros import Fields, Message
from lanestack_core.ros.geometry import header_fields, pose_fields, read_frame_id, read_pose, read_time, read_vector
from lanestack_core.ros.odometry_frames import upright_from
from lanestack_core.transform_tree import BASE_LINK, ODOM, TransformTree

_UNKNOWN_VARIANCE = 9999  # drivers mark what they do not measure with this or more, or with -1
_MAX_SPEED_MPS = 100  # a pose that moves faster has jumped
_MAX_STEP_NS = 1_000_000_000


def odometry_fields(odometry: Odometry) -> Fields:
    return {
        "header": header_fields(odometry.stamp_ns, ODOM),
        "child_frame_id": BASE_LINK,
        "pose": {"pose": pose_fields(odometry.odom_from_base)},
        "twist": {"twist": {"linear": {"x": odometry.speed_mps}, "angular": {"z": odometry.yaw_rate_radps}}},
    }


def read_odometry(message: Message, tree: TransformTree | None = None) -> Odometry | None:
    """The motion of `base_link`, which is the message's child frame unless the tree says how the two differ."""
    odom_from_child = read_pose(message.pose.pose.position, message.pose.pose.orientation)
    return _motion(message, odom_from_child, tree) if odom_from_child else None


class OdometryReader:
    """One topic's messages. Visual and lidar odometry often leave the twist out, and wheel encoders the pose.

    A part counts as left out while it has never been other than zero, or where its covariance disowns it. It is then
    worked out from the other.
    """

    def __init__(self, tree: TransformTree) -> None:
        self._tree = tree
        self._last: Odometry | None = None
        self._had_pose = self._had_twist = False

    def read(self, message: Message, received_ns: int = 0) -> Odometry | None:
        """`received_ns` stands in for a stamp of zero."""
        position, orientation, twist = message.pose.pose.position, message.pose.pose.orientation, message.twist.twist
        if not np.isfinite(place := [*read_vector(position), *read_vector(orientation)]).all():
            return None
        self._had_pose |= any(place)
        self._had_twist |= any([*read_vector(twist.linear), *read_vector(twist.angular)])
        has_pose, has_twist = self._had_pose and _is_known(message.pose), self._had_twist and _is_known(message.twist)
        pose = read_pose(position, orientation) if _is_known(message.pose) else None
        # Wheels at rest give only zeros, and are told from an empty message by their covariance.
        if pose is None and (has_pose or not (has_twist or 0 < message.twist.covariance[0] < _UNKNOWN_VARIANCE)):
            return None
        sample = _motion(message, pose or Pose(), self._tree)
        sample = replace(sample, stamp_ns=sample.stamp_ns or received_ns)
        if (last := self._last) and 0 <= sample.stamp_ns - last.stamp_ns <= _MAX_STEP_NS:
            if has_twist and not has_pose:
                sample = replace(sample, odom_from_base=driven_on(last, sample.stamp_ns).odom_from_base)
            elif has_pose and not has_twist:
                moved = _between(last, sample) if sample.stamp_ns > last.stamp_ns else last
                moved = moved if abs(moved.speed_mps) <= _MAX_SPEED_MPS else last
                sample = replace(sample, speed_mps=moved.speed_mps, yaw_rate_radps=moved.yaw_rate_radps)
        elif last and not has_pose:
            sample = replace(sample, odom_from_base=last.odom_from_base)
        if is_finite(sample):
            self._last = sample
        return sample


def _is_known(part: Message) -> bool:
    return not (part.covariance[0] < 0 or part.covariance[0] >= _UNKNOWN_VARIANCE)


def _between(before: Odometry, after: Odometry) -> Odometry:
    """`after`, with the speeds that lead to it."""
    moved, elapsed_s = before.odom_from_base.inverse() @ after.odom_from_base, (after.stamp_ns - before.stamp_ns) * 1e-9
    return replace(after, speed_mps=float(moved.translation[0]) / elapsed_s, yaw_rate_radps=moved.yaw / elapsed_s)


def _motion(message: Message, odom_from_child: Pose, tree: TransformTree | None) -> Odometry:
    child = read_frame_id(message.child_frame_id)
    base_from_child = (tree and tree.lookup(BASE_LINK, child)) or upright_from(child, is_world=False) or Pose()
    if upright_from_odom := upright_from(message.header.frame_id, is_world=True):
        odom_from_child = upright_from_odom @ odom_from_child
    turning = base_from_child.rotation @ read_vector(message.twist.twist.angular)
    velocity = base_from_child.rotation @ read_vector(message.twist.twist.linear)
    velocity -= np.cross(turning, base_from_child.translation)
    odom_from_base = odom_from_child @ base_from_child.inverse()
    return Odometry(read_time(message.header.stamp), odom_from_base, float(velocity[0]), float(turning[2]))


class TfOdometry:
    """Speeds come from successive poses, so the first transform gives no sample."""

    def __init__(self, tree: TransformTree) -> None:
        self._tree = tree
        self._last: Odometry | None = None

    def moves_the_car(self, parent: str, child: str) -> bool:
        return parent == ODOM and self._tree.lookup(child, BASE_LINK) is not None

    def add(self, stamp_ns: int, parent: str, child: str, parent_from_child: Pose) -> Odometry | None:
        if parent != ODOM or (child_from_base := self._tree.lookup(child, BASE_LINK)) is None:
            return None
        last, self._last = self._last, Odometry(stamp_ns, parent_from_child @ child_from_base, 0)
        return _between(last, self._last) if last and stamp_ns > last.stamp_ns else None
