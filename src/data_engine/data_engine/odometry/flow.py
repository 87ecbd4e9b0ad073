"""Points that two views share.

Between keyframes, near ground moves and grows too much to be followed. So the earlier view is first warped as the
car's expected step would move a flat road, with a wall far behind it.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from data_engine.odometry.views import View
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.pose import Pose

_ROAD_ASIDE_M, _ROAD_RANGE_M = 2.5, 20.0
_WALL_M = 200.0
_TRAFFIC_ASIDE, _TRAFFIC_UP, _TRAFFIC_DOWN = 0.25, 0.04, 0.06  # tangents from the car's axis
_GRID_PX = 4
_WINDOW_PX, _LEVELS = 17, 3
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 0.01)
_ROUND_TRIP_PX = 0.6
_MOVING_M, _STILL_PX = 0.3, 0.7
_CELL_PX = 28  # holds one point
_ROAD_POINTS, _OTHER_POINTS = 60, 110
_LEAST_CORNERNESS, _LEAST_ROUNDNESS = 60.0, 0.15  # of the structure tensor: its lesser eigenvalue, and their ratio
_WIDEST = 2.0  # the tangent of the angle from the axis, beyond which a pinhole's errors mean little
_OUTSIDE = -1e3


@dataclass(frozen=True, eq=False)
class Matches:
    """(N, 2) pixels in either view. `carried` is (N,): the index among the points given, or -1 for a new one."""

    earlier: Array
    later: Array
    carried: Array

    def __getitem__(self, rows: Array) -> "Matches":
        return Matches(self.earlier[rows], self.later[rows], self.carried[rows])


def follow(earlier: View, later: View, step: Pose, points: Array) -> Matches:
    """`step` is the expected `earlier_from_later` of `base_link`, and `points` are (N, 2) pixels of the earlier."""
    camera = later.camera
    before, after, seen, road = _warped(earlier, later, step)
    carried = np.nan_to_num(_onwards(points, camera, step), nan=_OUTSIDE)
    dx, dy = cv2.Sobel(before, cv2.CV_32F, 1, 0), cv2.Sobel(before, cv2.CV_32F, 0, 1)
    cornerness = _cornerness(dx, dy) * seen
    kept = np.flatnonzero(_holds(cornerness > 0, carried))
    new = _centred(_corners(cornerness, road, carried[kept]), dx, dy)
    starts = np.vstack([carried[kept], new[_holds(cornerness > 0, new)]]).astype(np.float32)
    origins = np.concatenate([kept, np.full(len(starts) - len(kept), -1)])
    if not len(starts):
        return Matches(np.empty((0, 2)), np.empty((0, 2)), origins)
    ends, found = _flow(before, after, starts)
    again, found_again = _flow(after, before, ends)
    good = found & found_again & (np.linalg.norm(again - starts, axis=1) < _ROUND_TRIP_PX) & _holds(seen, ends)
    matches = Matches(_backwards(starts.astype(float), camera, step), ends.astype(float), origins)
    slopes = camera.lens.unproject(np.stack([matches.earlier, matches.later]))[..., :2]
    if abs(step.translation[0]) > _MOVING_M:  # dirt on the lens, the bonnet and reflections go along with the car
        good &= np.linalg.norm(matches.later - matches.earlier, axis=1) > _STILL_PX
    return matches[good & (np.abs(slopes) < _WIDEST).all(axis=(0, 2)) & ~_among_traffic(camera, matches.later)]


def _among_traffic(camera: Camera, pixels: Array) -> Array:
    """Far along the road, cars and the bend itself keep their distance, and would pass for a world that turns."""
    along, aside, up = camera.rays(pixels).T
    along = np.abs(along)
    return np.asarray(
        (np.abs(aside) < _TRAFFIC_ASIDE * along) & (up < _TRAFFIC_UP * along) & (-up < _TRAFFIC_DOWN * along)
    )


def road_likeness(earlier: View, later: View, step: Pose) -> float:
    """The correlation of the road in the two views, if the car made that step."""
    before, after, seen, road = _warped(earlier, later, step)
    first, second = (picture[seen & road] - 127.0 for picture in (before, after))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9))


def on_road(camera: Camera, pixels: Array) -> Array:
    """Whether (..., 2) pixels show the ground near the car's path, unless something stands there."""
    places = camera.ground_points(pixels)
    near = np.linalg.norm(places - camera.base_from_camera.translation[:2], axis=-1) < _ROAD_RANGE_M
    return np.asarray(near & (np.abs(places[..., 1]) < _ROAD_ASIDE_M))


