"""The smooth curve that a goal asks the car to follow."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.linalg import solveh_banded

from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.pose import Pose

STEP_M = 1.0
STATIONS_M = np.arange(500) * STEP_M  # room for a comfortable stop from top speed
_SMOOTHING_M = 3.0
_GENTLE_M, _TIGHT_M, _ASTRAY_M = 5.0, 1.8, 0.12
_LAGGING_ROWS = 24
_MAX_MISS_M = 4.0
_MAX_MISS_RAD = 0.8


@cache
def _roughness(count: int) -> Array:
    """The lower diagonals of a penalty on the change of curvature, which leaves a steady bend alone."""
    kink, bands = np.array([-1.0, 3, -3, 1]), np.zeros((4, count))
    for below in range(4):
        bands[below, : count - below] = np.convolve(np.ones(count - 3), kink[below:] * kink[: 4 - below])
    return bands


def _smoothed(points: Array, known: Array, over_m: float) -> Array:
    bands = (over_m / STEP_M) ** 6 * _roughness(len(points))
    bands[0] += known
    return np.asarray(solveh_banded(bands, points * known[:, None], lower=True, check_finite=False))


def _course(smooth: Array) -> tuple[complex, Array, Array]:
    """The first point, and the stations and headings of all."""
    tangents = polyline.normals(smooth) @ (-1j, 1)
    turns = np.angle(np.concatenate([tangents[:1], tangents[1:] * tangents[:-1].conj()]))
    return complex(*smooth[0]), polyline.stations(smooth), turns.cumsum()


@dataclass(frozen=True, eq=False)
class Reference:
    """`points` (x + iy in `base_link`), `heading` and `curvature` at each of STATIONS_M, from beside the rear axle."""

    points: Array
    heading: Array
    curvature: Array

    @cached_property
    def table(self) -> Array:
        """(4, N): x, y, heading and curvature."""
        return np.array([self.points.real, self.points.imag, self.heading, self.curvature])

    def curve(self, length_m: float) -> Array:
        """(N, 2) points, STEP_M apart."""
        return self.points[: max(round(length_m / STEP_M), 1) + 1, None].view(float)

    @classmethod
    def arc(cls, curvature: float) -> Reference:
        """Onwards from the car with its steering held."""
        return cls._from_headings(0, STATIONS_M[:2], curvature * STATIONS_M[:2])

    @classmethod
    def through(cls, points: Array, known: Array) -> Reference:
        """Smooth (N, 2) points about STEP_M apart, the first beside the car. Those not `known` are extrapolated."""
        return cls._from_headings(*_course(_smoothed(points, known, _SMOOTHING_M)))

    @classmethod
    def along(cls, points: Array) -> Reference:
        """For four or more points that are exact, such as a map's. It runs straight on after them.

        The kinks of a gentle road are smoothed over a long way, and tight corners over a short one.
        """
        astray = np.hypot(*(_smoothed(points, np.ones(len(points)), _GENTLE_M) - points).T)
        firmness = np.convolve((astray / _ASTRAY_M) ** 4, np.ones(9) / 9)[4 : len(points) + 4]
        smooth = _smoothed(points, np.minimum(1 + firmness, (_GENTLE_M / _TIGHT_M) ** 6), _GENTLE_M)
        return cls._from_headings(*_course(smooth), bends_on=False)

    @classmethod
    def _from_headings(cls, first: complex, stations: Array, headings: Array, bends_on: bool = True) -> Reference:
        """Past the last station, the curve bends on as it did over its second half."""
        halfway = stations[-1] / 2
        bend = bends_on * (headings[-1] - np.interp(halfway, stations, headings)) / halfway
        heading = np.interp(STATIONS_M, stations, headings) + bend * np.maximum(STATIONS_M - stations[-1], 0)
        steps = STEP_M * np.exp(0.5j * (heading[:-1] + heading[1:]))
        return cls(first + np.concatenate([[0], np.cumsum(steps)]), heading, np.gradient(heading, STEP_M))

    def after(self, station_m: float) -> Reference:
        first = complex(np.interp(station_m, STATIONS_M, self.points))
        return self._from_headings(first, STATIONS_M - station_m, self.heading, bends_on=False)

    def trailed(self, trail_m: float, rows: int) -> Reference:
        """The way of an axle that is drawn along the first rows, so far behind: its heading lags theirs."""
        weights = (trail_m / (trail_m + STEP_M)) ** np.arange(_LAGGING_ROWS)
        heading = np.convolve(np.pad(self.heading[:rows], (_LAGGING_ROWS - 1, 0), "edge"), weights, "valid")
        points = self.points[:rows] - trail_m * np.exp(1j * heading / weights.sum())
        return self._from_headings(*_course(points[:, None].view(float)), bends_on=False)

    def shifted(self, leftwards_m: Array) -> Reference:
        """Moved sideways at its first stations, and smoothed."""
        rows = slice(len(leftwards_m))
        return self.along((self.points[rows] + 1j * leftwards_m * np.exp(1j * self.heading[rows]))[:, None].view(float))

    def moved(self, old_from_new: Pose) -> Reference | None:
        """The rest of the curve, for a car that has moved along it. None if the car has left it."""
        local = (self.points - complex(*old_from_new.translation[:2])) * np.exp(-1j * old_from_new.yaw)
        # Beyond half a turn, the curve may come round past the car again.
        ahead = local[: max(int(np.logical_and.accumulate(np.abs(self.heading - self.heading[0]) < np.pi).sum()), 2)]
        station, _ = polyline.locate(np.column_stack([ahead.real, ahead.imag]), np.zeros(2))
        first = complex(np.interp(station, STATIONS_M, local))
        heading = np.interp(STATIONS_M + station, STATIONS_M, self.heading) - old_from_new.yaw
        heading -= np.round(heading[0] / (2 * np.pi)) * 2 * np.pi
        if not (abs(first) <= _MAX_MISS_M and abs(heading[0]) <= _MAX_MISS_RAD):
            return None
        return self._from_headings(first, STATIONS_M, heading)
