"""Ids that last from frame to frame, by which the planner knows its lane and the sign that it has stopped at."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from bev_fusion.learned.lane_graph.to_lanes import OUT_OF_VIEW
from lanestack_core.arrays import Array
from lanestack_core.pose import Pose
from lanestack_core.scene import Lane

_SAME_M, _HEADING_M = 1.8, 4.0  # a radian of heading counts as so many metres
_REMEMBERED_FRAMES = 5
_END_VOTES = 8.0  # a lane that is cut in two leaves its id with the part that has the stop line


class LaneIds:
    def __init__(self) -> None:
        self._next = OUT_OF_VIEW + 1
        self._ids, self._unseen = np.zeros(0, int), np.zeros(0, int)
        self._places, self._headings = np.zeros(0, complex), np.zeros(0, complex)

    def assign(self, lanes: Sequence[Lane], odom_from_base: Pose) -> tuple[Lane, ...]:
        """Each lane takes the id of the earlier one along which most of it runs."""
        if not lanes:
            return ()
        counts, turn = np.array([len(lane.centre) for lane in lanes]), np.exp(1j * odom_from_base.yaw)
        places = np.concatenate([lane.centre for lane in lanes]) @ (turn, 1j * turn)
        places += complex(*odom_from_base.translation[:2])
        lasts, owners, steps = counts.cumsum() - 1, np.arange(len(lanes)).repeat(counts), np.diff(places, append=0)
        steps[lasts] = steps[lasts - 1]
        headings, weights = steps / np.abs(steps).clip(1e-9), np.ones(len(places))
        weights[lasts], weights[lasts - counts + 1] = 0, 0  # other lanes share the ends
        weights[lasts - 1] += _END_VOTES * np.array([lane.control != "none" for lane in lanes])

        ids, voters = np.zeros(len(lanes), int), np.flatnonzero(weights)
        if len(self._ids):
            tree = KDTree(_coordinates(self._places, self._headings), balanced_tree=False, compact_nodes=False)
            nearest = tree.query(_coordinates(places[voters], headings[voters]), distance_upper_bound=_SAME_M)[1]
            voters, nearest = voters[nearest < len(self._ids)], nearest[nearest < len(self._ids)]
            earlier, columns = np.unique(self._ids[nearest], return_inverse=True)
            votes = np.zeros((len(lanes), len(earlier)))
            np.add.at(votes, (owners[voters], columns), weights[voters])
            rows, columns = linear_sum_assignment(votes, maximize=True)
            ids[rows] = earlier[columns] * (votes[rows, columns] > 0)
        fresh = ids == 0
        ids[fresh], self._next = self._next + np.arange(fresh.sum()), self._next + int(fresh.sum())

        old, new = ~np.isin(self._ids, ids) & (self._unseen < _REMEMBERED_FRAMES), weights > 0
        self._ids, self._unseen = np.r_[self._ids[old], ids[owners[new]]], np.r_[self._unseen[old] + 1, 0 * owners[new]]
        self._places, self._headings = np.r_[self._places[old], places[new]], np.r_[self._headings[old], headings[new]]
        return _renamed(lanes, ids.tolist())


def _coordinates(places: Array, headings: Array) -> Array:
    return np.column_stack([places, _HEADING_M * headings]).view(float)


def _renamed(lanes: Sequence[Lane], ids: list[int]) -> tuple[Lane, ...]:
    new: dict[int | None, int] = {lane.id: id for lane, id in zip(lanes, ids, strict=True)}
    return tuple(
        replace(
            lane,
            id=new[lane.id],
            successors=tuple(new.get(id, OUT_OF_VIEW) for id in lane.successors),
            left_neighbour=new.get(lane.left_neighbour),
            right_neighbour=new.get(lane.right_neighbour),
        )
        for lane in lanes
    )
