"""How well one lane graph matches another."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.scene import Lane

_STEP_M, _SAME_M, _SAME_WAY = 0.25, 1.0, 0.7
_BEFORE_M, _SAME_LANE_M, _MOST_LANES = 4.0, 1.5, 3


class Graph:
    """The road lanes, with a point every quarter metre."""

    def __init__(self, lanes: Sequence[Lane], reach_m: float) -> None:
        self.lanes, self._reach_m = {lane.id: lane for lane in lanes if lane.kind == "road"}, reach_m
        lines = [_evenly(lane.centre) for lane in self.lanes.values()]
        self.points = np.concatenate([np.zeros((0, 2)), *lines])
        self.normals = np.concatenate([np.zeros((0, 2)), *map(polyline.normals, lines)])
        self.owners = np.repeat(np.array(list(self.lanes), int), list(map(len, lines)))
        self.tree = KDTree(self.points)

    def covered_by(self, other: "Graph") -> tuple[int, int]:
        """How many of its points have one of the other's within 1 m that runs the same way, and of how many."""
        near = np.hypot(*self.points.T) <= self._reach_m
        nearest = other.tree.query(self.points[near], k=24, distance_upper_bound=_SAME_M)[1]
        normals = np.vstack([other.normals, (0, 0)])[nearest]
        return int(((normals * self.normals[near, None]).sum(2) > _SAME_WAY).any(1).sum()), int(near.sum())

    def connections_in(self, other: "Graph") -> tuple[int, int]:
        """How many of its ways through a fork, a merge or a junction can be driven in the other, of how many."""
        arriving = [id for lane in self.lanes.values() for id in lane.successors]
        found = []
        for lane in self.lanes.values():
            for after in (self.lanes[id] for id in lane.successors if id in self.lanes):
                if len(lane.successors) == arriving.count(after.id) == 1 and after.turn == "none":
                    continue
                before_m, after_m = (polyline.stations(each.centre)[-1] for each in (lane, after))
                start = polyline.points_at(lane.centre, np.array([before_m - _BEFORE_M]))[0]
                end = polyline.points_at(after.centre, np.array([after_m if after.turn != "none" else 3 * _BEFORE_M]))[
                    0
                ]
                if lane.turn == "none" or after.turn != "none":  # a way out of a junction was counted on the way in
                    found += [other.leads(start, end)] if max(np.hypot(*start), np.hypot(*end)) <= self._reach_m else []
        return sum(found), len(found)

    def leads(self, start: Array, end: Array) -> bool:
        ids, goals = (
            set(self.owners[self.tree.query_ball_point(each, _SAME_LANE_M)].tolist()) for each in (start, end)
        )
        for _ in range(_MOST_LANES):
            ids |= {after for id in ids for after in self.lanes[id].successors if after in self.lanes}
        return bool(ids & goals)


def _evenly(points: Array) -> Array:
    length_m = polyline.stations(points)[-1]
    return polyline.points_at(points, np.linspace(0, length_m, int(length_m / _STEP_M) + 2))
