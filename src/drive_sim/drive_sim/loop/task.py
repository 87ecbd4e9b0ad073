"""What an episode asks of the car: a route, a goal on it, and the time to get there."""

from itertools import groupby, pairwise
from typing import NamedTuple

from drive_sim.loop.route import Route
from drive_sim.loop.start_lane import lanes_to_drive
from drive_sim.scenarios.scenario import END_M, Scenario
from drive_sim.world import World
from lanestack_core.errors import InputError
from lanestack_core.vehicle import Vehicle

_SHORTEST_DRIVE_M = 5.0
_JUNCTIONS = ("t_junction", "crossroads", "roundabout")
_BEYOND_A_JUNCTION_M = 10.0
_TIME_TO_START_S, _TIME_TO_GIVE_WAY_S = 15.0, 30.0
_SLOWEST_MEAN_MPS, _SLOWEST_SHARE = 5.0, 0.6


class Task(NamedTuple):
    route: Route
    goal_m: float
    time_limit_s: float


def set_task(scenario: Scenario, seed: int, vehicle: Vehicle, world: World) -> Task:
    features, from_m = scenario.map.features, scenario.start.along_m
    route = Route(world, lanes_to_drive(scenario, seed, world)[1])
    legs = [(world.lanelet(id), *span) for id, span in zip(route.ids, pairwise([0, *route.ends_m]), strict=True)]
    junctions = [list(run) for turns, run in groupby(legs, lambda leg: leg[0].turn != "none") if turns]
    listed = junctions[: sum(feature in _JUNCTIONS for feature in features)]
    goal_m = max([from_m + scenario.goal.distance_m, *(run[-1][2] + _BEYOND_A_JUNCTION_M for run in listed)])
    goal_m = min(goal_m, route.length_m - END_M)
    if goal_m - from_m < _SHORTEST_DRIVE_M:
        raise InputError(
            scenario.map_file or "start.along_m", f"its longest route, of {route.length_m:.0f} m, is too short"
        )

    time_s = _TIME_TO_START_S + _TIME_TO_GIVE_WAY_S * sum(run[0][1] < goal_m for run in junctions)
    for lanelet, start_m, end_m in legs:
        mean_mps = min(_SLOWEST_MEAN_MPS, _SLOWEST_SHARE * min(vehicle.max_speed_mps, lanelet.speed_limit_mps))
        time_s += max(min(end_m, goal_m) - max(start_m, from_m), 0) / mean_mps
        time_s += lanelet.signal.cycle_s if lanelet.signal and end_m < goal_m else 0
    return Task(route, goal_m, scenario.goal.time_limit_s or time_s)
