"""Our car as other drivers see it: in the lane that it is nearest to, and indicating the turns of its route."""

import cmath
from collections.abc import Sequence

import numpy as np

from drive_sim.actor import Actor
from drive_sim.traffic.agent import Agent
from drive_sim.traffic.course import Course
from drive_sim.traffic.driver import Driver
from drive_sim.traffic.roads import Roads
from lanestack_core.lane_graph import Lanelet

_IN_LANE_M = 2.0
_SIGNAL_MATTERS_M = 60.0


class EgoTracker:
    def __init__(self, roads: Roads, ego: Actor, route: Sequence[int]) -> None:
        self._roads, self._route = roads, set(route)
        self._next = dict(zip(route[-2::-1], route[:0:-1], strict=True))
        found = self._find(ego) or (Course(roads, route[0], self._onward, 0), 0.0)
        self.agent = Agent(ego, Driver.of("car", 0.5, np.random.default_rng(0)), *found)

    def update(self, ego: Actor, time_s: float) -> None:
        agent = self.agent
        agent.actor = ego
        agent.station_m, offset_m, _ = agent.course.locate(agent.position, agent.station_m, 10)
        agent.course.advance(agent.station_m)
        if abs(offset_m) > _IN_LANE_M and (found := self._find(ego)):
            agent.course, agent.station_m = found
        for leg in agent.course.legs:
            if leg.lanelet.signal and 0 < leg.end_m - agent.front_m < _SIGNAL_MATTERS_M:
                agent.facing_red = leg.lanelet.id if leg.lanelet.signal.colour(time_s) == "red" else None
                break

    def _onward(self, lanelet: Lanelet) -> int:
        straight_first = sorted(lanelet.successors, key=lambda id: self._roads.lanelet(id).turn in ("left", "right"))
        return self._next.get(lanelet.id, straight_first[0])

    def _find(self, ego: Actor) -> tuple[Course, float] | None:
        found = []
        for lanelet in self._roads.graph.lanelets_near(ego.x, ego.y, _IN_LANE_M):
            stations, points, _ = self._roads.samples(lanelet.id)
            distances = np.abs(points - complex(ego.x, ego.y))
            row = int(distances.argmin())
            along = (np.gradient(points)[row] * cmath.rect(1, -ego.yaw)).real > 0
            if lanelet.kind == "road" and along and distances[row] < _IN_LANE_M:
                found.append((lanelet.id not in self._route, float(distances[row]), lanelet.id, float(stations[row])))
        if not found:
            return None
        *_, id, station_m = min(found)
        return Course(self._roads, id, self._onward, station_m), station_m
