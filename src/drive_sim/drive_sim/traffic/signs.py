"""Signals and stop signs."""

import math

from drive_sim.traffic.agent import Agent
from drive_sim.traffic.driver import HARDEST_BRAKING_MPS2, braking_to_stop

_AMBER_BRAKING = 1.4  # times what the driver finds comfortable
_STANDING_MPS = 0.15
_AT_THE_LINE_M = 2.0


def stop_line_m(agent: Agent, time_s: float) -> float:
    """The station at which the agent has to stop next, if any."""
    speed = agent.actor.speed
    for leg in agent.course.legs:
        lanelet, distance_m = leg.lanelet, leg.end_m - agent.front_m
        if lanelet.kind == "crossing":
            dont_walk = time_s < agent.sets_off_s or (lanelet.signal and lanelet.signal.colour(time_s) != "green")
            if dont_walk and agent.front_m < leg.start_m:
                return leg.start_m
            continue
        if distance_m < 0:
            continue
        if lanelet.control == "stop" and agent.stopped_at != lanelet.id:
            if speed > _STANDING_MPS or distance_m > _AT_THE_LINE_M:
                return leg.end_m
            agent.stopped_at = lanelet.id
        if lanelet.signal and lanelet.signal.colour(time_s) != "green":
            red_on_arrival = lanelet.signal.colour(time_s + distance_m / max(speed, 0.1)) == "red"
            willing_mps2 = HARDEST_BRAKING_MPS2 if red_on_arrival else _AMBER_BRAKING * agent.driver.braking_mps2
            if agent.stopping_for == lanelet.id or braking_to_stop(speed, distance_m) < willing_mps2:
                agent.stopping_for = lanelet.id
                return leg.end_m
    agent.stopping_for = None
    return math.inf
