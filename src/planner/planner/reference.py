"""The smooth curve that a goal asks the car to follow."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.pose import Pose
from planner.curves import ROWS, STEP_M, course, faired, located, unrolled

__all__ = ["STATIONS_M", "STEP_M", "Reference"]

STATIONS_M = np.arange(ROWS) * STEP_M
_SMOOTHING_M = 3.0
_GENTLE_M, _TIGHT_M, _ASTRAY_M = 5.0, 1.8, 0.12
_AROUND = np.ones(9) / 9
_LAGGING_ROWS = 24
_MAX_MISS_M = 4.0
_MAX_MISS_RAD = 0.8


@dataclass(frozen=True, eq=False)
class Reference:
    """`table` is (4, N): x and y in `base_link`, heading and curvature at STATIONS_M, from beside the rear axle."""

    table: Array

    @cached_property
    def points(self) -> Array:
        """As x + iy."""
        return np.asarray(self.table[0] + 1j * self.table[1])

    @property
    def heading(self) -> Array:
        return self.table[2, :]

    @property
    def curvature(self) -> Array:
        return self.table[3, :]

    def curve(self, length_m: float) -> Array:
        """(N, 2) points, STEP_M apart."""
        return self.points[: max(round(length_m / STEP_M), 1) + 1, None].view(float)

    def locate(self, points: Array, length_m: float) -> Array:
        """(2, N): the stations and offsets of (N, 2) points, going by so much of the curve."""
        return located(self.table, round(length_m / STEP_M) + 1, np.array(points, float, order="C"))

    @classmethod
    def arc(cls, curvature: float) -> Reference:
        """Onwards from the car with its steering held."""
        return cls(unrolled(0.0, 0.0, STATIONS_M[:2], curvature * STATIONS_M[:2], float(curvature)))

    @classmethod
    def through(cls, points: Array, known: Array) -> Reference:
        """Smooth (N, 2) points about STEP_M apart, the first beside the car. Those not `known` are extrapolated."""
        return cls._of(faired(np.ascontiguousarray(points), known.astype(float), _SMOOTHING_M), bends_on=True)

    @classmethod
    def along(cls, points: Array) -> Reference:
        """For four or more points that are exact, such as a map's. It runs straight on after them.

        The kinks of a gentle road are smoothed over a long way, and tight corners over a short one.
        """
        points = np.ascontiguousarray(points)
        astray = np.square((faired(points, np.ones(len(points)), _GENTLE_M) - points) / _ASTRAY_M) @ (1.0, 1.0)
        firmness = np.convolve(astray**2, _AROUND)[4 : len(points) + 4]
        return cls._of(faired(points, np.minimum(1 + firmness, (_GENTLE_M / _TIGHT_M) ** 6), _GENTLE_M))

    @classmethod
    def exactly(cls, points: Array) -> Reference:
        return cls._of(np.ascontiguousarray(points))

    @classmethod
    def _of(cls, smooth: Array, bends_on: bool = False) -> Reference:
        """With `bends_on`, it does so past the last point, as it did over its second half."""
        stations, headings = course(smooth)
        halfway = stations[-1] / 2
        bend = (headings[-1] - np.interp(halfway, stations, headings)) / halfway if bends_on else 0.0
        return cls(unrolled(smooth[0, 0], smooth[0, 1], stations, headings, bend))

    def after(self, station_m: float) -> Reference:
        x, y = (np.interp(station_m, STATIONS_M, row) for row in self.table[:2])
        return Reference(unrolled(x, y, STATIONS_M - station_m, self.heading, self.curvature[-1]))

    def trailed(self, trail_m: float, rows: int) -> Reference:
        """The way of an axle that is drawn along the first rows, so far behind: its heading lags theirs."""
        weights = (trail_m / (trail_m + STEP_M)) ** np.arange(_LAGGING_ROWS)
        turned = np.convolve(self.heading[:rows] - self.heading[0], weights / weights.sum())[:rows]
        return self._of((self.points[:rows] - trail_m * np.exp(1j * (self.heading[0] + turned)))[:, None].view(float))

    def shifted(self, leftwards_m: Array) -> Reference:
        """Moved sideways at its first stations. The move is smoothed, and the curve's own bends stay as they are."""
        rows = slice(len(leftwards_m))
        smooth_m = self.along(np.column_stack([STATIONS_M[rows], leftwards_m])).table[1, rows]
        return self._of((self.points[rows] + 1j * smooth_m * np.exp(1j * self.heading[rows]))[:, None].view(float))

    def moved(self, old_from_new: Pose) -> Reference | None:
        """The rest of the curve, for a car that has moved along it. None if the car has left it."""
        local = (self.points - complex(*old_from_new.translation[:2])) * np.exp(-1j * old_from_new.yaw)
        turned = Reference(np.array([local.real, local.imag, self.heading - old_from_new.yaw, self.curvature]))
        # Beyond half a turn, the curve may come round past the car again.
        ahead = np.logical_and.accumulate(np.abs(self.heading - self.heading[0]) < np.pi).sum()
        (station_m,), _ = turned.locate(np.zeros((1, 2)), ahead * STEP_M)
        rest = turned.after(max(station_m, 0.0))
        rest.table[2] -= np.round(rest.heading[0] / (2 * np.pi)) * 2 * np.pi
        return rest if abs(rest.points[0]) <= _MAX_MISS_M and abs(rest.heading[0]) <= _MAX_MISS_RAD else None
