"""All road users, step by step. The same seed and the same moves of our car give the same traffic."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from drive_sim.actor import Actor
from drive_sim.traffic.agent import Agent
from drive_sim.traffic.ego import EgoTracker
from drive_sim.traffic.lane_change import change_to, consider_change, lane_beside, lane_ends
from drive_sim.traffic.lookout import NOBODY, Lookout
from drive_sim.traffic.population import RADIUS_M, Population
from drive_sim.traffic.right_of_way import RightOfWay
from drive_sim.traffic.roads import Roads
from drive_sim.traffic.settings import TrafficSettings
from drive_sim.traffic.signs import stop_line_m
from lanestack_core.lane_graph import LaneGraph

Obstacles = Callable[[float, float, float], Sequence[Actor]]  # what stands in lanes within a radius of (x, y)

_DECISION_S = 0.15  # also a driver's time to react
_SLOW_DECISIONS = 8  # lanes are changed, and road users come and go, at every eighth decision
_ROOM_TO_PULL_OUT_M = 12.0


class Traffic:
    def __init__(
        self,
        graph: LaneGraph,
        settings: TrafficSettings,
        seed: int,
        ego: Actor,
        route: Sequence[int],
        obstacles: Obstacles = lambda x, y, radius_m: (),
    ) -> None:
        self._roads, self._find_obstacles = Roads(graph), obstacles
        self._ego = EgoTracker(self._roads, ego, route)
        self._population = Population(self._roads, settings, np.random.default_rng(seed), ego.id + 1)
        self._agents = [
            agent for script in settings.scripted if (agent := self._population.scripted(script, self._ego.agent))
        ]
        self._decisions = 0
        self._renew(0.0)

    @property
    def actors(self) -> list[Actor]:
        """Without our car."""
        return [agent.actor for agent in self._agents]

    def step(self, time_s: float, dt_s: float, ego: Actor) -> None:
        """From `time_s`, at which our car is as given, to `dt_s` later."""
        if time_s >= self._decisions * _DECISION_S:
            self._decisions += 1
            self._ego.update(ego)
            if self._decisions % _SLOW_DECISIONS == 0:
                self._renew(time_s)
            if self._agents:
                self._decide(time_s, max(dt_s, _DECISION_S))
        for agent in self._agents:
            agent.move(dt_s)

    def _renew(self, time_s: float) -> None:
        ego = self._ego.agent
        self._obstacles = self._find_obstacles(ego.actor.x, ego.actor.y, RADIUS_M)
        self._agents = self._population.renew(self._agents, ego, self._obstacles, time_s)

    def _decide(self, time_s: float, period_s: float) -> None:
        everyone = [self._ego.agent, *self._agents]
        lookout = Lookout(everyone, self._obstacles)
        for agent in self._agents:
            if self._changes_lane(agent, lookout, time_s):
                lookout = Lookout(everyone, self._obstacles)
        on_wheels = Lookout([agent for agent in everyone if agent.actor.label != "pedestrian"])
        right_of_way = RightOfWay(self._roads, everyone, self._ego.agent, time_s)
        for agent in self._agents:
            own, driver = agent.actor, agent.driver
            on_foot = own.label == "pedestrian"
            ahead, reach_m = NOBODY, 3 if on_foot else min(30 + 4 * own.speed, 140)
            if not on_foot or agent.course.leg_at(agent.station_m).lanelet.kind == "crossing":
                ahead = (on_wheels if on_foot else lookout).ahead_of(agent, reach_m)
            line_m = stop_line_m(agent, time_s)
            line_m = min(line_m, right_of_way.waiting_line_m(agent, line_m, ahead), self._end_m(agent))
            if agent.script:
                wish = agent.script.acceleration(time_s, own.speed, period_s)
                wish = min(wish, max(agent.wanted_speed(limit_share=math.inf) - own.speed, -driver.braking_mps2))
            else:
                wish = driver.freely(own.speed, agent.wanted_speed())
            limits = [driver.behind(own.speed, *ahead), driver.before_line(own.speed, line_m - agent.front_m)]
            agent.acceleration = min(wish, *limits)
            if own.speed > 0.1:
                agent.moved_s = time_s

    def _changes_lane(self, agent: Agent, lookout: Lookout, time_s: float) -> bool:
        course, script = agent.course, agent.script
        if script:
            if time_s >= script.cut_in_at_s and (beside := lane_beside(agent, self._roads, script.cut_in_side)):
                change_to(agent, *beside)
                script.cut_in_at_s = math.inf
        elif agent.actor.label in ("car", "truck") and (self._decisions + agent.actor.id) % _SLOW_DECISIONS == 0:
            consider_change(agent, self._roads, lookout)
        return agent.course is not course

    def _end_m(self, agent: Agent) -> float:
        """Vehicles drive off the edge of the map, but not off a lane that ends; pedestrians stay where they arrive."""
        if agent.actor.label == "pedestrian":
            return agent.course.dead_end_m + 0.5
        return agent.course.dead_end_m - _ROOM_TO_PULL_OUT_M if lane_ends(agent, self._roads) else math.inf
