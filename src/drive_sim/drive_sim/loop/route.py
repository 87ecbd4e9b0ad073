"""The lanes that the car should drive, as one curve with the lines to either side of it."""

import math
from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from drive_sim.traffic.roads import joined_lane
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import LaneGraph, Lanelet

_STEP_M = 1.0
_SEARCH_M = 8.0
_BEND_OVER_M = 3.0


class Route:
    """Stations run along the middle of the route's lanes, from the start of the first.

    `lines` are (4, N, 2) at `stations`: the far border of the left neighbour, the lane's left and right borders, and
    the far border of the right neighbour. They are NaN where there is no neighbour.
    """

    def __init__(self, graph: LaneGraph, ids: Sequence[int]) -> None:
        self._graph, self.ids = graph, list(ids)
        pieces = [self._lines_of(graph.lanelet(each)) for each in ids]
        self.lines = np.concatenate([*(piece[:, :-1] for piece in pieces), pieces[-1][:, -1:]], axis=1)
        self.centre = self.lines[1:3].mean(axis=0)
        self.stations = polyline.stations(self.centre)
        self.ends_m: list[float] = self.stations[np.cumsum([piece.shape[1] - 1 for piece in pieces])].tolist()

    @property
    def length_m(self) -> float:
        return self.ends_m[-1]

    def rows(self, from_m: float, to_m: float) -> slice:
        """At least two, which cover these stations as far as the route does."""
        first, last = self.stations.searchsorted([from_m, to_m]).tolist()
        first = min(max(first - 1, 0), len(self.stations) - 2)
        return slice(first, max(last + 1, first + 2))

    def locate(self, points: Array, near_m: float) -> tuple[Array, Array]:
        """The stations and offsets of (..., 2) points close to a known station, since a route may cross itself."""
        rows = self.rows(near_m - _SEARCH_M, near_m + _SEARCH_M)
        stations, offsets = polyline.locate(self.centre[rows], points)
        return stations + self.stations[rows.start], offsets

    def course_at(self, station_m: float) -> tuple[complex, float, float]:
        """The middle of the lane as x + iy, its heading and its curvature."""
        rows = self.rows(station_m - _BEND_OVER_M, station_m + _BEND_OVER_M)
        wanted = station_m + np.array([-_BEND_OVER_M, 0, _BEND_OVER_M])
        behind, here, ahead = np.interp(wanted, self.stations[rows], self.centre[rows] @ (1, 1j))
        turn = np.angle((ahead - here) * np.conj(here - behind))
        return complex(here), float(np.angle(ahead - behind)), float(turn) / _BEND_OVER_M

    def index_at(self, station_m: float) -> int:
        return min(bisect_right(self.ends_m, station_m), len(self.ids) - 1)

    def lane_at(self, station_m: float, point: Array) -> tuple[Lanelet, float]:
        """Of the route's lanelet and those beside it, the nearest to a point, and how far outside it the point lies."""
        lanelet = self._graph.lanelet(self.ids[self.index_at(station_m)])
        seen = {lanelet.id}
        while True:
            beyond_left, beyond_right = map(float, beyond_borders(lanelet, point))
            neighbour = lanelet.left_neighbour if beyond_left > beyond_right else lanelet.right_neighbour
            if beyond_left > 0 and (main := joined_lane(self._graph, lanelet)):
                neighbour = main.id
            if max(beyond_left, beyond_right) <= 0 or neighbour is None or neighbour in seen:
                return lanelet, max(beyond_left, beyond_right, 0.0)
            lanelet = self._graph.lanelet(neighbour)
            seen.add(neighbour)

    def is_shared(self, lanelet: Lanelet) -> bool:
        """In a junction, or where it runs into another lane, a lane is not the car's alone."""
        return lanelet.turn != "none" or joined_lane(self._graph, lanelet) is not None

    def _lines_of(self, lanelet: Lanelet) -> Array:
        shares = np.linspace(0, 1, max(math.ceil(lanelet.length_m / _STEP_M), 1) + 1)

        def border(id: int | None, side: str) -> Array:
            if id is None:
                return np.full((len(shares), 2), np.nan)
            owner = self._graph.lanelet(id)
            points = getattr(owner, side)[:, :2].T
            return np.column_stack([np.interp(shares * owner.length_m, owner.stations, axis) for axis in points])

        sides = ("left", "left", "right", "right")
        owners = (lanelet.left_neighbour, lanelet.id, lanelet.id, lanelet.right_neighbour)
        return np.stack(list(map(border, owners, sides)))


def beyond_borders(lanelet: Lanelet, points: Array) -> tuple[Array, Array]:
    """How far (..., 2) points lie outside a lanelet's left border and its right one. Inside, both are negative."""
    stations, offsets = polyline.locate(lanelet.centre[:, :2], points)
    half_width = np.interp(stations, lanelet.stations, np.hypot(*(lanelet.left - lanelet.right)[:, :2].T)) / 2
    return offsets - half_width, -offsets - half_width
