"""The line that a road's lanes are laid along. Places on the level are complex numbers, x + iy."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lanestack_core.arrays import Array

Knots = list[tuple[float, float]]  # (station, value), joined by straight lines

_INTEGRATION_STEP_M = 0.25
_MAX_PIECE_M = 80.0
_MAX_STEP_M = 4.0
_CHORD_ERROR_M = 0.004


@dataclass(frozen=True)
class Pose:
    place: complex = 0j
    z: float = 0.0
    heading: float = 0.0

    def ahead(self, distance_m: float) -> Pose:
        return Pose(self.place + cmath.rect(distance_m, self.heading), self.z, self.heading)

    def turned(self, angle: float) -> Pose:
        return Pose(self.place, self.z, self.heading + angle)

    def turned_round(self) -> Pose:
        return self.turned(math.pi)


@dataclass(frozen=True)
class Spine:
    """(N,) arrays, evenly spaced."""

    places: Array
    heights: Array
    headings: Array

    @property
    def start(self) -> Pose:
        return Pose(complex(self.places[0]), float(self.heights[0]), float(self.headings[0]))

    @property
    def end(self) -> Pose:
        return Pose(complex(self.places[-1]), float(self.heights[-1]), float(self.headings[-1]))

    def offset(self, left_m: float | Array, up_m: float = 0.0) -> Array:
        """(N, 3) points beside it. A road is level from side to side."""
        places = self.places + 1j * np.exp(1j * self.headings) * left_m
        return np.column_stack([places.real, places.imag, self.heights + up_m])


def straight(start: Pose, length_m: float) -> Spine:
    stations = np.linspace(0, length_m, math.ceil(length_m / _MAX_STEP_M) + 1)
    level = np.zeros_like(stations)
    return Spine(start.place + stations * cmath.rect(1, start.heading), level + start.z, level + start.heading)


def arc(centre: Pose, radius_m: float, from_angle: float, to_angle: float) -> Spine:
    """Anticlockwise."""
    count = math.ceil((to_angle - from_angle) * radius_m / _step_m(1 / radius_m)) + 1
    angles = np.linspace(from_angle, to_angle, count)
    return Spine(centre.place + radius_m * np.exp(1j * angles), np.full(count, centre.z), angles + math.pi / 2)


def winding(start: Pose, curvatures: Knots, grades: Knots) -> Iterator[Spine]:
    """Clothoids and vertical parabolas up to the last curvature, in pieces of a lanelet's length."""
    length_m = curvatures[-1][0]
    fine = np.linspace(0, length_m, math.ceil(length_m / _INTEGRATION_STEP_M) + 1)
    curvature, grade = (np.interp(fine, *np.transpose(knots)) for knots in (curvatures, grades))
    headings = start.heading + _integral(curvature, fine)
    places = start.place + _integral(np.exp(1j * headings), fine)
    heights = start.z + _integral(grade, fine)
    pieces = math.ceil(length_m / _MAX_PIECE_M)
    for piece in range(pieces):
        first, last = length_m * piece / pieces, length_m * (piece + 1) / pieces
        step_m = _step_m(np.abs(curvature[(fine >= first) & (fine <= last)]).max())
        stations = np.linspace(first, last, math.ceil((last - first) / step_m) + 1)
        yield Spine(*(np.interp(stations, fine, values) for values in (places, heights, headings)))


def _step_m(curvature: float) -> float:
    return min(_MAX_STEP_M, math.sqrt(8 * _CHORD_ERROR_M / max(curvature, 1e-9)))


def _integral(values: Array, stations: Array) -> Array:
    return np.concatenate([[0], np.cumsum((values[1:] + values[:-1]) / 2 * np.diff(stations))])
