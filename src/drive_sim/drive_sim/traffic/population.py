"""Where road users come from and go. They exist around our car alone, so their number does not grow with the map."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from drive_sim.actor import Actor, Label
from drive_sim.drawn import Span, draw
from drive_sim.traffic.agent import Agent, Sway, random_size
from drive_sim.traffic.course import Course
from drive_sim.traffic.driver import Driver, braking_to_stop
from drive_sim.traffic.lane_change import lane_ends
from drive_sim.traffic.lookout import Lookout
from drive_sim.traffic.roads import WALKWAYS, Roads
from drive_sim.traffic.settings import TrafficSettings
from lanestack_core.lane_graph import Lanelet

RADIUS_M = 170.0
UNSEEN_M = 110.0  # once the drive has begun, nobody appears nearer than this
_FIRST_CLEARING_M = 12.0
_DAWDLING_S = 20.0
_STUCK_S = 90.0
_FASTEST_CYCLED_MPS = 17.0
_PLACE_M = 5


class Population:
    def __init__(self, roads: Roads, settings: TrafficSettings, rng: np.random.Generator, first_id: int) -> None:
        self._roads, self._settings, self._rng, self.ids = roads, settings, rng, count(first_id)
        densities = settings.vehicles_per_km, settings.cyclists_per_km, settings.pedestrians_per_km
        labels: tuple[Label, ...] = ("car", "bicycle", "pedestrian")
        self._per_m = {label: draw(span, rng) / 1000 for label, span in zip(labels, densities, strict=True)}
        self.is_renewed = any(self._per_m.values())

    def agent(self, label: Label, course: Course, station_m: float, pushiness: Span | None = None) -> Agent:
        driver, size, sway = self._character(label, course.legs[0].lanelet, pushiness)
        return _placed(Agent(Actor(next(self.ids), label, 0, 0, 0, 0, *size), driver, course, station_m, sway))

    def renew(self, agents: Sequence[Agent], ego: Agent, obstacles: Sequence[Actor], time_s: float) -> list[Agent]:
        """Those that stay, and as many newcomers as keep the density. At time 0, these may be anywhere."""
        staying = [agent for agent in agents if not self._leaves(agent, ego, time_s)]
        if not self.is_renewed:
            return staying
        lanelets = self._roads.graph.lanelets_near(ego.actor.x, ego.actor.y, RADIUS_M)
        for label, per_m in self._per_m.items():
            places = self._places([lanelet for lanelet in lanelets if per_m and _suits(lanelet, label)], ego)
            present = sum(agent.actor.label.replace("truck", "car") == label for agent in staying)
            wanted = round(per_m * _PLACE_M * len(places)) - present
            free = [place for place in places if place[2] > (UNSEEN_M if time_s else _FIRST_CLEARING_M)]
            for index in self._rng.permutation(len(free))[: max(2 * wanted, 0)]:
                truck = label == "car" and self._rng.random() < self._settings.truck_share
                lanelet, station_m, _ = free[index]
                agent = self._newcomer("truck" if truck else label, lanelet, station_m)
                if wanted > 0 and self._fits(agent, Lookout([ego, *staying], obstacles), staying, ego):
                    agent.moved_s = time_s
                    if lanelet.kind == "crossing":
                        agent.sets_off_s = time_s + float(self._rng.uniform(0, _DAWDLING_S))
                    staying.append(agent)
                    wanted -= 1
        return staying

    def _leaves(self, agent: Agent, ego: Agent, time_s: float) -> bool:
        distance_m = abs(agent.position - ego.position)
        off_the_map = agent.rear_m > agent.course.dead_end_m
        stuck = time_s - agent.moved_s > _STUCK_S and distance_m > UNSEEN_M / 2
        return off_the_map or (not agent.script and (distance_m > RADIUS_M + 20 or stuck))

    def _places(self, lanelets: Sequence[Lanelet], ego: Agent) -> list[tuple[Lanelet, float, float]]:
        """(lanelet, station, distance from our car), every _PLACE_M."""
        places = []
        for lanelet in lanelets:
            stations, points, _ = self._roads.samples(lanelet.id)
            rows = slice(int(self._rng.integers(_PLACE_M)), None, _PLACE_M)
            pairs = zip(stations[rows].tolist(), np.abs(points[rows] - ego.position).tolist(), strict=True)
            places += [(lanelet, station_m, away_m) for station_m, away_m in pairs if away_m < RADIUS_M]
        return places

    def _newcomer(self, label: Label, lanelet: Lanelet, station_m: float) -> Agent:
        driver, size, sway = self._character(label, lanelet, None)
        if lanelet.kind == "crossing":
            station_m = -float(self._rng.uniform(1.0, 2.0))
        course = Course(self._roads, lanelet.id, self.any_successor, station_m)
        return _placed(Agent(Actor(next(self.ids), label, 0, 0, 0, 0, *size), driver, course, station_m, sway))

    def _character(
        self, label: Label, lanelet: Lanelet, pushiness: Span | None
    ) -> tuple[Driver, tuple[float, float, float], Sway]:
        driver = Driver.of(label, draw(pushiness or self._settings.pushiness, self._rng), self._rng)
        size = random_size(label, self._rng)
        room_m = max(float(np.linalg.norm(lanelet.left - lanelet.right, axis=1).min() - size[1]) / 2 - 0.2, 0)
        wander_m = float(self._rng.uniform(-1, 1)) * min(room_m, 0.7 if label == "pedestrian" else 0.15)
        return driver, size, Sway(to_m=-min(room_m, 0.9) if label == "bicycle" and lanelet.kind == "road" else wander_m)

    def _fits(self, agent: Agent, lookout: Lookout, others: Sequence[Agent], ego: Agent) -> bool:
        """Gives it a speed from which it can stop for all that is ahead, and says whether others can stop for it."""
        own, driver, course = agent.actor, agent.driver, agent.course
        ahead = lookout.ahead_of(agent, 100)
        zones = [
            (leg.start_m + zone.start_m, leg.start_m + zone.end_m)
            for leg in course.legs
            for zone in self._roads.zones(leg.lanelet.id)
        ]
        lines = [leg.end_m for leg in course.legs if leg.lanelet.control != "none" and leg.end_m > agent.front_m]
        lines += [start_m for start_m, end_m in zones if end_m > agent.rear_m - 5]
        lines += [course.dead_end_m] * (own.label == "pedestrian" or lane_ends(agent, self._roads))
        room_m = min([ahead.gap_m - 3, *(line_m - agent.front_m - 0.5 for line_m in lines)])
        if room_m < 0:
            return False
        speed = min(agent.wanted_speed(), (driver.braking_mps2 * room_m) ** 0.5, room_m / driver.headway_s)
        agent.actor = replace(own, speed=speed)
        alone = Lookout([agent])
        for other in (ego, *others):
            if abs(other.position - agent.position) < 100:
                gap_m = alone.ahead_of(other, 100).gap_m
                if gap_m < 3 + 1.5 * other.actor.speed or braking_to_stop(max(other.actor.speed - speed, 0), gap_m) > 1:
                    return False
        return True

    def any_successor(self, lanelet: Lanelet) -> int:
        alike = [id for id in lanelet.successors if _same_users(self._roads.lanelet(id), lanelet)]
        return int(self._rng.choice(alike or lanelet.successors))


def _placed(agent: Agent) -> Agent:
    agent.move(0)
    return agent


def _suits(lanelet: Lanelet, label: Label) -> bool:
    if label == "pedestrian":
        return lanelet.kind in WALKWAYS
    if label == "bicycle":
        slow_outer_lane = lanelet.right_neighbour is None and lanelet.speed_limit_mps < _FASTEST_CYCLED_MPS
        return lanelet.kind == "cycle" or (lanelet.kind == "road" and slow_outer_lane)
    return lanelet.kind == "road"


def _same_users(one: Lanelet, other: Lanelet) -> bool:
    return one.kind == other.kind or (one.kind in WALKWAYS and other.kind in WALKWAYS)
