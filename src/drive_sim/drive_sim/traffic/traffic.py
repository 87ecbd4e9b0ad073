"""All road users, step by step. The same seed and the same moves of our car give the same traffic."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from drive_sim.actor import Actor
from drive_sim.traffic.agent import Agent
from drive_sim.traffic.cut_in import consider_cut_in
from drive_sim.traffic.ego import EgoTracker
from drive_sim.traffic.lane_change import consider_change, lane_ends
from drive_sim.traffic.lookout import NOBODY, Lookout
from drive_sim.traffic.parked import park_row
from drive_sim.traffic.places import Places
from drive_sim.traffic.population import RADIUS_M, Population
from drive_sim.traffic.right_of_way import RightOfWay
from drive_sim.traffic.roads import Roads
from drive_sim.traffic.scripted import Casting
from drive_sim.traffic.settings import TrafficSettings
from drive_sim.traffic.signs import stop_line_m
from drive_sim.traffic.walker import Crosser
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
        rng = np.random.default_rng(seed)
        self._population = population = Population(self._roads, settings, rng, ego.id + 1)
        places = Places(self._roads, self._ego.agent)
        casting = Casting(self._roads, places, population, rng)
        self._agents = [agent for scripted in settings.scripted for agent in casting.agents(scripted)]
        self._walkers = [Crosser(walker, places, population.ids, rng) for walker in settings.walkers]
        self._parked = [actor for parked in settings.parked for actor in park_row(parked, places, population.ids, rng)]
        self._parked += [walker.cover for walker in self._walkers if walker.cover]
        self._decisions = 0
        self._renew(0.0)

    @property
    def actors(self) -> list[Actor]:
        """Without our car, and without scripted ones that have yet to reach the map."""
        present = [agent.actor for agent in self._agents if not agent.script or agent.front_m > 0]
        return [*present, *self._parked, *(walker.actor for walker in self._walkers)]

    def step(self, time_s: float, dt_s: float, ego: Actor) -> None:
        """From `time_s`, at which our car is as given, to `dt_s` later."""
        if time_s >= self._decisions * _DECISION_S:
            self._decisions += 1
            self._ego.update(ego, time_s)
            if self._decisions % _SLOW_DECISIONS == 0:
                self._renew(time_s)
            for walker in self._walkers:
                walker.watch(ego)
            if self._agents:
                self._decide(time_s, max(dt_s, _DECISION_S))
        for walker in self._walkers:
            walker.move(dt_s, ego, [agent.actor for agent in self._agents if agent.actor.label != "pedestrian"])
        for agent in self._agents:
            agent.move(dt_s)

    def _renew(self, time_s: float) -> None:
        ego = self._ego.agent
        if self._agents or self._population.is_renewed:
            self._obstacles = [*self._find_obstacles(ego.actor.x, ego.actor.y, RADIUS_M), *self._parked]
            self._agents = self._population.renew(self._agents, ego, self._obstacles, time_s)

    def _decide(self, time_s: float, period_s: float) -> None:
        everyone = [self._ego.agent, *self._agents]
        obstacles = [*self._obstacles, *(walker.actor for walker in self._walkers)]
        lookout = Lookout(everyone, obstacles)
        for agent in self._agents:
            if self._changes_lane(agent, lookout, time_s):
                lookout = Lookout(everyone, obstacles)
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
        course = agent.course
        if agent.script:
            consider_cut_in(agent, self._ego.agent.actor, self._roads, time_s)
        elif agent.actor.label in ("car", "truck") and (self._decisions + agent.actor.id) % _SLOW_DECISIONS == 0:
            consider_change(agent, self._roads, lookout)
        return agent.course is not course

    def _end_m(self, agent: Agent) -> float:
        """Vehicles drive off the edge of the map, but not off a lane that ends; pedestrians stay where they arrive."""
        if agent.actor.label == "pedestrian":
            return agent.course.dead_end_m + 0.5
        return agent.course.dead_end_m - _ROOM_TO_PULL_OUT_M if lane_ends(agent, self._roads) else math.inf
