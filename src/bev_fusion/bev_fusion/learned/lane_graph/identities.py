"""Ids that last from frame to frame, by which the planner knows its lane and the sign that it has stopped at."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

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
        self._ids, self._unseen = np.zeros((2, 0), int)
        self._marks = np.zeros((0, 4))  # places in `odom`, and headings

    def assign(self, lanes: Sequence[Lane], odom_from_base: Pose) -> tuple[Lane, ...]:
        """Each lane takes the id of the earlier one along which most of it runs."""
        if not lanes:
            return ()
        counts, turn = np.array([len(lane.centre) for lane in lanes]), np.exp(1j * odom_from_base.yaw)
        places = np.concatenate([lane.centre for lane in lanes]) @ (turn, 1j * turn)
        places += complex(*odom_from_base.translation[:2])
        lasts, steps = counts.cumsum() - 1, np.roll(places, -1) - places
        weights = np.ones(len(places))
        weights[lasts], weights[lasts - counts + 1] = 0, 0  # other lanes share the ends
        weights[lasts - 1] += [_END_VOTES * (lane.control != "none") for lane in lanes]
        voters = np.flatnonzero(weights)
        owners, headings = lasts.searchsorted(voters), steps[voters] / np.abs(steps[voters]).clip(1e-9)
        marks = np.column_stack([places[voters], _HEADING_M * headings]).view(float)

        votes = (lasts[owners] - voters) % 2 == 1  # every other one will do
        ids = self._elected(marks[votes], owners[votes], weights[voters[votes]], len(lanes))
        fresh = np.flatnonzero(ids == 0)
        ids[fresh], self._next = self._next + np.arange(len(fresh)), self._next + len(fresh)
        old = (self._ids[:, None] != ids).all(axis=1) & (self._unseen < _REMEMBERED_FRAMES)
        self._ids = np.concatenate([self._ids[old], ids[owners]])
        self._unseen = np.concatenate([self._unseen[old] + 1, 0 * owners])
        self._marks = np.concatenate([self._marks[old], marks])
        return _renamed(lanes, ids.tolist())

    def _elected(self, marks: Array, owners: Array, weights: Array, count: int) -> Array:
        """For each of so many lanes, an earlier id or 0."""
        ids = np.zeros(count, int)
        if len(self._ids) and len(marks):
            own, others = ((each - marks[0]).astype(np.float32) for each in (marks, self._marks))
            nearness = own @ others.T
            nearest = np.subtract(nearness, np.square(others).sum(axis=1) / 2, out=nearness).argmax(axis=1)
            is_same = np.square(own - others[nearest]).sum(axis=1) < _SAME_M**2
            earlier, columns = np.unique(self._ids[nearest], return_inverse=True)
            votes = np.bincount(owners * len(earlier) + columns, weights * is_same, count * len(earlier))
            rows, columns = linear_sum_assignment(votes := votes.reshape(count, -1), maximize=True)
            ids[rows] = earlier[columns] * (votes[rows, columns] > 0)
        return ids


def _renamed(lanes: Sequence[Lane], ids: list[int]) -> tuple[Lane, ...]:
    new: dict[int | None, int] = {lane.id: id for lane, id in zip(lanes, ids, strict=True)}
    renamed = []
    for lane in lanes:
        fields = vars(lane).copy()  # `replace` takes three times as long
        fields["id"], fields["successors"] = new[lane.id], tuple([new.get(id, OUT_OF_VIEW) for id in lane.successors])
        fields["left_neighbour"], fields["right_neighbour"] = map(new.get, (lane.left_neighbour, lane.right_neighbour))
        renamed.append(Lane(**fields))
    return tuple(renamed)
