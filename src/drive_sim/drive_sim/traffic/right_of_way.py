"""Who goes first where courses cross or join.

A road user enters a run of such zones only with a claim to all of them. It gets one if no rival holds a claim, and if
every rival with priority is far enough off. Claims are taken one road user at a time, so two never conflict.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from drive_sim.traffic.agent import Agent
from drive_sim.traffic.driver import braking_to_stop
from drive_sim.traffic.lookout import Sighting
from drive_sim.traffic.roads import Roads

_RANKS = {"stop": 0, "yield": 2, "none": 4, "signal": 4, "red": -2}
_ON_FOOT = 9
_CONTROL_HOLDS_M = 25.0  # beyond its line
_PATIENCE_S = 10.0
_SIGHT_M = 120.0
_WAITING_MPS = 0.3
_STILL_STOPS = 0.8  # the share of comfortable braking, above which a claim is taken, and is no longer given up


class _Passage(NamedTuple):
    """One agent's way through one zone, in its own stations."""

    agent: Agent
    lanelets: tuple[int, int]  # its own, and the other
    start_m: float
    end_m: float
    line_m: float  # where to wait
    rank: int
    merging: bool


class RightOfWay:
    def __init__(self, roads: Roads, agents: Sequence[Agent], ego: Agent, time_s: float) -> None:
        self._ego, self._time_s = ego, time_s
        self._passages = {agent: sorted(_passages(roads, agent), key=lambda way: way.start_m) for agent in agents}
        self._users: dict[tuple[int, int], list[_Passage]] = defaultdict(list)
        for ways in self._passages.values():
            for way in ways:
                self._users[way.lanelets].append(way)
        # Nobody knows what our car will do, so it holds whatever it could not stop for.
        run = self._run(ego, -math.inf)
        ego.claimed_to_m = max(way.end_m for way in run) if run and _too_late(ego, run[0].start_m) else -math.inf
        ego.held = ego.actor.speed < _WAITING_MPS

    def waiting_line_m(self, agent: Agent, stop_line_m: float, ahead: Sighting) -> float:
        """The station at which the agent has to wait, if any. It takes or gives up its claim."""
        claimed = [way for way in self._passages[agent] if way.end_m <= agent.claimed_to_m]
        if claimed and claimed[0].start_m - agent.front_m > 1 and not _too_late(agent, claimed[0].line_m):
            agent.claimed_to_m = -math.inf
        run = self._run(agent, agent.claimed_to_m)
        agent.held = stop_line_m < math.inf
        if not run or stop_line_m < run[0].end_m:
            return math.inf
        line_m, end_m = run[0].line_m, max(way.end_m for way in run)
        jammed = ahead.speed < _WAITING_MPS and agent.front_m + ahead.gap_m < end_m + agent.actor.length + 1
        agent.held = jammed or any(self._gives_way(way, rival) for way in run for rival in self._rivals(way))
        if agent.held and line_m > agent.front_m - 1:
            return line_m
        if _too_late(agent, line_m - 3):
            agent.claimed_to_m = end_m
        return math.inf

    def _run(self, agent: Agent, after_m: float) -> list[_Passage]:
        """The next passages, as far as there is no room to wait between them."""
        run: list[_Passage] = []
        for way in self._passages[agent]:
            if run and way.start_m > max(each.end_m for each in run) + agent.actor.length + 2:
                break
            if way.end_m > after_m:
                run.append(way)
        return run

    def _rivals(self, way: _Passage) -> Iterator[_Passage]:
        return (rival for rival in self._users.get(way.lanelets[::-1], ()) if rival.agent is not way.agent)

    def _is_let_in(self, way: _Passage) -> bool:
        """One that has long been first in the queue. Others wait for it by turns, since it may be stuck for good."""
        agent = way.agent
        first = agent.stopping_for is None and way.line_m - agent.front_m < 3 and agent.actor.label != "pedestrian"
        return first and (self._time_s - agent.moved_s) % (2 * _PATIENCE_S) > _PATIENCE_S

    def _gives_way(self, way: _Passage, rival: _Passage) -> bool:
        agent, other = way.agent, rival.agent
        if other is self._ego and agent.driver.insists and way.rank > rival.rank:
            return False
        if rival.end_m <= other.claimed_to_m:
            # Behind one that has joined the lane, it is enough to keep one's distance.
            return not (way.merging and other.rear_m > (rival.start_m + rival.end_m) / 2)
        if other is self._ego and other.held:
            waiting = rival.line_m - other.front_m < 4 and rival.rank > _RANKS["red"]
            return waiting and agent.driver.courteous and agent.actor.speed > _WAITING_MPS
        if other.held and self._is_let_in(rival) and other.moved_s < agent.moved_s:
            return not _too_late(agent, way.line_m) or agent.actor.speed < 3
        if other.held and (other.actor.speed < _WAITING_MPS or rival.rank <= way.rank):
            return False
        arrives_s = _time_to(other, rival.start_m - other.front_m)
        if rival.rank == _ON_FOOT:
            return arrives_s < _time_to(agent, way.end_m - agent.rear_m)
        if rival.rank == way.rank:
            return arrives_s < _time_to(agent, way.start_m - agent.front_m)
        if rival.rank > way.rank:
            return arrives_s < _time_to(agent, way.end_m - agent.rear_m) + agent.driver.margin_s
        # Even with priority, a pedestrian steps out only if drivers have time to stop.
        return way.rank == _ON_FOOT and arrives_s < 1.5 + agent.driver.margin_s and other.actor.speed > 2


def _passages(roads: Roads, agent: Agent) -> Iterator[_Passage]:
    control, control_m = "none", -math.inf
    for leg in agent.course.legs:
        lanelet = leg.lanelet
        if leg.start_m > agent.station_m + _SIGHT_M:
            return
        for zone in roads.zones(lanelet.id) if leg.end_m > agent.rear_m else ():
            start_m, end_m = leg.start_m + zone.start_m, leg.start_m + zone.end_m
            controlled = start_m - control_m < _CONTROL_HOLDS_M
            rank = _RANKS["yield" if zone.tapering else control if controlled else "none"] - (lanelet.turn == "left")
            if end_m > agent.rear_m:
                line_m = min(start_m, control_m) if controlled and control_m > agent.front_m else start_m
                rank = _ON_FOOT if lanelet.kind == "crossing" else rank
                yield _Passage(agent, (lanelet.id, zone.other), start_m, end_m, line_m, rank, zone.merging)
        if lanelet.control != "none":
            control, control_m = "red" if agent.facing_red == lanelet.id else lanelet.control, leg.end_m


def _too_late(agent: Agent, line_m: float) -> bool:
    speed, distance_m = agent.actor.speed, line_m - agent.front_m
    return braking_to_stop(speed, distance_m) > _STILL_STOPS * agent.driver.braking_mps2 or distance_m < 0


def _time_to(agent: Agent, distance_m: float) -> float:
    """Gathering speed as its driver would, up to a junction's pace."""
    speed, acceleration, distance_m = agent.actor.speed, agent.driver.acceleration_mps2, max(distance_m, 0.0)
    gathering_s = (math.sqrt(speed**2 + 2 * acceleration * distance_m) - speed) / acceleration
    return max(gathering_s, distance_m / max(speed, min(agent.driver.top_speed_mps, 8.0)))
