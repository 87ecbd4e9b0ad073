"""A camera in Rerun: its place on the car, its picture, and the lanes and boxes in it."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
import rerun as rr

from camera_ingest.sources import Capture
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.detections import BOTTOM, LEFT, RIGHT, TOP, DetectionSet, box_array
from lanestack_core.drawing import LANE_COLOUR, road_user_colour
from lanestack_core.lanes import LaneSet
from lanestack_core.lens import Lens
from lanestack_core.raw import picture

CAMERAS = "world/car/cameras"
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 85]
_OUTLINE = [[LEFT, TOP], [RIGHT, TOP], [RIGHT, BOTTOM], [LEFT, BOTTOM], [LEFT, TOP]]


def log_mount(stream: rr.RecordingStream, name: str, camera: Camera) -> None:
    pose = camera.base_from_camera
    stream.log(f"{CAMERAS}/{name}", rr.Transform3D(translation=pose.translation, mat3x3=pose.rotation))


def log_picture(stream: rr.RecordingStream, name: str, capture: Capture) -> None:
    """Without its distortion, since Rerun knows only pinholes."""
    lens, bgr = capture.camera.lens, picture(capture.frame, capture.camera.raw)
    if lens != _pinhole(lens):
        bgr = cv2.remap(bgr, *_sources(lens), cv2.INTER_LINEAR)
    pinhole = rr.Pinhole(
        resolution=[lens.width, lens.height],
        focal_length=[lens.fx, lens.fy],
        principal_point=[lens.cx + 0.5, lens.cy + 0.5],  # Rerun counts from a pixel's corner
        image_plane_distance=1.0,
    )
    stream.log(f"{CAMERAS}/{name}/image", pinhole)
    jpeg = cv2.imencode(".jpg", bgr, _JPEG)[1].tobytes()
    stream.log(f"{CAMERAS}/{name}/image/picture", rr.EncodedImage(contents=jpeg, media_type="image/jpeg"))


def log_lanes(stream: rr.RecordingStream, lanes: LaneSet) -> None:
    strips = [_straightened(lane.points, lanes.camera.lens) for lane in lanes.lanes]
    stream.log(f"{CAMERAS}/{lanes.camera.name}/image/lanes", rr.LineStrips2D(strips, colors=LANE_COLOUR[::-1]))


def log_boxes(stream: rr.RecordingStream, found: DetectionSet, camera: Camera) -> None:
    outlines = rr.LineStrips2D(
        [_straightened(box[_OUTLINE], camera.lens) for box in box_array(found.detections)],
        colors=[road_user_colour(each.label)[::-1] for each in found.detections],
        labels=[f"{each.label} {each.score:.2f}" for each in found.detections],
        show_labels=False,
    )
    stream.log(f"{CAMERAS}/{camera.name}/image/boxes", outlines)


def _pinhole(lens: Lens) -> Lens:
    is_bent = any(lens.distortion) or lens.model == "equidistant"
    return replace(lens, model="plumb_bob", distortion=()) if is_bent else lens


def _straightened(pixels: Array, lens: Lens) -> Array:
    moved = _pinhole(lens).project(lens.unproject(pixels))
    return np.asarray(moved[np.isfinite(moved).all(axis=1)] + 0.5)


@lru_cache(maxsize=16)
def _sources(lens: Lens) -> tuple[Array, Array]:
    pixels = np.stack(np.meshgrid(np.arange(lens.width), np.arange(lens.height)), axis=-1)
    sources = np.nan_to_num(lens.project(_pinhole(lens).unproject(pixels)), nan=-1).astype(np.float32)
    return sources[..., 0].copy(), sources[..., 1].copy()
