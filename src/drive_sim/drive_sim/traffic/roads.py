"""The lane graph as traffic reads it: evenly spaced centre lines, and the zones in which two of them conflict."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.lane_graph import LaneGraph, Lanelet

WALKWAYS = ("pavement", "crossing")
_REMEMBERED_LANELETS = 1024
_CLASH_M = 2.7  # centre lines nearer than this cannot both be used, allowing for the sweep of a long vehicle
_BRIDGE_M = 3.0


class Samples(NamedTuple):
    """About a metre apart, from a lanelet's start to its end. Points are x + iy."""

    stations: Array
    points: Array
    heights: Array


class Zone(NamedTuple):
    """The stations of a lanelet between which it crosses or joins another."""

    other: int
    start_m: float
    end_m: float
    merging: bool
    tapering: bool = False


def joined_lane(graph: LaneGraph, lanelet: Lanelet) -> Lanelet | None:
    """If this is the taper of a ramp or of a lane that ends, the lane on its left into which it runs."""
    if lanelet.left_neighbour is not None or lanelet.turn != "none" or lanelet.kind != "road":
        return None
    beside = (graph.lanelet(id).left_neighbour for id in lanelet.predecessors)
    onward = (graph.lanelet(id) for each in beside if each is not None for id in graph.lanelet(each).successors)
    return next((each for each in onward if each.id != lanelet.id and {*each.successors} & {*lanelet.successors}), None)


class Roads:
    def __init__(self, graph: LaneGraph) -> None:
        self.graph = graph
        self.lanelet = lru_cache(_REMEMBERED_LANELETS)(graph.lanelet)
        self.samples = lru_cache(_REMEMBERED_LANELETS)(self._samples)
        self.zones = lru_cache(_REMEMBERED_LANELETS)(self._zones)

    def _samples(self, id: int) -> Samples:
        lanelet = self.lanelet(id)
        stations = np.linspace(0, lanelet.length_m, max(2, round(lanelet.length_m) + 1))
        x, y, z = (np.interp(stations, lanelet.stations, values) for values in lanelet.centre.T)
        return Samples(stations, x + 1j * y, z)

    def _zones(self, id: int) -> list[Zone]:
        lanelet, own = self.lanelet(id), self.samples(id)
        if lanelet.kind == "pavement":
            return []
        middle = own.points[len(own.points) // 2]
        zones = []
        for other in self.graph.lanelets_near(middle.real, middle.imag, lanelet.length_m / 2 + _CLASH_M):
            if other.id == id or other.kind == "pavement" or lanelet.kind == other.kind == "crossing":
                continue
            theirs = self.samples(other.id)
            distances = np.abs(own.points[:, None] - theirs.points)
            distances[np.abs(own.heights[:, None] - theirs.heights) > _BRIDGE_M] = np.inf
            merging = not set(lanelet.successors).isdisjoint(other.successors)
            if merging or (distances.min() < 1 and not self._flow_together(lanelet, other)):
                near = own.stations[distances.min(axis=1) < _CLASH_M]
                tapering = merging and joined_lane(self.graph, lanelet) is not None
                zones += [Zone(other.id, float(near[0]), float(near[-1]), merging, tapering)] if len(near) else []
        return zones

    def _flow_together(self, one: Lanelet, other: Lanelet) -> bool:
        """Road users on a fork's branches, or on lanelets that follow each other, just keep their distance."""
        if not set(one.predecessors).isdisjoint(other.predecessors):
            return True
        return any(
            second.id == next_id or second.id in self.lanelet(next_id).successors
            for first, second in ((one, other), (other, one))
            for next_id in first.successors
        )
