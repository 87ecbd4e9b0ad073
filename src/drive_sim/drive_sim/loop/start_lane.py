"""The lane in which our car starts, and the route from there."""

import math

from drive_sim.scenarios.scenario import Scenario
from drive_sim.traffic.roads import joined_lane
from drive_sim.world import World
from lanestack_core.errors import InputError
from lanestack_core.lane_graph import Lanelet


def lanes_to_drive(scenario: Scenario, seed: int, world: World) -> tuple[list[int], list[int]]:
    """The ids of the lane that the car starts in, and the route's. If that lane ends, the route lies beside it."""
    # A generated map's main road is its longest route, and any shorter one may end in a side road.
    length_m, lane = math.inf if scenario.map.features else scenario.route_m, scenario.start.lane
    if lane == "any":
        route = world.route(seed, length_m)
        return route, route
    if lane == "ramp":
        start = _ramp(world)
    else:
        start, seen = world.lanelet(world.route(seed, length_m)[0]), set()
        while (id := _beside(start, left=lane == "leftmost")) is not None and id not in seen:
            seen.add(id)
            start = world.lanelet(id) if world.lanelet(id).kind == "road" else start
    own = world.route(seed, length_m, start.id)
    last = world.lanelet(own[-1])
    for left in () if last.successors else (True, False):
        at_end, at_start = _beside(last, left), _beside(start, left)
        if at_end is not None and at_start is not None and world.lanelet(at_end).successors:
            return own, world.route(seed, length_m, at_start)
    return own, own


def _beside(lanelet: Lanelet, left: bool) -> int | None:
    return lanelet.left_neighbour if left else lanelet.right_neighbour


def _ramp(world: World) -> Lanelet:
    """The first lanelet of the map's first ramp."""
    if not (lanelet := next((each for each in world.lanelets() if joined_lane(world, each)), None)):
        raise InputError("start.lane", "the map has no ramp: put merge in map.features")
    seen = {lanelet.id}
    while len(lanelet.predecessors) == 1 and lanelet.predecessors[0] not in seen:
        lanelet = world.lanelet(lanelet.predecessors[0])
        seen.add(lanelet.id)
    return lanelet
