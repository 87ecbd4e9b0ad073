"""The bird's-eye panel: the scene and the plan from above."""

from functools import lru_cache

import numpy as np

from lanestack_cli.birds_eye_roads import draw_roads
from lanestack_cli.lettering import FAINT_INK, text_width, write
from lanestack_cli.top_view import AHEAD, AROUND, HEIGHT, WIDTH, TopView
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.drawing import LANE_COLOUR, STATUS_COLOURS, Colour, fill, ribbon, road_user_colour, stroke, tint
from lanestack_core.scene import DRIVABLE, Grid, Line, RoadUser, Scene
from lanestack_core.trajectory import Trajectory
from lanestack_core.vehicle import Vehicle

__all__ = ["HEIGHT", "WIDTH", "draw_birds_eye"]

_LABELS_ASIDE_PX = 162.75
_BAND_SIGMAS = 2.0
_REMEMBERED_S = 0.2
_SMALLEST_PX = 5

_GROUND: Colour = (33, 24, 18)
_RING: Colour = (62, 49, 40)
_ROAD: Colour = (112, 88, 70)
_REMEMBERED: Colour = (168, 142, 96)
_BODY: Colour = (246, 242, 238)
_GLASS: Colour = (74, 56, 42)


def draw_birds_eye(scene: Scene, trajectory: Trajectory | None, vehicle: Vehicle) -> Array:
    """(HEIGHT, WIDTH, 3) uint8 BGR. A lane graph takes the place of the lines, and is shown from further off."""
    view = AROUND if scene.lanes else AHEAD
    canvas = _backdrop(view).copy()
    draw_roads(canvas, view, scene)
    if not scene.lanes:
        _draw_drivable(canvas, view, scene.drivable)
    lines = [line for line in scene.lines if len(line.points) >= 2 and not scene.lanes]
    _draw_lines(canvas, view, lines)
    if trajectory is not None:
        _draw_plan(canvas, view, trajectory, vehicle)
    for user in scene.objects:
        _draw_road_user(canvas, view, user)
    _draw_car(canvas, view, vehicle)
    for line in lines:
        _draw_id(canvas, view, line)
    write(canvas, "Bird's-eye view", (16, 22), 15, FAINT_INK)
    return canvas


@lru_cache(maxsize=2)
def _backdrop(view: TopView) -> Array:
    canvas = np.full((HEIGHT, WIDTH, 3), _GROUND, np.uint8)
    angles, aside_m = np.linspace(-np.pi, np.pi, 241), _LABELS_ASIDE_PX / view.pixels_per_m
    for range_m in view.ranges_m:
        stroke(canvas, view.pixels(range_m * np.column_stack([np.cos(angles), np.sin(angles)])), _RING)
        if range_m > aside_m:
            x, y = view.pixels(np.array([np.sqrt(range_m**2 - aside_m**2), -aside_m]))
            canvas[round(y) - 9 : round(y) + 10, round(x) - 20 : round(x) + 21] = _GROUND
            write(canvas, f"{range_m} m", (x, y), 13, FAINT_INK, "centre")
    return canvas


def _draw_drivable(canvas: Array, view: TopView, grid: Grid) -> None:
    if grid.cells.size:
        tint(canvas, view.laid_out(grid, (grid.cells == DRIVABLE) * np.uint8(120)), _ROAD)


def _colour(line: Line) -> Colour:
    return _REMEMBERED if line.unseen_s > _REMEMBERED_S else LANE_COLOUR


def _draw_lines(canvas: Array, view: TopView, lines: list[Line]) -> None:
    bands = np.zeros((HEIGHT, WIDTH), np.uint8)
    for line in lines:
        across = polyline.normals(line.points) * _BAND_SIGMAS * line.sigma_m[:, None]
        fill(bands, view.pixels(np.concatenate([line.points + across, (line.points - across)[::-1]])), [36])
    tint(canvas, bands, LANE_COLOUR)
    for line in lines:
        stroke(canvas, view.pixels(line.points), _colour(line), 2)


def _draw_id(canvas: Array, view: TopView, line: Line) -> None:
    x, y = view.pixels(line.points[0]) + np.array([0, 13])
    half = max(text_width(str(line.id), 12) / 2 - 5, 0)
    stroke(canvas, np.array([[x - half, y], [x + half, y]]), _colour(line), 17)
    write(canvas, str(line.id), (x + 1, y), 12, _GROUND, "centre")


def _draw_plan(canvas: Array, view: TopView, trajectory: Trajectory, vehicle: Vehicle) -> None:
    """The ground that the car will sweep, with a dot for each second and a bar where it stops."""
    colour = STATUS_COLOURS[trajectory.status]
    left, right = ribbon(trajectory, vehicle.width_m, HEIGHT / view.pixels_per_m)
    if not len(left):
        return
    opacity = np.zeros((HEIGHT, WIDTH), np.uint8)
    fill(opacity, view.pixels(np.concatenate([left, right[::-1]])), [88])
    tint(canvas, opacity, colour)
    stroke(canvas, view.pixels((left + right) / 2), colour, 2)
    seconds = np.arange(1, trajectory.t[-1] + 1e-6)
    marks = np.column_stack([np.interp(seconds, trajectory.t, axis) for axis in (trajectory.x, trajectory.y)])
    for mark in view.pixels(marks):
        stroke(canvas, np.array([mark, mark]), colour, 7)
    if trajectory.speed[-1] == 0:
        stroke(canvas, view.pixels(np.array([left[-1], right[-1]])), colour, 4)


def _draw_road_user(canvas: Array, view: TopView, user: RoadUser) -> None:
    """Its box, with its predicted paths, or else a line to where it will be in half a second."""
    middle = np.array([user.x, user.y])
    length, width = (max(side_m, _SMALLEST_PX / view.pixels_per_m) for side_m in (user.length, user.width))
    corners = (np.array([1, 1, -1, -1]) * length + 1j * np.array([1, -1, -1, 1]) * width) / 2
    turned = corners * np.exp(1j * user.yaw)
    colour = road_user_colour(user.label)
    for path in user.paths:
        blue, green, red = np.add(_GROUND, np.subtract(colour, _GROUND) * (0.2 + 0.4 * path.probability)).tolist()
        stroke(canvas, view.pixels(path.points), (blue, green, red))
    if not user.paths:
        stroke(canvas, view.pixels(np.array([middle, middle + np.array([user.vx, user.vy]) / 2])), colour)
    fill(canvas, view.pixels(middle + np.column_stack([turned.real, turned.imag])), colour)


def _draw_car(canvas: Array, view: TopView, vehicle: Vehicle) -> None:
    def part(half_outline: list[tuple[float, float]], colour: Colour) -> None:
        """The left half's corners, as shares of the length from the rear and of the half width."""
        half = np.array(half_outline) * (vehicle.length_m, vehicle.width_m / 2) - (vehicle.rear_overhang_m, 0)
        fill(canvas, view.pixels(np.concatenate([half, half[::-1] * (1, -1)])), colour)

    part([(0, 0.55), (0.03, 0.85), (0.1, 1), (0.84, 1), (0.95, 0.82), (1, 0.4)], _BODY)
    part([(0.55, 0.6), (0.7, 0.74), (0.74, 0.3)], _GLASS)
    part([(0.13, 0.3), (0.15, 0.66), (0.24, 0.56)], _GLASS)
