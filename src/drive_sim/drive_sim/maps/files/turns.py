"""Which lanelets are inside junctions, and which way they turn, where a map does not say."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from scipy.spatial import KDTree

from lanestack_core.lane_graph import Lanelet, Turn

_MEETING_M = 1.2
_MEETING_ANGLE = math.radians(20)
_TURNING_ANGLE = math.radians(35)


def infer_turns(lanelets: Mapping[int, Lanelet]) -> dict[int, Turn]:
    """A way through a junction may take several lanelets, and they all get the turn of the whole."""
    roads = {id: lanelet for id, lanelet in lanelets.items() if lanelet.kind == "road"}
    inside = _meeting_at_an_angle(roads) | _branches_of_a_turn(roads)
    turns: dict[int, Turn] = {}
    for id in inside:
        chain = {id, *_chain(id, roads, inside, forward=True), *_chain(id, roads, inside, forward=False)}
        angle = sum(_angle(roads[link]) for link in chain)
        turns[id] = "straight" if abs(angle) < _TURNING_ANGLE else "left" if angle > 0 else "right"
    return turns


def _angle(lanelet: Lanelet) -> float:
    headings = np.unwrap(np.arctan2(*np.diff(lanelet.centre, axis=0).T[1::-1]))
    return float(headings[-1] - headings[0])


def _meeting_at_an_angle(roads: Mapping[int, Lanelet]) -> set[int]:
    if not roads:
        return set()
    points, directions, owners = [], [], []
    for id, lanelet in roads.items():
        stations = np.linspace(0, lanelet.length_m, math.ceil(lanelet.length_m) + 1)
        line = np.column_stack([np.interp(stations, lanelet.stations, axis) for axis in lanelet.centre.T])
        points.append((line[1:] + line[:-1]) / 2)
        directions.append(np.arctan2(*np.diff(line, axis=0).T[1::-1]))
        owners += [id] * (len(line) - 1)
    pairs = KDTree(np.vstack(points)).query_pairs(_MEETING_M, output_type="ndarray")
    headings = np.concatenate(directions)[pairs]
    pairs = pairs[np.abs(np.sin(headings[:, 0] - headings[:, 1])) > math.sin(_MEETING_ANGLE)]
    met = {(owners[one], owners[other]) for one, other in pairs}
    apart = [(a, b) for a, b in met if b not in (a, *roads[a].successors, *roads[a].predecessors)]
    return {id for pair in apart for id in pair}


def _branches_of_a_turn(roads: Mapping[int, Lanelet]) -> set[int]:
    groups = [ids for lanelet in roads.values() for ids in (lanelet.successors, lanelet.predecessors) if len(ids) > 1]
    groups = [tuple(id for id in ids if id in roads) for ids in groups]
    return {id for ids in groups if any(abs(_angle(roads[id])) > _TURNING_ANGLE for id in ids) for id in ids}


def _chain(id: int, roads: Mapping[int, Lanelet], inside: set[int], forward: bool) -> Iterator[int]:
    """The lanelets that follow on, up to a fork, a merge or the junction's edge."""
    onward, back = ("successors", "predecessors")[:: 1 if forward else -1]
    start = id
    while len(links := getattr(roads[id], onward)) == 1 and links[0] in inside and links[0] != start:
        id = links[0]
        if len(getattr(roads[id], back)) > 1:
            return
        yield id
