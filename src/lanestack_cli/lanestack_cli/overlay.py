"""The picture that people look at: the camera with its lanes and plan, beside the bird's-eye view."""

import cv2
import numpy as np

from lanestack_cli import birds_eye
from lanestack_cli.lettering import FAINT_INK, INK, shortened, text_width, write
from lanestack_cli.overlay_objects import draw_road_users
from lanestack_core.arrays import Array
from lanestack_core.drawing import STATUS_COLOURS, Colour, draw_camera_overlay, stroke
from lanestack_core.lanes import LaneSet
from lanestack_core.scene import Scene
from lanestack_core.trajectory import Trajectory
from lanestack_core.vehicle import Vehicle

WIDTH, HEIGHT = 1344, birds_eye.HEIGHT
_CAMERA_WIDTH, _CAMERA_HEIGHT = WIDTH - birds_eye.WIDTH, 540
_MARGIN = 24
_PAGE: Colour = (22, 16, 12)
_BLANK = np.full((HEIGHT, WIDTH, 3), _PAGE, np.uint8)


def compose(picture_bgr: Array, lanes: LaneSet, scene: Scene, trajectory: Trajectory | None, vehicle: Vehicle) -> Array:
    """(HEIGHT, WIDTH, 3) uint8 BGR, whatever the picture's size and shape."""
    canvas = _BLANK.copy()
    camera = draw_camera_overlay(_fitted(picture_bgr), lanes, trajectory)
    draw_road_users(camera, scene.objects, lanes.camera)
    top, left = (_CAMERA_HEIGHT - camera.shape[0]) // 2, (_CAMERA_WIDTH - camera.shape[1]) // 2
    canvas[top : top + camera.shape[0], left : left + camera.shape[1]] = camera
    canvas[:, _CAMERA_WIDTH:] = birds_eye.draw_birds_eye(scene, trajectory, vehicle)
    _draw_status(canvas[_CAMERA_HEIGHT:, :_CAMERA_WIDTH], lanes, scene, trajectory)
    return canvas


def _fitted(picture: Array) -> Array:
    height, width = picture.shape[:2]
    scale = min(_CAMERA_WIDTH / width, _CAMERA_HEIGHT / height)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR)


def _draw_status(bar: Array, lanes: LaneSet, scene: Scene, trajectory: Trajectory | None) -> None:
    upper, lower, middle = 36, 68, len(bar) / 2
    colour = STATUS_COLOURS[trajectory.status] if trajectory else FAINT_INK
    stroke(bar, np.array([[_MARGIN + 20, middle], [_MARGIN + 112, middle]]), colour, 40)
    write(bar, trajectory.status.upper() if trajectory else "NO PLAN", (_MARGIN + 66, middle), 19, _PAGE, "centre")

    right = _CAMERA_WIDTH - _MARGIN
    write(bar, "km/h", (right, middle + 8), 17, FAINT_INK, "right")
    right -= text_width("km/h", 17) + 8
    speed_colour = INK if scene.odometry_state == "measured" else FAINT_INK
    speed = f"{scene.ego.speed_mps * 3.6:.0f}"
    write(bar, speed, (right, middle), 42, speed_colour, "right")

    left = _MARGIN + 156
    room = right - text_width(speed, 42) - 6 - left
    reason = (trajectory.reason or "following the lane") if trajectory else "waiting for the planner"
    write(bar, shortened(reason[:1].upper() + reason[1:], 22, room), (left, upper), 22)
    write(bar, shortened(_notes(lanes, scene), 15, room), (left, lower), 15, FAINT_INK)


def _notes(lanes: LaneSet, scene: Scene) -> str:
    unknown = {
        "lens": lanes.camera.lens_assumed,
        "camera mount": lanes.camera.mount_assumed,
        "speed": scene.odometry_state == "assumed",
    }
    assumed = ", ".join(name for name, is_assumed in unknown.items() if is_assumed)
    notes = [
        f"Frame unusable: {lanes.fault}"
        if lanes.fault
        else f"Boundaries: {len(lanes.lanes)} seen, {len(scene.lines)} tracked",
        f"Assumed: {assumed}" if assumed else "",
        "Odometry has stopped" if scene.odometry_state == "stale" else "",
    ]
    return " | ".join(filter(None, notes))
