"""A `LaneSet` as `lanestack_msgs/LaneArray`."""

import numpy as np

from lanestack_core.camera import Camera
from lanestack_core.lanes import Lane, LaneSet
from lanestack_core.lens import Lens
from lanestack_core.pose import Pose
from lanestack_core.raw import RawFormat
from lanestack_core.ros import Fields, Message
from lanestack_core.ros.geometry import header_fields, read_pose, read_time, transform_fields

_INTRINSICS = ("width", "height", "fx", "fy", "cx", "cy")


def lanes_fields(lanes: LaneSet, frame_id: str) -> Fields:
    return {
        "header": header_fields(lanes.stamp_ns, frame_id),
        "camera": camera_fields(lanes.camera),
        "lanes": [{"score": lane.score, "x": lane.points[:, 0], "y": lane.points[:, 1]} for lane in lanes.lanes],
        "fault": lanes.fault,
    }


def read_lanes(message: Message) -> LaneSet:
    lanes = tuple(Lane(lane.score, np.column_stack([lane.x, lane.y])) for lane in message.lanes)
    return LaneSet(read_time(message.header.stamp), read_camera(message.camera), lanes, message.fault)


def camera_fields(camera: Camera) -> Fields:
    return {
        "name": camera.name,
        **{name: getattr(camera.lens, name) for name in _INTRINSICS},
        "distortion_model": camera.lens.model,
        "distortion": camera.lens.distortion,
        "base_from_camera": transform_fields(camera.base_from_camera),
        "lens_assumed": camera.lens_assumed,
        "mount_assumed": camera.mount_assumed,
        "raw_bits": camera.raw.bits,
        "raw_alignment": camera.raw.alignment,
        "raw_black_level": camera.raw.black_level,
        "raw_knees": np.ravel(camera.raw.knees),
    }


def read_camera(message: Message) -> Camera:
    intrinsics = {name: getattr(message, name) for name in _INTRINSICS}
    knees = list(map(int, message.raw_knees))
    return Camera(
        message.name,
        Lens(**intrinsics, model=message.distortion_model, distortion=tuple(map(float, message.distortion))),
        read_pose(message.base_from_camera.translation, message.base_from_camera.rotation) or Pose(),
        RawFormat(
            message.raw_bits,
            message.raw_alignment,
            message.raw_black_level,
            tuple(zip(knees[::2], knees[1::2], strict=True)),
        ),
        message.lens_assumed,
        message.mount_assumed,
    )
