"""Lenses as `sensor_msgs/CameraInfo`, in which an all-zero K means uncalibrated."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from lanestack_core.arrays import Array
from lanestack_core.calibration import Calibration
from lanestack_core.camera import Camera
from lanestack_core.errors import InputError
from lanestack_core.intrinsics import distortion_of, is_rectified, pinhole_of, windowed
from lanestack_core.lens import Lens
from lanestack_core.limits import excess_size
from lanestack_core.pose import Pose
from lanestack_core.ros import Fields, Message
from lanestack_core.ros.geometry import header_fields
from lanestack_core.transform_tree import optical_frame

_MIN_FOCAL_SHARE = 0.05  # of the width; the widest fisheyes have 0.14


def camera_info_fields(stamp_ns: int, camera: Camera) -> Fields:
    lens = camera.lens
    fields = {"header": header_fields(stamp_ns, optical_frame(camera.name)), "width": lens.width, "height": lens.height}
    if camera.lens_assumed:
        return fields
    projection = np.array([[lens.fx, 0, lens.cx, 0], [0, lens.fy, lens.cy, 0], [0, 0, 1, 0]])
    return fields | {
        "distortion_model": lens.model,
        "d": lens.distortion,
        "k": projection[:, :3].ravel(),
        "r": np.eye(3).ravel(),
        "p": projection.ravel(),
    }


def use_camera_info(calibration: Calibration, message: Message, source: str) -> None:
    """All that the message says of the images on `calibration.image_topic`."""
    try:
        calibration.published_lens = read_camera_info(message, source, calibration.image_topic)
    except InputError:
        if not calibration.rig.lens:  # a rig file is the remedy for a driver's wrong calibration
            raise
    calibration.frame_from_image = frame_from_image(message) if is_rectified(calibration.image_topic) else None


def read_camera_info(message: Message, source: str, image_topic: str = "") -> Lens | None:
    """The lens of the images as they come: cut to the `roi`, binned, and from P if their topic is a rectified one."""
    try:
        if excess := excess_size(int(message.width), int(message.height)):
            raise ValueError(f"is for an image whose {excess}")
        lens = _lens(message, "k", message.distortion_model, _numbers(message, "d"))
        if not (lens or is_rectified(image_topic)):
            return None
        roi = message.roi
        window = (roi.x_offset, roi.y_offset, roi.width or message.width, roi.height or message.height)
        if window[0] + window[2] > message.width or window[1] + window[3] > message.height:
            raise ValueError(
                "has a roi at {}, {} of {}×{}, beyond its {}×{}".format(*window, message.width, message.height)
            )
        if is_rectified(image_topic):
            raw, lens = lens, _lens(message, "p") or _lens(message, "k")
            if raw and lens and roi.do_rectify and window[2:] != (raw.width, raw.height):
                window = _rectified_window(window, raw, _rectified_from_raw(message), lens)
        return lens and windowed(lens, window, message.binning_x, message.binning_y)
    except ValueError as error:
        raise InputError(source, f"camera_info {error}") from error


def frame_from_image(message: Message) -> Pose:
    """Where the camera of the rectified image stands in the message's frame."""
    projection, baseline_m = _numbers(message, "p"), 0.0
    # The right camera of a pair may be stamped with the left one's frame, or with its own, which needs no shift.
    if projection[0] > 0 and -math.inf < projection[3] < 0 and "left" in message.header.frame_id.lower():
        baseline_m = -projection[3] / projection[0]
    return Pose(_rectified_from_raw(message).T, np.array([baseline_m, 0, 0]))


def _numbers(message: Message, field: str) -> list[float]:
    return list(map(float, getattr(message, field if hasattr(message, field) else field.upper())))  # upper in ROS 1


def _lens(message: Message, field: str, model: str = "", coefficients: list[float] | None = None) -> Lens | None:
    matrix = _numbers(message, field)
    if matrix[0] == 0 or matrix[:3] == [1, 0, 0]:  # some drivers' placeholder is the identity
        return None
    fx, fy, cx, cy = pinhole_of(matrix)
    if min(fx, fy) < _MIN_FOCAL_SHARE * message.width:
        raise ValueError(f"has a focal length of {min(fx, fy):g} in {field.upper()}: it must be in pixels")
    return Lens(int(message.width), int(message.height), fx, fy, cx, cy, *distortion_of(model, coefficients or []))


def _rectified_from_raw(message: Message) -> Array:
    """Many drivers leave R at zero."""
    rotation = np.reshape(_numbers(message, "r"), (3, 3))
    usable = np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01) and np.linalg.det(rotation) > 0
    return np.asarray(Rotation.from_matrix(rotation).as_matrix()) if usable else np.eye(3)


def _rectified_window(
    window: tuple[int, int, int, int], raw: Lens, rotation: Array, rectified: Lens
) -> tuple[int, int, int, int]:
    """The box around the window's corners, once they are rectified."""
    x, y, width, height = window
    rays = raw.unproject(np.array([(x, y), (x + width, y), (x, y + height), (x + width, y + height)]))
    corners = rectified.project(rays @ rotation.T).round(3)
    if not np.isfinite(corners).all():
        raise ValueError("has a roi whose corners cannot be rectified")
    (left, top), (right, bottom) = np.ceil(corners.min(axis=0)), np.floor(corners.max(axis=0))
    return int(left), int(top), int(right - left), int(bottom - top)
