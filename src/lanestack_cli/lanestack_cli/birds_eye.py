"""The bird's-eye panel: the scene and the plan from above, with the car's heading up and one scale both ways."""

from functools import lru_cache

import cv2
import numpy as np

from lanestack_cli.lettering import FAINT_INK, text_width, write
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.drawing import LANE_COLOUR, STATUS_COLOURS, Colour, fill, ribbon, stroke, tint
from lanestack_core.scene import DRIVABLE, Grid, Line, RoadUser, Scene
from lanestack_core.trajectory import Trajectory
from lanestack_core.vehicle import Vehicle

WIDTH, HEIGHT = 384, 640
_PIXELS_PER_M = 10.5
_ORIGIN = np.array([WIDTH / 2, HEIGHT - 52])
_RANGES_M = (10, 20, 30, 40, 50)
_LABELS_ASIDE_M = 15.5
_BAND_SIGMAS = 2.0
_REMEMBERED_S = 0.2

_GROUND: Colour = (33, 24, 18)
_RING: Colour = (62, 49, 40)
_ROAD: Colour = (112, 88, 70)
_REMEMBERED: Colour = (168, 142, 96)
_BODY: Colour = (246, 242, 238)
_ROAD_USER: Colour = (96, 176, 250)
_GLASS: Colour = (74, 56, 42)


def draw_birds_eye(scene: Scene, trajectory: Trajectory | None, vehicle: Vehicle) -> Array:
    """(HEIGHT, WIDTH, 3) uint8 BGR."""
    canvas = _backdrop().copy()
    _draw_drivable(canvas, scene.drivable)
    lines = [line for line in scene.lines if len(line.points) >= 2]
    _draw_lines(canvas, lines)
    if trajectory is not None:
        _draw_plan(canvas, trajectory, vehicle)
    for user in scene.objects:
        _draw_road_user(canvas, user)
    _draw_car(canvas, vehicle)
    for line in lines:
        _draw_id(canvas, line)
    return canvas


def _pixels(points: Array) -> Array:
    return np.asarray(_ORIGIN - points[..., ::-1] * _PIXELS_PER_M)


@lru_cache(maxsize=1)
def _backdrop() -> Array:
    canvas = np.full((HEIGHT, WIDTH, 3), _GROUND, np.uint8)
    angles = np.linspace(-np.pi, np.pi, 241)
    for range_m in _RANGES_M:
        stroke(canvas, _pixels(range_m * np.column_stack([np.cos(angles), np.sin(angles)])), _RING)
        if range_m > _LABELS_ASIDE_M:
            x, y = _pixels(np.array([np.sqrt(range_m**2 - _LABELS_ASIDE_M**2), -_LABELS_ASIDE_M]))
            canvas[round(y) - 9 : round(y) + 10, round(x) - 20 : round(x) + 21] = _GROUND
            write(canvas, f"{range_m} m", (x, y), 13, FAINT_INK, "centre")
    write(canvas, "Bird's-eye view", (16, 22), 15, FAINT_INK)
    return canvas


def _draw_drivable(canvas: Array, grid: Grid) -> None:
    if grid.cells.size:
        step = grid.resolution_m * _PIXELS_PER_M
        x, y = _pixels(np.add(grid.origin_m, grid.resolution_m / 2))
        panel_from_grid = np.array([[0, -step, x], [-step, 0, y]])
        opacity = cv2.blur((grid.cells == DRIVABLE) * np.uint8(120), (2, 2), anchor=(0, 0))
        tint(canvas, cv2.warpAffine(opacity, panel_from_grid - [[0, 0, step / 2]], (WIDTH, HEIGHT)), _ROAD)


def _colour(line: Line) -> Colour:
    return _REMEMBERED if line.unseen_s > _REMEMBERED_S else LANE_COLOUR


def _draw_lines(canvas: Array, lines: list[Line]) -> None:
    bands = np.zeros((HEIGHT, WIDTH), np.uint8)
    for line in lines:
        across = polyline.normals(line.points) * _BAND_SIGMAS * line.sigma_m[:, None]
        fill(bands, _pixels(np.concatenate([line.points + across, (line.points - across)[::-1]])), [36])
    tint(canvas, bands, LANE_COLOUR)
    for line in lines:
        stroke(canvas, _pixels(line.points), _colour(line), 2)


def _draw_id(canvas: Array, line: Line) -> None:
    x, y = _pixels(line.points[0]) + np.array([0, 13])
    half = max(text_width(str(line.id), 12) / 2 - 5, 0)
    stroke(canvas, np.array([[x - half, y], [x + half, y]]), _colour(line), 17)
    write(canvas, str(line.id), (x + 1, y), 12, _GROUND, "centre")


def _draw_plan(canvas: Array, trajectory: Trajectory, vehicle: Vehicle) -> None:
    """The ground that the car will sweep, with a dot for each second and a bar where it stops."""
    colour = STATUS_COLOURS[trajectory.status]
    left, right = ribbon(trajectory, vehicle.width_m, HEIGHT / _PIXELS_PER_M)
    if not len(left):
        return
    opacity = np.zeros((HEIGHT, WIDTH), np.uint8)
    fill(opacity, _pixels(np.concatenate([left, right[::-1]])), [88])
    tint(canvas, opacity, colour)
    stroke(canvas, _pixels((left + right) / 2), colour, 2)
    seconds = np.arange(1, trajectory.t[-1] + 1e-6)
    marks = np.column_stack([np.interp(seconds, trajectory.t, axis) for axis in (trajectory.x, trajectory.y)])
    for mark in _pixels(marks):
        stroke(canvas, np.array([mark, mark]), colour, 7)
    if trajectory.speed[-1] == 0:
        stroke(canvas, _pixels(np.array([left[-1], right[-1]])), colour, 4)


def _draw_road_user(canvas: Array, user: RoadUser) -> None:
    """Its box, with a line to where it will be in half a second."""
    middle = np.array([user.x, user.y])
    corners = (np.array([1, 1, -1, -1]) * user.length + 1j * np.array([1, -1, -1, 1]) * user.width) / 2
    turned = corners * np.exp(1j * user.yaw)
    stroke(canvas, _pixels(np.array([middle, middle + np.array([user.vx, user.vy]) / 2])), _ROAD_USER)
    fill(canvas, _pixels(middle + np.column_stack([turned.real, turned.imag])), _ROAD_USER)


def _draw_car(canvas: Array, vehicle: Vehicle) -> None:
    def part(half_outline: list[tuple[float, float]], colour: Colour) -> None:
        """The left half's corners, as shares of the length from the rear and of the half width."""
        half = np.array(half_outline) * (vehicle.length_m, vehicle.width_m / 2) - (vehicle.rear_overhang_m, 0)
        fill(canvas, _pixels(np.concatenate([half, half[::-1] * (1, -1)])), colour)

    part([(0, 0.55), (0.03, 0.85), (0.1, 1), (0.84, 1), (0.95, 0.82), (1, 0.4)], _BODY)
    part([(0.55, 0.6), (0.7, 0.74), (0.74, 0.3)], _GLASS)
    part([(0.13, 0.3), (0.15, 0.66), (0.24, 0.56)], _GLASS)
