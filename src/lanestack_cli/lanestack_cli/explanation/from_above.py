"""The scene from above, with the car's heading up: roads, what is hidden, road users, ghosts and the branches."""

from typing import NamedTuple

import cv2
import numpy as np

from lanestack_cli.explanation.labels import Labels
from lanestack_cli.explanation.style import FAILED, GHOST, MARGIN, MET, back_to_front, colour_of, head, name_of
from lanestack_cli.lettering import FAINT_INK, INK, write
from lanestack_core.arrays import Array
from lanestack_core.drawing import LANE_COLOUR, Colour, fill, stroke, tint
from lanestack_core.lane_outline import borders, stop_line
from lanestack_core.scene import DRIVABLE, Grid, Scene
from lanestack_core.vehicle import Vehicle
from planner.explanation import Explanation
from planner.markers import outline
from planner.motion import STEP_S
from planner.others.sight import HIDDEN, Sight, look
from planner.others.tracks import Track, Tracks
from planner.solids import Solids

_ALWAYS_SHOWN_M = np.array([[-8, -12], [30, 12]])
_FARTHEST_M, _BORDER_M = 150.0, 5.0
_HIDDEN_HEIGHT_M = 1.3  # a low car
_SAMPLE_PX = 2

_ROAD: Colour = (74, 60, 50)
_ROUTE: Colour = (108, 78, 54)
_CROSSING: Colour = (112, 100, 92)
_DASHED: Colour = (108, 94, 84)
_PAINT: Colour = (160, 148, 138)
_SCENERY: Colour = (84, 90, 92)
_SHADOW: Colour = (70, 10, 46)
_ROAD_USER: Colour = (150, 160, 172)


class _View(NamedTuple):
    """`origin` is the pixel of the rear axle."""

    origin: Array
    pixels_per_m: float

    @classmethod
    def around(cls, explanation: Explanation, panel: Array) -> "_View":
        tracks = [*explanation.ghosts, *(meeting.track for meeting in explanation.meetings)]
        shown = [_ALWAYS_SHOWN_M, *map(outline, tracks), *(option.points for option in explanation.options)]
        points = np.concatenate(shown).clip(-_FARTHEST_M, _FARTHEST_M)
        low, high, size = points.min(axis=0) - _BORDER_M, points.max(axis=0) + _BORDER_M, np.array(panel.shape[:2])
        scale = float(((size - 4 * MARGIN) / (high - low)).min())
        return cls((size / 2 + (low + high) / 2 * scale)[::-1], scale)

    def pixels(self, points: Array) -> Array:
        return np.asarray(self.origin - points[..., ::-1] * self.pixels_per_m)

    def ground(self, panel: Array) -> Array:
        """(H, W, 2): the point under the middle of every square of _SAMPLE_PX."""
        rows, columns = np.mgrid[: len(panel) : _SAMPLE_PX, : panel.shape[1] : _SAMPLE_PX] + (_SAMPLE_PX - 1) / 2
        return np.asarray(np.dstack([self.origin[1] - rows, self.origin[0] - columns]) / self.pixels_per_m)


def draw_from_above(panel: Array, explanation: Explanation, scene: Scene, vehicle: Vehicle) -> None:
    view, tracks = _View.around(explanation, panel), Tracks().update(scene.objects, scene.stamp_ns)
    ground, labels = view.ground(panel), Labels(panel)
    _draw_roads(panel, view, scene, ground)
    sight = Sight.of(tracks, Solids.of(scene).standing, vehicle)
    _shade(panel, (look(sight, ground.reshape(-1, 2), _HIDDEN_HEIGHT_M) == HIDDEN).reshape(ground.shape[:2]), _SHADOW)
    if scene.occupancy:
        _shade(panel, _cells(scene.occupancy, ground) > 0, _SCENERY)
    middle_m = vehicle.front_m - vehicle.length_m / 2
    _draw_box(panel, view, Track(0, "car", middle_m, 0, 0, vehicle.length_m, vehicle.width_m, 0, 0, 0), INK, labels)
    _draw_branches(panel, view, explanation, labels)
    decisions = {meeting.track.id: meeting.decision for meeting in explanation.meetings}
    for track in tracks:
        _draw_box(panel, view, track, MET if track.id in decisions else _ROAD_USER, labels)
    for ghost in explanation.ghosts:
        _draw_box(panel, view, ghost, GHOST, labels)
    for reason, _, bar in explanation.halts:
        stroke(panel, view.pixels(bar), FAILED, 3)
        labels.add(reason, view.pixels(bar[1]), FAILED)
    for track in sorted([*explanation.ghosts, *tracks], key=lambda track: track.id not in decisions):
        at, decision = view.pixels(np.array([track.x, track.y])), decisions.get(track.id)
        if decision or track.label == "ghost":
            text = f"{name_of(track)}: {decision}" if decision else f"ghost, {track.speed:.0f} m/s"
            labels.add(text, at, GHOST if track.label == "ghost" else MET)
    head(panel, "From above. Purple ground is hidden, and a dot is a second")
    _draw_scale(panel, view)


