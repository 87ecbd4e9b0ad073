"""Goals from the lane graph: keep the lane through its turns and stop lines, or change it, now or further on."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.scene import Lane
from planner.goals import Goal, Stop
from planner.lane_map import LaneMap, Match
from planner.motion import TIMES_S, within
from planner.options.body import axle_reference
from planner.options.routes import LEFT, Routes, Way
from planner.options.stop_lines import SHORT_OF_THE_LINE_M, StopLines
from planner.pedals import DISTANCE, Pedals
from planner.reference import STATIONS_M, STEP_M
from planner.search.arrival import Target
from planner.situation import Situation

_SIDES = {LEFT: "left", -LEFT: "right"}
_TO_PULL_OUT_M = 6.0  # is left before the end of a lane, if the brakes allow
_CHANGE_S, _SHORTEST_CHANGE_M = 3.0, 14.0
_EARLY_SHARE = 0.15  # of a change lies before the beginning of its lane
_URGENT_M = 200.0  # a change that is due within this counts double
_ASTRAY_M, _LOST = 30.0, 3.0  # this far off the route counts as a change of lane, up to so many
_LATER_S, _PLACES_M = (0.5, 2.5), 15.0  # later changes begin at fixed places, or they could be put off for ever
_LATENESS = (0, 1.5, 4), (0.15, 0.25, 0.4)  # seconds, and the share of the cost of not changing at all
_BEHIND = 8  # rows that are smoothed too, so that the reference does not shift as the car drives into a bend
_JUNCTION_ROOM_M, _NEAR_M = 1.0, 45.0
_SAME_LINE_M = 8.0


class GraphGoals:
    """`first` are the goals to look into in any case, and `others()` those that may help when they are poor."""

    def __init__(self, situation: Situation, lanes: LaneMap, stop_lines: StopLines, target: Target | None) -> None:
        self._situation, self._lanes, self._stop_lines = situation, lanes, stop_lines
        self._routes = Routes(lanes, situation.scene.route, target.middle if target else None)
        self._due_m = target.due_m(situation.start.speed) if target else math.inf
        last = situation.last_goal
        self._taken = {lanes.index[id] for id in last.lanes if id in lanes.index} if last else set()
        speed = situation.start.speed
        self._stations = (
            STATIONS_M[: round((40 + (speed + 8) * TIMES_S[-1] + speed**2 / 4) / STEP_M)] - _BEHIND * STEP_M
        )
        self.first: list[Goal] = []
        self._spare: list[tuple[int, int]] = []
        if own := self._own_lane():
            way = self._routes.way(own.lane, own.station_m + self._stations[-1], self._taken)
            self._own_way = self._left_in_time(way, own.station_m)
            self._own, self._own_m = self._trace(self._own_way, own.station_m), own.station_m
            self._own_lines = _lines(*self._chain(self._own_way, own.station_m))
            self.first = [self._goal(self._own_way, own.station_m, self._own)]
            effort = self._routes.effort
            for side, lane, crossable in self._routes.neighbours(own.lane):
                needed = effort[lane] < effort[own.lane] - 0.5
                if needed or lane in self._taken:
                    self.first += self._changes(side, lane, later_too=needed)
                elif crossable:
                    self._spare.append((side, lane))
            if len(self.first) == 1 and self._own_way.changes:
                self.first += self._coming_change(own.station_m)

    def others(self) -> list[Goal]:
        return [goal for side, lane in self._spare for goal in self._changes(side, lane, later_too=False)]

    def _own_lane(self) -> Match | None:
        """Where lanes overlap, the one that the car was taking, or that its route takes."""
        (matches,) = self._lanes.matches(np.zeros((1, 3)))
        roads = [match for match in matches if self._lanes.lanes[match.lane].kind == "road"]
        turning = {lane for lane in self._taken if self._lanes.lanes[lane].turn != "none"}  # no paint marks those
        inside = [each for each in roads if abs(each.offset_m) <= each.half_width_m or each.lane in turning] or roads
        effort, on_route = self._routes.effort, self._routes.on_route
        return min(
            inside,
            key=lambda match: (
                effort[match.lane] == math.inf,
                match.lane not in self._taken,
                match.lane not in on_route,
            ),
            default=None,
        )

    def _trace(self, way: Way, start_m: float) -> Array:
        lanes, known = self._lanes, self._taken | self._routes.on_route
        before = sorted(
            lanes.predecessors[way.chain[0]],
            key=lambda lane: (lane not in known, lanes.lanes[lane].turn in ("left", "right")),
        )[:1]
        return lanes.trace(
            [*before, *way.chain], start_m + sum(lanes.lengths_m[lane] for lane in before) + self._stations
        )

    def _changes(self, side: int, lane: int, later_too: bool) -> Iterator[Goal]:
        start_m = float(polyline.locate(polyline.cleaned(self._lanes.lanes[lane].centre), np.zeros(2))[0])
        way = self._routes.way(lane, start_m + self._stations[-1], self._taken)
        traced, name = self._trace(way, start_m), f"change to the {_SIDES[side]} lane"
        goal = self._goal(way, start_m, traced)
        room_m = self._dead_end_m(self._own_way) - self._own_m
        yield replace(goal, name=name, detour=goal.detour or self._straying(way), room_m=room_m)
        speed = self._situation.start.speed
        length_m, own = max(_CHANGE_S * speed, _SHORTEST_CHANGE_M), self.first[0]
        for later_m in self._later_m(speed, length_m) if later_too and speed > 2 else ():
            along = np.clip((self._stations - later_m) / length_m, 0, 1)[:, None]
            apart_m = np.hypot(*(traced - self._own)[along[:, 0] < 1, :2][_BEHIND:].T)
            if apart_m.max() < 2 * apart_m[0] + 1:
                goal = self._goal(way, start_m, self._own + along**2 * (3 - 2 * along) * (traced - self._own))
                # It stands in for staying in lane while the car draws level with a gap, so it is that lane's goal.
                detour = goal.detour + float(np.interp(later_m / speed, *_LATENESS)) * (own.detour - goal.detour)
                yield replace(goal, name=f"{name} in {later_m:.0f} m", detour=detour, lanes=own.lanes)

    def _left_in_time(self, way: Way, station_m: float) -> Way:
        """A lane that has to be left, and is lost from view so near, may well end there."""
        seen_m = sum(self._lanes.lengths_m[lane] for lane in way.chain)
        is_lost = way.changes and seen_m - station_m < _NEAR_M
        return way._replace(leave_by_m=min(way.leave_by_m, seen_m)) if is_lost else way

    def _dead_end_m(self, way: Way) -> float:
        goes_on = self._lanes.lanes[way.chain[-1]].successors
        return math.inf if goes_on else sum(self._lanes.lengths_m[lane] for lane in way.chain)

    def _straying(self, way: Way) -> float:
        """Leaving the route is a detour even if no change of lane undoes it, as in going round a roundabout again."""
        if self._own_way.changes or self._own_way.chain[0] not in self._routes.on_route:
            return 0.0
        return min(max(self._routes.astray_m(way) - self._routes.astray_m(self._own_way), 0) / _ASTRAY_M, _LOST)

    def _later_m(self, speed: float, length_m: float) -> list[float]:
        """Only as late as leaves room to stop in comfort instead, before our own lane has to be left."""
        stop_m = speed + speed**2 / (2 * self._situation.settings.braking_mps2) + _SHORTEST_CHANGE_M
        latest_m = min(self._due_m - length_m, self._own_way.leave_by_m - self._own_m - stop_m)
        places = {math.ceil((self._own_m + later_s * speed) / _PLACES_M) for later_s in _LATER_S}
        return [later_m for place in sorted(places) if (later_m := place * _PLACES_M - self._own_m) < latest_m]

    def _coming_change(self, station_m: float) -> Iterator[Goal]:
        """Into a lane that begins beside one of the next few of our own."""
        chain, effort, speed = self._own_way.chain, self._routes.effort, self._situation.start.speed
        begins_m, length_m = -station_m, max(_CHANGE_S * speed, _SHORTEST_CHANGE_M)
        for link, (before, lane) in enumerate(pairwise(chain), 1):
            begins_m += self._lanes.lengths_m[before]
            for side, beside, _ in self._routes.neighbours(lane) if begins_m < length_m else ():
                if effort[beside] < effort[lane] - 0.5:
                    way = self._routes.way(beside, self._stations[-1], self._taken)
                    along = np.clip((self._stations - begins_m) / length_m + _EARLY_SHARE, 0, 1)[:, None]
                    apart = self._lanes.trace(way.chain, self._stations - begins_m) - self._own
                    joined = Way(chain[:link] + way.chain, way.changes, way.leave_by_m + begins_m + station_m)
                    goal = self._goal(joined, station_m, self._own + along**2 * (3 - 2 * along) * apart)
                    yield replace(goal, name=f"change to the {_SIDES[side]} lane where it begins")
                    return

    def _chain(self, way: Way, start_m: float) -> tuple[list[Lane], Array]:
        """Its lanes, and the station of each one's end."""
        ends_m = np.cumsum([self._lanes.lengths_m[lane] for lane in way.chain]) - start_m
        return [self._lanes.lanes[lane] for lane in way.chain], ends_m

    def _with_own_lines(self, lines: list[tuple[Lane, float]], traced: Array) -> list[tuple[Lane, float]]:
        """Our own lane's line holds for one beside it that shows none, or the car would go round a red light."""
        for lane, end_m in self._own_lines:
            row = min(int(self._stations.searchsorted(end_m)), len(traced) - 1)
            is_beside = math.dist(traced[row, :2], self._own[row, :2]) < _SAME_LINE_M
            if is_beside and all(abs(other_m - end_m) > _SAME_LINE_M for _, other_m in lines):
                lines = [*lines, (lane, end_m)]
        return lines

    def _goal(self, way: Way, start_m: float, traced: Array) -> Goal:
        vehicle, (chain, ends_m) = self._situation.vehicle, self._chain(way, start_m)
        links = ends_m[:-1].searchsorted(STATIONS_M)
        limits = np.array([lane.speed_limit_mps if lane.speed_limit_mps > 0 else math.inf for lane in chain])
        neighbours = np.array([[lane.right_neighbour is not None, lane.left_neighbour is not None] for lane in chain])
        junction_m = _JUNCTION_ROOM_M * np.array([lane.turn != "none" for lane in chain])
        half_width = np.interp(STATIONS_M, self._stations, traced[:, 2])
        edges_m = half_width * (1.0 + 2 * neighbours.T).take(links, axis=1) + junction_m[links]
        edges_m[0] *= -1

        start, leave_by_m = self._situation.start, way.leave_by_m - start_m
        lines = self._with_own_lines(_lines(chain, ends_m), traced)
        stops = [self._stop_lines.stop_at(*line, start) for line in lines]
        if not chain[-1].successors:
            last_m = ends_m[-1] - vehicle.front_m - SHORT_OF_THE_LINE_M
            spare_m = last_m - Pedals.urgent(vehicle).stop(start)[DISTANCE, -1] if way.changes else 0
            stops.append(Stop(last_m - within(spare_m, 0, _TO_PULL_OUT_M), "the lane ends"))
        if _SHORTEST_CHANGE_M / 2 < leave_by_m < math.inf:
            stops.append(Stop(leave_by_m - _SHORTEST_CHANGE_M, "the route leaves the lane", binding=False))
        turn = next((lane.turn for lane in chain[:2] if lane.turn in ("left", "right")), "")
        return Goal(
            axle_reference(traced, _BEHIND, vehicle),
            float(traced[_BEHIND : _BEHIND + 20, 2].min()),
            max(float(ends_m[-1]), STEP_M) if chain[-1].successors and ends_m[-1] < self._stations[-1] else math.inf,
            name=f"turn {turn}" if turn else "keep the lane",
            lanes=tuple(lane.id for lane in chain),
            speed_limit_mps=limits[links],
            edges_m=edges_m,
            stops=tuple(filter(None, stops)),
            detour=way.changes * (1 + _URGENT_M / max(min(leave_by_m, self._due_m), 2 * _SHORTEST_CHANGE_M)),
        )


def _lines(chain: list[Lane], ends_m: Array) -> list[tuple[Lane, float]]:
    """The lanes that end at a stop line, each with its station."""
    return [(lane, end_m) for lane, end_m in zip(chain, ends_m.tolist(), strict=True) if lane.control != "none"]
