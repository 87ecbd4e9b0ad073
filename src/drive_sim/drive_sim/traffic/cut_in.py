"""A scripted move into our car's lane."""

from drive_sim.actor import Actor
from drive_sim.traffic.agent import Agent
from drive_sim.traffic.lane_change import change_to, lane_beside
from drive_sim.traffic.last_chance import closing_m
from drive_sim.traffic.roads import Roads
from drive_sim.traffic.script import Change

_NOTICE_S = 0.8  # until the move is plain to see
_SPARE_M = 2.0
_NEXT_CHANCES_S = 0.35  # it does not wait if a later move would be too late
_PULLING_AWAY_M = 5.0  # one that draws ahead moves within this of its gap
_SIGHT_M = 150.0


def consider_cut_in(agent: Agent, ego: Actor, roads: Roads, time_s: float) -> None:
    if not (script := agent.script) or not (cut_in := script.cut_in):
        return
    if cut_in.gap_m is None:
        due = time_s >= cut_in.at_s
    else:
        sooner = [(at_s - time_s, speed, rate) for at_s, speed, rate in script.changes]
        due = _is_the_moment(agent, ego, cut_in.gap_m, sorted([*sooner, *cut_in.changes]))
    if due and (beside := lane_beside(agent, roads, cut_in.side)):
        change_to(agent, *beside, cut_in.takes_s)
        later = [(time_s + after_s, speed, rate) for after_s, speed, rate in cut_in.changes]
        script.cut_in, script.changes = None, sorted([*script.changes, *later])


def _is_the_moment(agent: Agent, ego: Actor, wanted_m: float, changes: list[Change]) -> bool:
    own = agent.actor
    gap_m = agent.rear_m - agent.course.locate(complex(ego.x, ego.y), agent.station_m, _SIGHT_M)[0] - ego.length / 2
    least_m = closing_m(ego, _NOTICE_S, own.speed, changes) + _SPARE_M
    if ego.speed > own.speed:
        return least_m <= gap_m <= max(wanted_m, least_m + (ego.speed - own.speed + 1) * _NEXT_CHANCES_S)
    return 0 <= gap_m - max(wanted_m, least_m) <= _PULLING_AWAY_M
