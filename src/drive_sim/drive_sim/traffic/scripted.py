"""Puts a scenario's scripted road users on the road."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from drive_sim.drawn import draw, draw_count
from drive_sim.traffic.agent import Agent
from drive_sim.traffic.course import RUN_OUT_M, Course
from drive_sim.traffic.lane_change import SECONDS, lane_beside
from drive_sim.traffic.places import Places
from drive_sim.traffic.population import Population
from drive_sim.traffic.roads import Roads
from drive_sim.traffic.script import Change, CutIn, Script
from drive_sim.traffic.settings import Scripted, SpeedChange
from lanestack_core.errors import InputError

_KEY = "traffic.scripted"


class Casting:
    def __init__(self, roads: Roads, places: Places, population: Population, rng: np.random.Generator) -> None:
        self._roads, self._places, self._population, self._rng = roads, places, population, rng

    def agents(self, scripted: Scripted) -> list[Agent]:
        """None where the road has no such lane, unless it is to cut in. Some may start before the map does."""
        first = self._on_our_road(scripted) if scripted.road == "ours" else self._on_another_road(scripted)
        if not first:
            return []
        agents, rng = [first], self._rng
        bunch_left = draw_count(scripted.bunch, rng) if scripted.bunch else math.inf
        for _ in range(draw_count(scripted.count, rng) - 1):
            bunch_left, headway_s = bunch_left - 1, scripted.headway_s
            if scripted.bunch and not bunch_left:
                bunch_left, headway_s = draw_count(scripted.bunch, rng), scripted.bunch_headway_s
            agents.append(self._behind(agents[-1], scripted, draw(headway_s, rng)))
        return agents

    def _on_our_road(self, scripted: Scripted) -> Agent | None:
        assert scripted.ahead_m
        way, station_m = self._places.way, self._places.start_m + draw(scripted.ahead_m, self._rng)
        agent = self._agent(scripted, *self._places.course_through(way.legs[0].lanelet, station_m, way.choose))
        side = scripted.lane
        if scripted.cuts_in and not lane_beside(agent, self._roads, side):
            side = -side
        if side:
            if not (beside := lane_beside(agent, self._roads, side)):
                if scripted.cuts_in:
                    raise InputError(_KEY, "to cut in, it needs a second lane: set map.lanes to 2 or more")
                return None
            agent.course, agent.station_m = beside
            agent.move(0)
        script = self._script(agent, scripted, draw(scripted.speed_mps, self._rng))
        if scripted.cuts_in:
            script.cut_in = CutIn(
                side=-side,
                at_s=draw(scripted.cut_in_at_s, self._rng) if scripted.cut_in_at_s else math.inf,
                gap_m=draw(scripted.cut_in_gap_m, self._rng) if scripted.cut_in_gap_m else None,
                takes_s=draw(scripted.cut_in_takes_s, self._rng) if scripted.cut_in_takes_s else SECONDS,
                changes=tuple(self._changes(scripted.after_cut_in)),
            )
        return agent

    def _on_another_road(self, scripted: Scripted) -> Agent:
        entries, speed = self._places.entries(scripted.road, scripted.turn, _KEY), draw(scripted.speed_mps, self._rng)
        if scripted.arrives_s:
            station_m = -speed * draw(scripted.arrives_s, self._rng)
        else:
            assert scripted.ahead_m
            station_m = draw(scripted.ahead_m, self._rng)
        entry = entries[self._rng.integers(len(entries))]
        agent = self._agent(scripted, *self._places.course_through(entry, station_m, self._population.any_successor))
        self._script(agent, scripted, speed)
        return agent

    def _behind(self, leader: Agent, scripted: Scripted, headway_s: float) -> Agent:
        leg, speed = leader.course.leg_at(leader.station_m), leader.actor.speed
        agent = self._agent(scripted, leader.course, leader.station_m)
        agent.driver = replace(agent.driver, headway_s=min(agent.driver.headway_s, headway_s))
        station_m = leader.rear_m - agent.driver.standing_gap_m - speed * headway_s - agent.actor.length / 2
        agent.course, agent.station_m = self._places.course_through(
            leg.lanelet, station_m - leg.start_m, leader.course.choose
        )
        _check_place(agent.course, agent.station_m)
        agent.move(0)
        self._script(agent, scripted, speed)
        return agent

    def _agent(self, scripted: Scripted, course: Course, station_m: float) -> Agent:
        _check_place(course, station_m)
        agent = self._population.agent(scripted.label, course, station_m, scripted.pushiness)
        agent.driver = replace(agent.driver, top_speed_mps=math.inf)
        return agent

    def _script(self, agent: Agent, scripted: Scripted, speed_mps: float) -> Script:
        agent.actor = replace(agent.actor, speed=speed_mps)
        agent.script = Script(speed_mps, changes=self._changes(scripted.changes))
        return agent.script

    def _changes(self, changes: Sequence[SpeedChange]) -> list[Change]:
        rng = self._rng
        return sorted((draw(each.at_s, rng), draw(each.speed_mps, rng), draw(each.rate_mps2, rng)) for each in changes)


def _check_place(course: Course, station_m: float) -> None:
    if station_m > course.dead_end_m:
        raise InputError(_KEY, "ahead_m lies beyond the end of the road")
    if station_m < -0.9 * RUN_OUT_M:
        raise InputError(_KEY, "one would start kilometres before the map: lower count, headway_s or arrives_s")
