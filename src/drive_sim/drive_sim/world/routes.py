"""Ways through a lane graph that need no change of lane."""

from collections.abc import Iterator, Sequence

import numpy as np

from drive_sim.generate.dice import Dice
from lanestack_core.lane_graph import LaneGraph, Lanelet

_U_TURN_LANELETS = 12
_U_TURN_M = 45.0


def find_route(graph: LaneGraph, starts: Sequence[int], dice: Dice, length_m: float) -> list[int]:
    """A random route of at least that length from one of the starts, or else the longest that was found."""
    longest: tuple[float, list[int]] = (0.0, [])
    for start in dice.sample(starts, len(starts)):
        found = _search(graph, start, dice, length_m)
        if found[0] >= length_m:
            return found[1]
        longest = max(longest, found)
    return longest[1]


def _search(graph: LaneGraph, start: int, dice: Dice, length_m: float) -> tuple[float, list[int]]:
    """Depth first, through no lanelet twice."""
    came_from: dict[int, int | None] = {}
    waiting: list[tuple[int, int | None, float]] = [(start, None, 0.0)]
    best_m, best = 0.0, start
    while waiting and best_m < length_m:
        id, before, driven_m = waiting.pop()
        lanelet = graph.lanelet(id)
        if id in came_from or lanelet.kind != "road" or _turns_back(graph, lanelet, _back_from(before, came_from)):
            continue
        came_from[id] = before
        driven_m += lanelet.length_m
        best_m, best = max((best_m, best), (driven_m, id))
        waiting += [(after, id, driven_m) for after in dice.sample(lanelet.successors, len(lanelet.successors))]
    return best_m, list(_back_from(best, came_from))[::-1] or [start]


def _back_from(id: int | None, came_from: dict[int, int | None]) -> Iterator[int]:
    while id in came_from:
        yield id
        id = came_from[id]


def _turns_back(graph: LaneGraph, lanelet: Lanelet, behind: Iterator[int]) -> bool:
    """Whether it leaves a junction along the road that the route came in by, as after a full roundabout."""
    if lanelet.turn != "none":
        return False
    for count, id in zip(range(_U_TURN_LANELETS), behind, strict=False):
        if (earlier := graph.lanelet(id)).turn == "none":
            came, goes = earlier.centre[-1] - earlier.centre[-2], lanelet.centre[1] - lanelet.centre[0]
            opposed = came @ goes < -0.95 * np.linalg.norm(came) * np.linalg.norm(goes)
            return bool(count and opposed and np.linalg.norm(earlier.centre[-1] - lanelet.centre[0]) < _U_TURN_M)
    return False
