"""Lanes and the plan, drawn on the camera's picture. Colours are BGR."""

from collections.abc import Sequence

import cv2
import numpy as np

from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.lanes import LaneSet
from lanestack_core.trajectory import Status, Trajectory

Colour = tuple[int, int, int]

LANE_COLOUR: Colour = (255, 214, 92)
STATUS_COLOURS: dict[Status, Colour] = {"ok": (140, 226, 62), "degraded": (64, 190, 255), "stop": (92, 92, 250)}

_OUTLINE_COLOUR: Colour = (48, 34, 20)
_PLAN_WIDTH_M = 1.8
_PLAN_LENGTH_M = 45.0
_PLAN_OPACITY = 0.42
_FADING_SHARE = 0.1  # of the picture's height
_RIBBON_POINTS = 40
_LANE_POINTS = 24
_SUBPIXEL_BITS = 4
_MAX_PIXEL = 30_000  # OpenCV's fixed-point coordinates overflow beyond about twice this


def draw_camera_overlay(picture_bgr: Array, lanes: LaneSet, trajectory: Trajectory | None) -> Array:
    """A copy of the (H, W, 3) uint8 picture, which may be a resized one, with the plan as a ribbon and the lanes."""
    canvas = picture_bgr.copy()
    lens = lanes.camera.lens
    scale = np.array([canvas.shape[1] / lens.width, canvas.shape[0] / lens.height])
    if trajectory is not None:
        sides = [
            np.column_stack([side, np.zeros(len(side))]) for side in ribbon(trajectory, _PLAN_WIDTH_M, _PLAN_LENGTH_M)
        ]
        left, right = ((lanes.camera.project(side) + 0.5) * scale - 0.5 for side in sides)
        _draw_fading(canvas, left, right, STATUS_COLOURS[trajectory.status])
    thickness = max(1, round(max(canvas.shape[:2]) / 400))
    for lane in lanes.lanes:
        points = (lane.points[_thinned(len(lane.points))] + 0.5) * scale - 0.5
        stroke(canvas, points, _OUTLINE_COLOUR, thickness + 2)
        stroke(canvas, points, LANE_COLOUR, thickness)
    return canvas


def road_user_colour(label: str) -> Colour:
    """People on foot or on two wheels stand out from the rest."""
    return (200, 130, 255) if label in ("pedestrian", "bicycle", "motorcycle") else (96, 176, 250)


def ribbon(trajectory: Trajectory, width_m: float, max_length_m: float) -> tuple[Array, Array]:
    """The (N, 2) left and right sides of the ground that the plan sweeps. Empty if it does not move."""
    path = polyline.cleaned(np.column_stack([trajectory.x, trajectory.y]))
    length = min(polyline.stations(path)[-1], max_length_m)
    if length < 0.05:
        return np.empty((0, 2)), np.empty((0, 2))
    middle = polyline.points_at(path, np.linspace(0, length, _RIBBON_POINTS))
    across = polyline.normals(middle) * width_m / 2
    return middle + across, middle - across


def stroke(canvas: Array, pixels: Array, colour: Colour, thickness: int = 1) -> None:
    """A smooth open line through the finite ones of (N, 2) pixels."""
    cv2.polylines(canvas, [_fixed_point(pixels)], False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def fill(canvas: Array, pixels: Array, colour: Sequence[int]) -> None:
    """A smooth polygon with the finite ones of (N, 2) pixels for corners."""
    if len(corners := _fixed_point(pixels)):
        cv2.fillPoly(canvas, [corners], colour, cv2.LINE_AA, _SUBPIXEL_BITS)


def tint(canvas: Array, opacity: Array, colour: Colour) -> None:
    """Blend the colour in by an (H, W) uint8 opacity."""
    x, y, width, height = cv2.boundingRect(opacity)
    if width:
        area = np.s_[y : y + height, x : x + width]
        cover = cv2.cvtColor(opacity[area], cv2.COLOR_GRAY2BGR)
        paint = cv2.merge([cv2.convertScaleAbs(opacity[area], alpha=channel / 255) for channel in colour])
        canvas[area] = cv2.add(cv2.multiply(canvas[area], cv2.bitwise_not(cover), scale=1 / 255), paint)


def _thinned(count: int) -> Array:
    """Indices of few enough points: every joint of a thick line costs a circle, and leaves a bead."""
    return np.linspace(0, count - 1, min(count, _LANE_POINTS)).round().astype(int)


def _fixed_point(pixels: Array) -> Array:
    finite = pixels[np.isfinite(pixels).all(axis=1)].clip(-_MAX_PIXEL, _MAX_PIXEL)
    return np.asarray(np.rint(finite * 2**_SUBPIXEL_BITS), np.int32)


def _draw_fading(canvas: Array, left: Array, right: Array, colour: Colour) -> None:
    """A ribbon that fades towards the horizon, with firmer edges."""
    visible = (np.abs(np.hstack([left, right])) < _MAX_PIXEL).all(axis=1)
    if visible.sum() < 2:
        return
    left, right = left[visible], right[visible]
    opacity = np.zeros(canvas.shape[:2], np.uint8)
    outline = np.concatenate([left, right[::-1]])
    fill(opacity, outline, [round(255 * _PLAN_OPACITY)])
    for side in (left, right):
        stroke(opacity, side, (255, 255, 255), max(1, round(max(canvas.shape[:2]) / 800)))
    rows = np.arange(len(opacity))
    top = outline[:, 1].min()
    strength = np.interp(rows, [top, top + _FADING_SHARE * len(rows)], [0.2, 1.0]).astype(np.float32)
    faded = (strength < 1) & (rows >= top - 2)
    opacity[faded] = opacity[faded] * strength[faded, None]
    tint(canvas, opacity, colour)
