"""Stamps, headers, poses and transforms."""

import math
from functools import lru_cache

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.pose import Pose
from lanestack_core.ros import Fields, Message
from lanestack_core.transform_tree import BASE_LINK, TransformTree


def time_fields(nanoseconds: int) -> Fields:
    """A Time or a Duration."""
    return {"sec": nanoseconds // 10**9, "nanosec": nanoseconds % 10**9}


def read_time(time: Message) -> int:
    return int(time.sec) * 10**9 + int(time.nanosec)


def header_fields(stamp_ns: int, frame_id: str = BASE_LINK) -> Fields:
    return {"stamp": time_fields(stamp_ns), "frame_id": frame_id}


def read_frame_id(name: str) -> str:
    """ROS 1 allowed a leading slash."""
    return name.lstrip("/")


def read_vector(vector: Message) -> Array:
    return np.array([vector.x, vector.y, vector.z])


def pose_fields(pose: Pose) -> Fields:
    return {
        "position": dict(zip("xyz", pose.translation, strict=True)),
        "orientation": dict(zip("xyzw", _quaternion(pose), strict=True)),
    }


@lru_cache(maxsize=64)  # by identity: the same mount goes out with every frame, and SciPy is slow at this
def _quaternion(pose: Pose) -> tuple[float, ...]:
    return tuple(pose.quaternion.tolist())


def read_pose(position: Message, orientation: Message) -> Pose | None:
    """None if a value is not finite or absurdly large, or the quaternion was left at zero."""
    translation, xyzw = read_vector(position), np.array([*read_vector(orientation), orientation.w])
    usable = (np.abs([*translation, *xyzw]) < 1e9).all() and np.linalg.norm(xyzw) > 1e-6
    return Pose.from_quaternion(translation, xyzw) if usable else None


def flat_pose_fields(x: float, y: float, yaw: float = 0.0, z: float = 0.0) -> Fields:
    return {"position": {"x": x, "y": y, "z": z}, "orientation": {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}}


def read_yaw(pose: Message) -> float:
    return 2 * math.atan2(pose.orientation.z, pose.orientation.w)


def transform_fields(pose: Pose) -> Fields:
    return dict(zip(("translation", "rotation"), pose_fields(pose).values(), strict=True))


def tf_fields(stamp_ns: int, parent: str, child: str, parent_from_child: Pose) -> Fields:
    """A TFMessage of one transform."""
    header = header_fields(stamp_ns, parent)
    return {
        "transforms": [{"header": header, "child_frame_id": child, "transform": transform_fields(parent_from_child)}]
    }


def read_tf(message: Message) -> list[tuple[int, str, str, Pose]]:
    """The stamp, parent, child and `parent_from_child` of each usable transform in a TFMessage."""
    return [
        (read_time(each.header.stamp), read_frame_id(each.header.frame_id), read_frame_id(each.child_frame_id), pose)
        for each in message.transforms
        if (pose := read_pose(each.transform.translation, each.transform.rotation))
    ]


def add_static_tf(tree: TransformTree, message: Message) -> None:
    for _, parent, child, pose in read_tf(message):
        tree.add(parent, child, pose)
