"""Goals from the lane graph: keep the lane through its turns and stop lines, or change it, now or further on."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lanestack_core import polyline
from lanestack_core.arrays import Array
from planner.goals import Goal, Stop
from planner.lane_map import LaneMap, Match
from planner.motion import TIMES_S
from planner.options.routes import LEFT, Routes, Way
from planner.options.stop_lines import SHORT_OF_THE_LINE_M, StopLines
from planner.reference import STATIONS_M, STEP_M, Reference
from planner.situation import Situation

_SIDES = {LEFT: "left", -LEFT: "right"}
_LATER_S, _CHANGE_S, _SHORTEST_CHANGE_M = 2.0, 3.5, 14.0
_URGENT_M = 120.0  # a change that is due within this counts double
_LATENESS = 0.4  # of a change
_JUNCTION_ROOM_M = 1.0


class GraphGoals:
    """`first` are the goals to look into in any case, and `others()` those that may help when they are poor."""

    def __init__(self, situation: Situation, lanes: LaneMap, stop_lines: StopLines, target: Array | None) -> None:
        self._situation, self._lanes, self._stop_lines = situation, lanes, stop_lines
        self._routes = Routes(lanes, situation.scene.route, target)
        self._due_m = math.inf if target is None or target[0] < 0 else float(np.hypot(*target))
        last = situation.last_goal
        self._taken = {lanes.index[id] for id in last.lanes if id in lanes.index} if last else set()
        speed = situation.start.speed
        self._stations = STATIONS_M[: round((30 + (speed + 8) * TIMES_S[-1] + speed**2 / 4) / STEP_M)]
        self.first: list[Goal] = []
        self._spare: list[tuple[int, int]] = []
        if own := self._own_lane():
            self._own_way = self._routes.way(own.lane, own.station_m + self._stations[-1], self._taken)
            self._own = self._trace(self._own_way, own.station_m)
            self.first = [self._goal(self._own_way, own.station_m, self._own)]
            effort = self._routes.effort
            for side, lane, crossable in self._routes.neighbours(own.lane):
                needed = effort[lane] < effort[own.lane] - 0.5
                if needed or lane in self._taken:
                    self.first += self._changes(side, lane, later_too=needed)
                elif crossable:
                    self._spare.append((side, lane))

    def others(self) -> list[Goal]:
        return [goal for side, lane in self._spare for goal in self._changes(side, lane, later_too=False)]

    def _own_lane(self) -> Match | None:
        """Where lanes overlap, the one that the car was taking, or that its route takes."""
        (matches,) = self._lanes.matches(np.zeros((1, 3)))
        roads = [match for match in matches if self._lanes.lanes[match.lane].kind == "road"]
        inside = [match for match in roads if abs(match.offset_m) <= match.half_width_m] or roads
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
        return self._lanes.trace(way.chain, start_m + self._stations)

    def _changes(self, side: int, lane: int, later_too: bool) -> Iterator[Goal]:
        start_m = float(polyline.locate(polyline.cleaned(self._lanes.lanes[lane].centre), np.zeros(2))[0])
        way = self._routes.way(lane, start_m + self._stations[-1], self._taken)
        traced, name = self._trace(way, start_m), f"change to the {_SIDES[side]} lane"
        yield replace(self._goal(way, start_m, traced), name=name)
        speed = self._situation.start.speed
        begins_m, length_m = _LATER_S * speed, max(_CHANGE_S * speed, _SHORTEST_CHANGE_M)
        along = np.clip((self._stations - begins_m) / length_m, 0, 1)[:, None]
        apart_m = np.hypot(*(traced - self._own)[along[:, 0] < 1, :2].T)
        if later_too and speed > 2 and apart_m.max() < 2 * apart_m[0]:
            goal = self._goal(way, start_m, self._own + along**2 * (3 - 2 * along) * (traced - self._own))
            # It stands in for staying in lane while the car draws level with a gap, so it is that lane's goal.
            yield replace(goal, name=f"{name} later", detour=goal.detour + _LATENESS, lanes=self.first[0].lanes)

    def _goal(self, way: Way, start_m: float, traced: Array) -> Goal:
        vehicle, chain = self._situation.vehicle, [self._lanes.lanes[lane] for lane in way.chain]
        ends_m = np.cumsum([self._lanes.lengths_m[lane] for lane in way.chain]) - start_m
        links = np.minimum(np.searchsorted(ends_m, STATIONS_M), len(chain) - 1)
        limits = np.array([lane.speed_limit_mps if lane.speed_limit_mps > 0 else math.inf for lane in chain])
        neighbours = np.array([[lane.right_neighbour is not None, lane.left_neighbour is not None] for lane in chain])
        junction_m = _JUNCTION_ROOM_M * np.array([lane.turn != "none" for lane in chain])
        half_width = np.interp(STATIONS_M, self._stations, traced[:, 2])
        edges_m = (half_width * (1 + 2 * neighbours[links].T) + junction_m[links]) * [[-1], [1]]

        start, leave_by_m = self._situation.start, way.leave_by_m - start_m
        stops = [self._stop_lines.stop_at(*line, start) for line in zip(chain, ends_m.tolist(), strict=True)]
        if not chain[-1].successors:
            stops.append(Stop(ends_m[-1] - vehicle.front_m - SHORT_OF_THE_LINE_M, "the lane ends"))
        if _SHORTEST_CHANGE_M / 2 < leave_by_m < math.inf:
            stops.append(Stop(leave_by_m - _SHORTEST_CHANGE_M, "the route leaves the lane", binding=False))
        turn = next((lane.turn for lane in chain[:2] if lane.turn in ("left", "right")), "")
        return Goal(
            _for_the_body(traced[:, :2], vehicle.front_m),
            float(traced[:20, 2].min()),
            float(ends_m[-1]) if chain[-1].successors and ends_m[-1] < self._stations[-1] else math.inf,
            name=f"turn {turn}" if turn else "keep the lane",
            lanes=tuple(lane.id for lane in chain),
            speed_limit_mps=limits[links],
            edges_m=edges_m,
            stops=tuple(filter(None, stops)),
            detour=way.changes * (1 + _URGENT_M / max(min(leave_by_m, self._due_m), _SHORTEST_CHANGE_M)),
        )


def _for_the_body(centre: Array, front_m: float) -> Reference:
    """In a tight bend the front swings wide of the rear axle, which therefore keeps to the inside."""
    reference = Reference.along(centre)
    inwards_m = np.clip(reference.curvature[: len(centre)] * front_m**2 / 5, -0.5, 0.5)
    return reference.shifted(inwards_m) if np.abs(inwards_m).max() > 0.1 else reference
