"""Changes of lane: to get on, to keep right, or to leave a lane that ends. After MOBIL (Kesting et al., 2007)."""

import numpy as np

from drive_sim.traffic.agent import Agent, Sway
from drive_sim.traffic.course import AHEAD_M, Course
from drive_sim.traffic.lookout import Lookout
from drive_sim.traffic.roads import Roads

_GAINS_MPS2 = {1: 0.5, -1: -0.05}  # what a move to the left, and one to the right, has to gain
SECONDS, _SHORTEST_M = 4.0, 14.0
_REACH_M = 90.0
_SETTLING_M = 60.0


def consider_change(agent: Agent, roads: Roads, lookout: Lookout) -> None:
    own, driver, must = agent.actor, agent.driver, lane_ends(agent, roads)
    if agent.station_m < agent.sway.end_m + (0 if must else _SETTLING_M):
        return
    free = driver.freely(own.speed, agent.wanted_speed())
    staying = min(
        free, driver.behind(own.speed, *lookout.nearest(own, agent.course, agent.station_m, Sway(), _REACH_M))
    )
    for side, gain in _GAINS_MPS2.items():
        if not (beside := lane_beside(agent, roads, side)):
            continue
        course, station_m = beside
        ahead = lookout.nearest(own, course, station_m, Sway(), _REACH_M)
        behind = lookout.nearest(own, course, station_m, Sway(), -_REACH_M)
        moving = min(free, driver.behind(own.speed, *ahead))
        forced = driver.behind(behind.speed, behind.gap_m, own.speed)
        safe = min(ahead.gap_m, behind.gap_m) > 1.5 and min(moving, forced) > -driver.imposes_mps2
        lasts = course.dead_end_m - station_m > min(agent.course.dead_end_m - agent.station_m, AHEAD_M) - 10
        if (
            safe
            and lasts
            and (must or moving > staying + gain)
            and _clear_of_junctions(agent, roads, course, station_m)
        ):
            change_to(agent, course, station_m)
            return


def lane_ends(agent: Agent, roads: Roads) -> bool:
    """Where a lane beside it goes on; otherwise the map ends there."""
    last = agent.course.legs[-1].lanelet
    beside = (roads.lanelet(id) for id in (last.left_neighbour, last.right_neighbour) if id is not None)
    return not last.successors and any(lanelet.successors for lanelet in beside)


def lane_beside(agent: Agent, roads: Roads, side: int) -> tuple[Course, float] | None:
    """The lane to the left (1) or the right (-1) and the agent's station in it, if the line between may be crossed."""
    leg = agent.course.leg_at(agent.station_m)
    lanelet = leg.lanelet
    id, marking = (
        (lanelet.left_neighbour, lanelet.left_marking) if side > 0 else (lanelet.right_neighbour, lanelet.right_marking)
    )
    if id is None or marking not in ("dashed", "none") or roads.lanelet(id).kind != lanelet.kind:
        return None
    station_m = (agent.station_m - leg.start_m) / lanelet.length_m * roads.lanelet(id).length_m
    course = Course(roads, id, agent.course.choose, station_m)
    return course, course.locate(agent.position, station_m, 10)[0]


def change_to(agent: Agent, course: Course, station_m: float, seconds: float = SECONDS) -> None:
    offset_m = course.locate(agent.position, station_m, 10)[1]
    # The move begins at the front axle, so that the body does not jump.
    agent.sway = Sway(offset_m, agent.sway.to_m, station_m + 0.3 * agent.actor.length, _length_m(agent, seconds))
    agent.course, agent.station_m, agent.claimed_to_m = course, station_m, -np.inf


def _length_m(agent: Agent, seconds: float = SECONDS) -> float:
    return max(seconds * agent.actor.speed, _SHORTEST_M)


def _clear_of_junctions(agent: Agent, roads: Roads, course: Course, station_m: float) -> bool:
    return not any(
        leg.start_m + zone.end_m > start_m - 10 and leg.start_m + zone.start_m < start_m + _length_m(agent) + 15
        for each, start_m in ((course, station_m), (agent.course, agent.station_m))
        for leg in each.legs
        for zone in roads.zones(leg.lanelet.id)
    )
