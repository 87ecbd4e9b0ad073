"""The way on where nothing says which: far, and then straight. Costs are in metres of driving."""

import heapq
import math

import numpy as np

from lanestack_cli.commonroad.polygons import contains
from lanestack_cli.commonroad.problem import Goal
from lanestack_cli.commonroad.roads import Roads, SampledLane

_NOT_FOR_CARS = 10.0  # times as dear
_TURNING = 20.0  # for a radian
_CHANGE = 60.0
_LEAVING_GOAL = 1e4
_SHORT = 2.0  # for each metre that a dead end takes from the way


def leg_cost(lane: SampledLane, length_m: float) -> float:
    return length_m * (1 if lane.lanelet.kind == "road" else _NOT_FOR_CARS)


def onward(
    roads: Roads, so_far: tuple[int, ...], length_m: float, goal: Goal, may_change: bool = False
) -> tuple[float, tuple[int, ...]]:
    """The cost, and the lanelets that lead so far beyond the last one's end. They stay in the goal while they can."""
    queue: list[tuple[float, float, tuple[int, ...]]] = [(0.0, 0.0, so_far[-1:])]
    best, seen = (math.inf, so_far[-1:]), set(so_far[:-1])
    while queue and queue[0][0] < best[0]:
        cost, driven_m, ids = heapq.heappop(queue)
        if ids[-1] in seen:
            continue
        seen.add(ids[-1])
        lane = roads.lanes[ids[-1]]
        successors = [roads.lanes[id] for id in lane.lanelet.successors]
        within = [each for each in successors if _is_within(each, goal)]
        ending = _SHORT * max(length_m - driven_m, 0) + _LEAVING_GOAL * any(e.lanelet.id not in seen for e in within)
        best = min(best, (cost + ending, ids))
        for each in within or successors:
            more = _TURNING * float(np.ptp(each.headings)) + leg_cost(each, each.length_m) - each.length_m
            heapq.heappush(queue, (cost + more, driven_m + each.length_m, (*ids, each.lanelet.id)))
        for id in lane.neighbours if may_change else ():
            heapq.heappush(queue, (cost + _CHANGE, driven_m, (*ids, id)))
    return best[0], best[1][1:]


def _is_within(lane: SampledLane, goal: Goal) -> bool:
    if goal.lanelets:
        return lane.lanelet.id in goal.lanelets
    return any(contains(area, lane.centre).any() for area in goal.areas)
