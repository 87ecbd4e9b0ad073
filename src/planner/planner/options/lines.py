"""Goals from lines: the lanes that the car is in or is about to enter."""

import math
from dataclasses import dataclass

import numpy as np

from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.scene import Line, Scene
from planner.goals import Goal
from planner.reference import STATIONS_M, STEP_M, Reference
from planner.settings import PlannerSettings

_MIN_KNOWN_M = 5.0
_MAX_KNOWN_M = 100.0
_MAX_ANGLE_RAD = 1.0  # a line that crosses the car's path more steeply is not this road's
_MAX_DISTANCE_M = 12.0
_TOUCHING_M = 1.2  # a lane is a goal once the middle of the car is this near to it


@dataclass(frozen=True, eq=False)
class _Boundary:
    """`points` are STEP_M apart, from beside the car. `left_m` is how far to the car's left the line passes."""

    line: Line
    points: Array
    known: Array
    left_m: float

    @property
    def known_m(self) -> float:
        return (len(self.points) - 1) * STEP_M


def line_goals(scene: Scene, settings: PlannerSettings) -> list[Goal]:
    """Empty if there is no road."""
    usable = (boundary for line in scene.lines if (boundary := _boundary(line)))
    boundaries = sorted(usable, key=lambda boundary: -boundary.left_m)
    if not boundaries:
        return []
    goals = [
        _between(left, right, settings)
        for left, right in _lanes(boundaries, settings.min_lane_width_m)
        if right.left_m - _TOUCHING_M <= 0 <= left.left_m + _TOUCHING_M
    ]
    if boundaries[0].left_m <= _TOUCHING_M:
        goals.append(_beside(None, boundaries[0], settings))
    if boundaries[-1].left_m >= -_TOUCHING_M:
        goals.append(_beside(boundaries[-1], None, settings))
    return goals


def _boundary(line: Line) -> _Boundary | None:
    points = polyline.cleaned(line.points)
    if len(points) < 2:
        return None
    car_station, car_offset = map(float, polyline.locate(points, np.zeros(2)))
    stations = car_station + STATIONS_M[STATIONS_M <= _MAX_KNOWN_M]
    stations = stations[stations <= polyline.stations(points)[-1] + 1e-6]
    known = stations >= -1e-6
    if known.sum() * STEP_M <= _MIN_KNOWN_M or abs(car_offset) > _MAX_DISTANCE_M:
        return None
    even = polyline.points_at(points, stations)
    first, later = even[known][[0, 3]]
    direction = (later - first) / (3 * STEP_M)
    if abs(math.atan2(direction[1], direction[0])) > _MAX_ANGLE_RAD:
        return None
    even[~known] = first + np.outer(stations[~known] - stations[known][0], direction)
    return _Boundary(line, even, known, -car_offset)


def _lanes(boundaries: list[_Boundary], min_width_m: float) -> list[tuple[_Boundary, _Boundary]]:
    """The narrowest pairs that leave room for a car, so that a stray line inside a lane does not close it."""
    nearest_left_of = {}
    for index, left in enumerate(boundaries):
        right = next((other for other in boundaries[index:] if left.left_m - other.left_m >= min_width_m), None)
        if right is not None:
            nearest_left_of[right] = left
    return [(left, right) for right, left in nearest_left_of.items()]


def _between(left: _Boundary, right: _Boundary, settings: PlannerSettings) -> Goal:
    width = left.left_m - right.left_m
    if width > settings.max_lane_width_m:
        return _beside(left, right, settings)
    guide, other = (left, right) if left.known_m >= right.known_m else (right, left)
    stations, offsets = polyline.locate(guide.points, other.points[other.known])
    gaps = np.interp(STATIONS_M[: len(guide.points)], stations, offsets)
    # Where the lane opens into a fork or a junction, the line that is known further leads.
    gaps = gaps.clip(-settings.max_lane_width_m, settings.max_lane_width_m)
    return Goal(_offset(guide, gaps / 2), width / 2, guide.known_m, _ids(left, right), _doubt(left, right, settings))


def _beside(left: _Boundary | None, right: _Boundary | None, settings: PlannerSettings) -> Goal:
    """With no middle to aim for, drive half a lane from the nearer line, or hold the car's place if that is far."""
    distance, side, guide = min(
        ((side * boundary.left_m, side, boundary) for side, boundary in ((1, left), (-1, right)) if boundary),
        key=lambda option: option[0],
    )
    if distance <= settings.max_lane_width_m / 2:
        distance = settings.lane_width_m / 2
    reference = _offset(guide, np.array([-side * distance]))
    return Goal(reference, distance, guide.known_m, _ids(left, right), _doubt(left, right, settings))


def _offset(guide: _Boundary, leftwards_m: Array) -> Reference:
    return Reference.through(guide.points + polyline.normals(guide.points) * leftwards_m[:, None], guide.known * 1.0)


def _ids(left: _Boundary | None, right: _Boundary | None) -> tuple[int | None, int | None]:
    return left.line.id if left else None, right.line.id if right else None


def _doubt(left: _Boundary | None, right: _Boundary | None, settings: PlannerSettings) -> str:
    if all(boundary.line.unseen_s > settings.max_unseen_s for boundary in (left, right) if boundary):
        return "lane out of sight"
    return "" if left and right else f"only the {'left' if left else 'right'} boundary is known"
