"""Points that two frames of a moving camera share."""

import cv2
import numpy as np

from lane_perception.online_calibration.sample import Travel
from lane_perception.online_calibration.thumbnail import Thumbnail
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.pose import Pose

ROAD_ASIDE_M, ROAD_RANGE_M = 3.0, 20.0
_CORNERS, _ROAD_CORNERS = 100, 70
_WINDOW, _LEVELS = (13, 13), 3
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.03)
_ROUND_TRIP_PX = 0.5
_GRID_PX = 8
_FAR_M = 60.0
_OUTSIDE = -1e3


def track(earlier: Thumbnail, later: Thumbnail, camera: Camera, travel: Travel | None) -> tuple[Array, Array]:
    """The (N, 3) unit rays of the same points in each frame, along the axes of that frame's `base_link`.

    Near ground moves and grows too much to be followed, so the earlier frame is first warped as odometry predicts.
    """
    places, road = _predict(later, camera, travel or Travel(0, 0))
    warped = cv2.remap(earlier.picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    before, after = _texture(warped), _texture(later.picture)
    height, width = after.shape
    seen = cv2.erode(cv2.inRange(places, (0, 0), (width - 1, height - 1)), np.ones(_WINDOW, np.uint8), borderValue=0)
    # The road has a share of its own, or trees would take them all.
    corners = np.vstack([_corners(after, seen & road, _ROAD_CORNERS), _corners(after, seen & ~road, _CORNERS)])
    if not len(corners):
        return np.empty((0, 3)), np.empty((0, 3))
    back, found = _follow(after, before, corners)
    again, found_again = _follow(before, after, back)
    good = found & found_again & (np.linalg.norm(again - corners, axis=-1)[:, 0] < _ROUND_TRIP_PX)
    origins = cv2.remap(places, back, None, cv2.INTER_LINEAR, borderValue=(np.nan, np.nan))
    rays = camera.rays(np.stack([earlier.to_frame(origins[good, 0]), later.to_frame(corners[good, 0])]))
    rays = rays[:, np.isfinite(rays).all(axis=(0, 2))]
    first, second = rays / np.linalg.norm(rays, axis=-1, keepdims=True)
    return first, second


def _predict(later: Thumbnail, camera: Camera, travel: Travel) -> tuple[Array, Array]:
    """Where each pixel was in the earlier frame if it shows the ground or something far off, and the road's mask."""
    height, width = later.picture.shape
    columns, rows = (side // _GRID_PX + 3 for side in (width, height))  # with a cell beyond each edge
    grid = (np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))) - 0.5) * _GRID_PX - 0.5
    rays, origin = camera.rays(later.to_frame(grid)), camera.base_from_camera.translation
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    points = origin + rays * origin[2] / np.maximum(-rays[..., 2:], origin[2] / _FAR_M)
    step = Pose.from_euler(travel.distance_m, travel.distance_m * travel.turn_rad / 2, yaw=travel.turn_rad)
    coarse = np.nan_to_num(later.from_frame(camera.project(step.apply(points))), nan=_OUTSIDE).clip(_OUTSIDE, -_OUTSIDE)
    on_road = (np.abs(points[..., 1]) < ROAD_ASIDE_M) & (np.linalg.norm(points - origin, axis=-1) < ROAD_RANGE_M)

    def enlarged(values: Array, interpolation: int) -> Array:
        fine = cv2.resize(values, None, fx=_GRID_PX, fy=_GRID_PX, interpolation=interpolation)
        return np.ascontiguousarray(fine[_GRID_PX:, _GRID_PX:][:height, :width])

    return enlarged(coarse.astype(np.float32), cv2.INTER_LINEAR), enlarged(on_road * np.uint8(255), cv2.INTER_NEAREST)


def _corners(picture: Array, mask: Array, count: int) -> Array:
    """(N, 1, 2) float32."""
    x, y, width, height = cv2.boundingRect(mask)
    box = slice(y, y + height), slice(x, x + width)
    found = cv2.goodFeaturesToTrack(picture[box], count, 0.02, 7, mask=mask[box], blockSize=5) if width else None
    return np.empty((0, 1, 2), np.float32) if found is None else found + np.array([x, y], np.float32)


def _texture(picture: Array) -> Array:
    """uint8 of even contrast, so that asphalt has corners as trees do."""
    detail = picture - cv2.blur(picture, (25, 25))
    detail = detail / (cv2.blur(np.abs(detail), (25, 25)) + np.float32(0.02))
    return np.asarray(cv2.convertScaleAbs(detail.clip(-3, 3), alpha=42, beta=127))


def _follow(first: Array, second: Array, points: Array) -> tuple[Array, Array]:
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        first, second, points, points.copy(), winSize=_WINDOW, maxLevel=_LEVELS, criteria=_CRITERIA
    )
    return moved, found[:, 0] > 0