def _draw_roads(panel: Array, view: _View, scene: Scene, ground: Array) -> None:
    if not scene.lanes:
        _shade(panel, _cells(scene.drivable, ground) == DRIVABLE, _ROAD)
        for line in scene.lines:
            stroke(panel, view.pixels(line.points), LANE_COLOUR)
    sides = {lane: [view.pixels(side) for side in borders(lane)] for lane in scene.lanes if len(lane.centre) > 1}
    for lane in sorted(sides, key=lambda lane: (lane.kind == "crossing", lane.id in scene.route)):
        colour = _CROSSING if lane.kind == "crossing" else _ROUTE if lane.id in scene.route else _ROAD
        fill(panel, np.concatenate([sides[lane][0], sides[lane][1][::-1]]), colour)
    for lane, both in sides.items():
        for side, marking in zip(both, (lane.left_marking, lane.right_marking), strict=True):
            if marking != "none":
                stroke(panel, side, _DASHED if marking == "dashed" else _PAINT)
    for ends, (red, green, blue) in filter(None, map(stop_line, sides)):
        stroke(panel, view.pixels(ends), (round(255 * blue), round(255 * green), round(255 * red)), 2)


def _cells(grid: Grid, ground: Array) -> Array:
    """The grid's value at each point, or -1 beyond it."""
    columns, rows = np.floor((ground - grid.origin_m) / grid.resolution_m).astype(int).transpose(2, 0, 1) + 1
    padded = np.pad(grid.cells, 1, constant_values=-1)
    return np.asarray(padded[rows.clip(0, len(padded) - 1), columns.clip(0, padded.shape[1] - 1)])


def _shade(panel: Array, where: Array, colour: Colour) -> None:
    tint(panel, cv2.resize(where * np.uint8(150), panel.shape[1::-1]), colour)


def _draw_branches(panel: Array, view: _View, explanation: Explanation, labels: Labels) -> None:
    for option, thickness in back_to_front(explanation):
        pixels, colour = view.pixels(explanation.options[option].points), colour_of(explanation, option)
        stroke(panel, pixels, colour, thickness)
        for step in range(len(pixels) - 1 if thickness > 1 else 0):
            labels.keep_clear(pixels[step : step + 2])
        for dot in pixels[:: round(1 / STEP_S)][1:] if thickness > 1 else pixels[-1:]:
            stroke(panel, np.array([dot, dot]), colour, 9 if thickness > 1 else 5)


def _draw_box(panel: Array, view: _View, track: Track, colour: Colour, labels: Labels) -> None:
    """With a line to where it will be in half a second. A ghost is hollow."""
    least_m = 7 / view.pixels_per_m
    box = view.pixels(outline(track._replace(length=max(track.length, least_m), width=max(track.width, least_m))))
    step = track.speed / 2 * np.array([[0, 0], [np.cos(track.course), np.sin(track.course)]])
    stroke(panel, view.pixels(np.add((track.x, track.y), step)), colour)
    if track.label == "ghost":
        stroke(panel, box, colour, 2)
    else:
        fill(panel, box, colour)
    labels.keep_clear(box)


def _draw_scale(panel: Array, view: _View) -> None:
    right, y = MARGIN + 10 * view.pixels_per_m, len(panel) - MARGIN
    stroke(panel, np.array([[MARGIN, y - 5], [MARGIN, y], [right, y], [right, y - 5]]), FAINT_INK)
    write(panel, "10 m", (right + 8, y - 2), 13, FAINT_INK)
