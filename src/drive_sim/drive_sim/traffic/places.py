"""The places that a scenario names: the arms of our first junction, the crossings on our route, a road's edges."""

import cmath
import math
from collections.abc import Iterable

import numpy as np

from drive_sim.traffic.agent import Agent
from drive_sim.traffic.course import Choose, Course
from drive_sim.traffic.roads import Roads, joined_lane
from drive_sim.traffic.settings import Approach
from lanestack_core.errors import InputError
from lanestack_core.lane_graph import Lanelet

_REACH_M = 1000.0
_JUNCTION_M = 25.0  # from the middle of our way through it
_ARMS = {1: "right", 2: "oncoming", 3: "left"}  # by the quarter turns from our heading to theirs
_WIDEST_ROAD_M, _WIDEST_MEDIAN_M = 40.0, 8.0


class Places:
    """`way` is our car's course from its start, at `start_m`. `key` is the scenario's, to be named in an error."""

    def __init__(self, roads: Roads, ego: Agent) -> None:
        self._roads = roads
        leg = ego.course.leg_at(ego.station_m)
        self.start_m = ego.station_m - leg.start_m
        self.way = Course(roads, leg.lanelet.id, ego.course.choose, self.start_m + _REACH_M)

    def entries(self, road: Approach, turn: str | None, key: str) -> list[Lanelet]:
        """The lanelets that begin at that road's line."""
        ours = [leg.lanelet for leg in self.way.legs]
        if road == "main":
            if main := next(filter(None, (joined_lane(self._roads.graph, lanelet) for lanelet in ours)), None):
                return [main]
            raise InputError(key, "road: main needs a merge in map.features, and start.lane: ramp")
        if not (own := next((lanelet for lanelet in ours if lanelet.turn != "none"), None)):
            raise InputError(key, f"road: {road} needs a junction on our route")
        x, y, _ = own.centre[len(own.centre) // 2]
        found = [
            lanelet
            for lanelet in self._roads.graph.lanelets_near(x, y, _JUNCTION_M)
            if lanelet.kind == "road"
            and lanelet.turn != "none"
            and turn in (None, lanelet.turn)
            and all(self._roads.lanelet(id).turn == "none" for id in lanelet.predecessors)
            and _ARMS.get(round(cmath.phase(_heading(lanelet) / _heading(own)) / (math.pi / 2)) % 4) == road
        ]
        if not found:
            raise InputError(key, f"our first junction has no road: {road}" + (f" with turn: {turn}" if turn else ""))
        return found

    def crossing(self, number: int, key: str) -> tuple[float, tuple[float, float]]:
        """Its station on our way, and the offsets of its right and left ends."""
        found: dict[int, float] = {}
        for leg in self.way.legs:
            for zone in sorted(self._roads.zones(leg.lanelet.id), key=lambda zone: zone.start_m):
                if self._roads.lanelet(zone.other).kind == "crossing" and leg.start_m + zone.start_m > self.start_m:
                    found.setdefault(zone.other, leg.start_m + zone.start_m)
        if number > len(found):
            raise InputError(key, f"there is no crossing {number}: our route has {len(found)}")
        id, near_m = list(found.items())[number - 1]
        points = self._roads.samples(id).points
        station_m, _, _ = min((self.way.locate(point, near_m, 8) for point in points), key=lambda at: abs(at[1]))
        origin, onward = frame_at(self.way, station_m)
        right_m, left_m = sorted(((points[[0, -1]] - origin) / onward).imag.tolist())
        return station_m, (right_m, left_m)

    def edges(self, course: Course, station_m: float, key: str) -> tuple[float, float]:
        """The offsets of the outer edges of all the lanes there, on the right and on the left."""
        origin, onward = frame_at(course, station_m)
        offsets = []
        for lanelet in self._roads.graph.lanelets_near(origin.real, origin.imag, _WIDEST_ROAD_M):
            for border in (lanelet.left, lanelet.right) if lanelet.kind in ("road", "cycle") else ():
                local = (border[:, :2] @ (1, 1j) - origin) / onward
                for row in np.flatnonzero((local.real[:-1] < 0) != (local.real[1:] < 0)):
                    first, second = local[row : row + 2]
                    offsets.append((first + (second - first) * first.real / (first.real - second.real)).imag)
        right_m, left_m = -_outermost(-each for each in offsets), _outermost(offsets)
        if not (right_m and left_m):
            raise InputError(key, "ahead_m lies beyond the end of the road")
        return right_m, left_m

    def course_through(self, lanelet: Lanelet, station_m: float, choose: Choose) -> tuple[Course, float]:
        """A course over the lanelet, from far enough back to hold a station before its start, and that station."""
        onward: dict[int, int] = {}
        while station_m < 0 and (before := [id for id in lanelet.predecessors if id not in onward]):
            earlier = min(map(self._roads.lanelet, before), key=lambda each: each.turn in ("left", "right"))
            onward[earlier.id], lanelet, station_m = lanelet.id, earlier, station_m + earlier.length_m

        def chosen(at: Lanelet) -> int:
            return onward[at.id] if at.id in onward else choose(at)

        return Course(self._roads, lanelet.id, chosen, station_m), station_m


def frame_at(course: Course, station_m: float) -> tuple[complex, complex]:
    """The point there, and the unit vector onward."""
    origin, left = (course.place(station_m, offset_m)[0] for offset_m in (0, 1))
    return origin, (left - origin) / abs(left - origin) / 1j


def _heading(lanelet: Lanelet) -> complex:
    return complex(*(lanelet.centre[1] - lanelet.centre[0])[:2])


def _outermost(offsets: Iterable[float]) -> float:
    reached_m = 0.0
    for offset_m in sorted(offsets):
        if 0 < offset_m - reached_m < _WIDEST_MEDIAN_M:
            reached_m = float(offset_m)
    return reached_m
