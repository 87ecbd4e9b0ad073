"""The lanelets to take. They are chosen from the map and the goals alone. All costs are in metres of driving."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lanestack_cli.commonroad.car import CENTRE_M, Car
from lanestack_cli.commonroad.onward import leg_cost, onward
from lanestack_cli.commonroad.problem import Goal
from lanestack_cli.commonroad.roads import Roads, SampledLane

_CHANGE = 60.0
_CRAMPED_CHANGE = 200.0  # over the metres that there are for it
_LATE_CHANGE = 0.1  # for each metre before it
_OFF_CENTRE, _OFF_LANE, _ASKEW = 20.0, 150.0, 400.0  # for a metre, a metre and a square radian
_BESIDE_GOAL, _UNNAMED = 150.0, 200.0  # for a metre; for a lanelet that only overlaps those that the goal names
_HURRY = 20.0  # for each metre further than the car gets in the time
_GATHERING_MPS2 = 2.0
_PAST_GOAL_M, _PAST_GOAL_S = 100.0, 8.0


@dataclass(frozen=True, eq=False)
class Route:
    """Each of `lanelets` is a successor or a neighbour of the one before. `to_goal_m` is 0 if the goal is anywhere."""

    goal: Goal
    lanelets: tuple[int, ...]
    to_goal_m: float
    cost: float


def choose_route(roads: Roads, car: Car, goals: Sequence[Goal], step_s: float) -> Route:
    """To the easiest of the goals, and well past it. Where no lanes lead there, it passes as near as it can."""
    starts = sorted(_start(lane, car) for lane in roads.lanes.values())
    routes = []
    for goal in goals:
        time_s = max(goal.steps[1] - car.step, 0) * step_s
        reach_m = max(car.speed_mps, 0) * time_s + _GATHERING_MPS2 * time_s * min(time_s / 2, 10)
        past_m = _PAST_GOAL_M + _PAST_GOAL_S * max(car.speed_mps, 0)
        if goal.areas:
            cost, to_goal_m, ids = _search(roads, starts, goal)
            cost += _HURRY * max(to_goal_m - reach_m, 0)
            ids += onward(roads, ids, past_m, goal)[1]
        else:
            to_goal_m, (cost, ids) = 0.0, min(_open_routes(roads, starts, reach_m + past_m, goal))
        routes.append(Route(goal, ids, to_goal_m, cost))
    return min(routes, key=lambda route: route.cost)


def _start(lane: SampledLane, car: Car) -> tuple[float, int, float]:
    """The cost of taking the car to be in this lane, its id, and the rear axle's station."""
    station, offset, heading = lane.locate(car.axle)
    on_lane = min(max(station, 0.0), lane.length_m)
    outside_m = math.hypot(
        max(abs(offset) - np.interp(station, lane.stations, lane.half_width_m), 0), station - on_lane
    )
    askew = math.remainder(car.yaw - heading, math.tau)
    return _OFF_CENTRE * abs(offset) + _OFF_LANE * outside_m + _ASKEW * askew**2, lane.lanelet.id, on_lane


def _likely(starts: list[tuple[float, int, float]], margin: float) -> list[tuple[float, int, float]]:
    return [start for start in starts if start[0] <= starts[0][0] + margin]


def _open_routes(
    roads: Roads, starts: list[tuple[float, int, float]], length_m: float, goal: Goal
) -> Iterator[tuple[float, tuple[int, ...]]]:
    for cost, id, station in _likely(starts, _CHANGE):
        more, ids = onward(roads, (id,), length_m - (roads.lanes[id].length_m - station), goal, may_change=True)
        yield cost + more, (id, *ids)


def _search(roads: Roads, starts: list[tuple[float, int, float]], goal: Goal) -> tuple[float, float, tuple[int, ...]]:
    """Dijkstra's. A lanelet that is joined part of the way along may be met again, since the goal may lie behind."""
    queue: list[tuple[float, float, tuple[int, ...], float]]
    queue = [(cost, 0.0, (id,), station) for cost, id, station in _likely(starts, 5 * _OFF_LANE)]
    best: tuple[float, float, tuple[int, ...]] = (math.inf, 0.0, ())
    seen, corners = set(), np.concatenate(goal.areas)
    while queue and queue[0][0] < best[0]:
        cost, driven_m, ids, station = heapq.heappop(queue)
        if (key := (ids[-1], station > 0)) in seen:
            continue
        seen.add(key)
        lane = roads.lanes[ids[-1]]
        arrival, further_m = _arrival(lane, station, goal)
        best = min(best, (cost + arrival, max(driven_m + further_m - CENTRE_M, 0.0), ids))
        rest_m = lane.length_m - station
        steps = [(leg_cost(lane, rest_m), rest_m, id, 0.0) for id in lane.lanelet.successors]
        room_m = min(rest_m, float(np.abs(corners - np.interp(station, lane.stations, lane.centre)).max()))
        change = _CHANGE + _CRAMPED_CHANGE / max(room_m, 2.0) + _LATE_CHANGE * driven_m
        steps += [(change, 0.0, id, roads.lanes[id].length_m * station / lane.length_m) for id in lane.neighbours]
        for more, more_m, id, joined in steps:
            heapq.heappush(queue, (cost + more, driven_m + more_m, (*ids, id), joined))
    return best


def _arrival(lane: SampledLane, station: float, goal: Goal) -> tuple[float, float]:
    """The cost of making for the goal from this lane, and how far on that is."""
    stations = np.linspace(station, lane.length_m, 2 + min(int(2 * (lane.length_m - station)), 4000))
    costs = stations - station + _BESIDE_GOAL * goal.distances_m(np.interp(stations, lane.stations, lane.centre))
    if goal.yaw_rad:
        costs += [_ASKEW * goal.yaw_error_rad(yaw) ** 2 for yaw in np.interp(stations, lane.stations, lane.headings)]
    unnamed = bool(goal.lanelets) and lane.lanelet.id not in goal.lanelets
    return float(costs.min()) + _UNNAMED * unnamed, float(stations[costs.argmin()] - station)