def _warped(earlier: View, later: View, step: Pose) -> tuple[Array, Array, Array, Array]:
    """Both views' texture in the later's pixels, and masks of what both saw and of the road."""
    height, width = later.grey.shape
    columns, rows = (side // _GRID_PX + 3 for side in (width, height))  # with a cell beyond each edge
    grid = (np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))) - 0.5) * _GRID_PX - 0.5

    def enlarged(values: Array) -> Array:
        fine = cv2.resize(values.astype(np.float32), None, fx=_GRID_PX, fy=_GRID_PX)
        return np.ascontiguousarray(fine[_GRID_PX:, _GRID_PX:][:height, :width])

    places = enlarged(np.nan_to_num(_backwards(grid, later.camera, step), nan=_OUTSIDE).clip(_OUTSIDE, -10 * _OUTSIDE))
    warped = cv2.remap(earlier.grey, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    inside = cv2.inRange(places, (0, 0), (width - 1, height - 1))
    seen = cv2.erode(inside, np.ones((_WINDOW_PX, _WINDOW_PX), np.uint8), borderValue=0) > 0
    return _texture(warped), _texture(later.grey), seen, enlarged(on_road(later.camera, grid)) > 0.5


def _scenery(camera: Camera, origin: Array, rays: Array) -> Array:
    """Where (..., 3) rays meet the ground or the wall, all in the later `base_link`."""
    mount = camera.base_from_camera
    axis = mount.rotation[:, 2]
    to_wall_m = _WALL_M + (mount.translation - origin) @ axis
    nearness = np.maximum(-rays[..., 2] / max(origin[2], 0.01), rays @ axis / to_wall_m)
    return np.asarray(origin + rays / np.maximum(nearness, 1e-6)[..., None])


def _backwards(pixels: Array, camera: Camera, step: Pose) -> Array:
    return camera.project(step.apply(_scenery(camera, camera.base_from_camera.translation, camera.rays(pixels))))


def _onwards(pixels: Array, camera: Camera, step: Pose) -> Array:
    origin = step.inverse().apply(camera.base_from_camera.translation)
    return camera.project(_scenery(camera, origin, camera.rays(pixels) @ step.rotation))


def _holds(mask: Array, pixels: Array) -> Array:
    columns, rows = np.rint(pixels.clip(-1, mask.shape[::-1])).astype(int).T
    return np.asarray(np.pad(mask, 1)[rows + 1, columns + 1])


def _texture(grey: Array) -> Array:
    """uint8 of even contrast, so that asphalt has corners as trees do."""
    detail = cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.blur(grey, (31, 31))
    detail = detail / (cv2.blur(np.abs(detail), (31, 31)) + np.float32(0.03))
    return np.asarray(cv2.convertScaleAbs(detail.clip(-3, 3), alpha=42, beta=127))


def _cornerness(dx: Array, dy: Array) -> Array:
    """0 along edges, whose steps from pixel to pixel stay where they are as the car moves."""
    xx, xy, yy = (cv2.blur(product, (_WINDOW_PX, _WINDOW_PX)) for product in (dx * dx, dx * dy, dy * dy))
    mean, spread = (xx + yy) / 2, cv2.magnitude((xx - yy) / 2, xy)
    return np.asarray((mean - spread) * (mean - spread > _LEAST_ROUNDNESS * (mean + spread)))


def _corners(score: Array, road: Array, taken: Array) -> Array:
    """(N, 2): the best of each cell that has no point. The road has a share of its own, or trees would take all."""
    rows, columns = (-(-side // _CELL_PX) for side in score.shape)
    score = np.pad(score, [(0, -side % _CELL_PX) for side in score.shape])
    cells = score.reshape(rows, _CELL_PX, columns, _CELL_PX).swapaxes(1, 2).reshape(rows, columns, -1)
    best, (down, across) = cells.max(axis=2), np.divmod(cells.argmax(axis=2), _CELL_PX)
    best[tuple((taken[:, ::-1] // _CELL_PX).astype(int).T)] = 0
    corners = np.dstack([across + np.arange(columns) * _CELL_PX, down + np.arange(rows)[:, None] * _CELL_PX])
    order = np.argsort(-best, axis=None, kind="stable")[: int((best > _LEAST_CORNERNESS).sum())]
    corners = corners.reshape(-1, 2)[order]
    is_road, roads_taken = _holds(road, corners), int(_holds(road, taken).sum())
    others = max(_OTHER_POINTS - len(taken) + roads_taken, 0)
    return np.vstack([corners[is_road][: max(_ROAD_POINTS - roads_taken, 0)], corners[~is_road][:others]])


def _centred(corners: Array, dx: Array, dy: Array) -> Array:
    """Each at its window's Förstner point, whose flow is what is measured if the patch grows more than was expected."""
    steps = np.arange(_WINDOW_PX) - _WINDOW_PX // 2
    window, limits = np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2), np.array(dx.shape[::-1]) - 1
    places = corners.astype(float)
    for _ in range(3):
        pixels = (np.rint(places).astype(int)[:, None] + window).clip(0, limits)
        gradients = np.dstack([each[pixels[..., 1], pixels[..., 0]] for each in (dx, dy)]).astype(float)
        tensors = gradients.swapaxes(1, 2) @ gradients + np.eye(2)
        pull = gradients.swapaxes(1, 2) @ (gradients * (pixels - places[:, None])).sum(axis=2, keepdims=True)
        places += np.linalg.solve(tensors, pull)[..., 0].clip(-_WINDOW_PX / 4, _WINDOW_PX / 4)
    return places


def _flow(first: Array, second: Array, points: Array) -> tuple[Array, Array]:
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        first, second, points, points.copy(), winSize=(_WINDOW_PX, _WINDOW_PX), maxLevel=_LEVELS, criteria=_CRITERIA
    )
    return moved.reshape(-1, 2), found.ravel() > 0
