"""The lanelets that one road user is on and means to take, as one curve."""

from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from drive_sim.traffic.roads import Roads
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import Lanelet

AHEAD_M = 150.0
_BEHIND_M = 30.0
RUN_OUT_M = 5000.0
_BEND_SAMPLES = 3

Choose = Callable[[Lanelet], int]  # one of its successors


class Leg(NamedTuple):
    lanelet: Lanelet
    start_m: float

    @property
    def end_m(self) -> float:
        return self.start_m + self.lanelet.length_m


class Course:
    """Stations count from the start of the first lanelet. Beyond its ends, the curve runs straight on."""

    def __init__(self, roads: Roads, first: int, choose: Choose, station_m: float) -> None:
        self._roads, self.choose = roads, choose
        self.legs = [Leg(roads.lanelet(first), 0.0)]
        self._extend(station_m)
        self._join()

    def advance(self, station_m: float) -> None:
        if self._extend(station_m):
            self.legs = [leg for leg in self.legs if leg.end_m > station_m - _BEHIND_M]
            self._join()

    def leg_at(self, station_m: float) -> Leg:
        return next((leg for leg in self.legs if leg.end_m > station_m), self.legs[-1])

    @property
    def dead_end_m(self) -> float:
        return np.inf if self.legs[-1].lanelet.successors else self.legs[-1].end_m

    def points(self, stations: Array, offsets: Array | float = 0.0) -> Array:
        """x + iy, at offsets to the left."""
        centre, tangents = (np.interp(stations, self._stations, values) for values in (self._points, self._tangents))
        return np.asarray(centre + 1j * offsets * tangents)

    def place(self, station_m: float, offset_m: float) -> tuple[complex, float]:
        """One of `points` and its height, without the cost of arrays."""
        stations = self._station_list
        row = bisect_right(stations, station_m, 1, len(stations) - 1)
        share = min(max((station_m - stations[row - 1]) / (stations[row] - stations[row - 1]), 0.0), 1.0)
        (point, tangent, z), (next_point, next_tangent, next_z) = self._rows[row - 1 : row + 1]
        first, second = point + 1j * offset_m * tangent, next_point + 1j * offset_m * next_tangent
        return first + share * (second - first), z + share * (next_z - z)

    def heights(self, stations: Array) -> Array:
        return np.asarray(np.interp(stations, self._stations, self._heights))

    def locate(self, point: complex, near_m: float, reach_m: float) -> tuple[float, float, complex]:
        """The point's station and offset, and the curve's direction there."""
        first, last = np.searchsorted(self._stations, [near_m - reach_m, near_m + reach_m]).tolist()
        first = min(first, len(self._stations) - 2)
        row = first + int(np.abs(self._points[first : last + 1] - point).argmin())
        local = (point - self._points[row]) / self._tangents[row]
        return float(self._stations[row] + local.real), float(local.imag), complex(self._tangents[row])

    def speed_for(self, station_m: float, limit_share: float, cornering_mps2: float, braking_mps2: float) -> float:
        """The speed from which the limits and bends ahead can be met."""
        ahead = slice(min(int(np.searchsorted(self._stations, station_m)), len(self._stations) - 1), None)
        squared = np.minimum((limit_share * self._limits[ahead]) ** 2, cornering_mps2 * self._radii[ahead])
        return float(np.sqrt((squared + 2 * braking_mps2 * (self._stations[ahead] - station_m).clip(0)).min()))

    def _extend(self, station_m: float) -> bool:
        count = len(self.legs)
        while (last := self.legs[-1]).end_m < station_m + AHEAD_M and last.lanelet.successors:
            self.legs.append(Leg(self._roads.lanelet(self.choose(last.lanelet)), last.end_m))
        return len(self.legs) > count

    def _join(self) -> None:
        parts: list[list[Array]] = []
        for leg in self.legs:
            stations, points, heights = self._roads.samples(leg.lanelet.id)
            limits = np.full(len(stations), leg.lanelet.speed_limit_mps)
            parts.append([values[bool(parts) :] for values in (stations + leg.start_m, points, heights, limits)])
        stations, points, heights, limits = map(np.concatenate, zip(*parts, strict=True))
        tangents = np.exp(1j * np.angle(np.gradient(points)))
        rows = np.arange(len(points))
        before, after = (rows - _BEND_SAMPLES).clip(0), (rows + _BEND_SAMPLES).clip(max=len(rows) - 1)
        radii = (stations[after] - stations[before]) / (np.abs(np.angle(tangents[after] / tangents[before])) + 1e-6)

        padded, run_out = np.r_[0, rows, rows[-1]], np.r_[-RUN_OUT_M, 0 * rows, RUN_OUT_M]
        self._tangents, self._heights = tangents[padded], heights[padded]
        self._limits, self._radii = limits[padded], radii[padded].clip(2)
        self._stations, self._points = stations[padded] + run_out, points[padded] + run_out * self._tangents
        self._station_list: list[float] = self._stations.tolist()
        self._rows = list(zip(self._points.tolist(), self._tangents.tolist(), self._heights.tolist(), strict=True))
