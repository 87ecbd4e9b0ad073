"""Ids that last from frame to frame, by which the planner knows its lane and the sign that it has stopped at."""

import cmath
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from bev_fusion.learned.lane_graph.to_lanes import OUT_OF_VIEW
from lanestack_core.arrays import Array
from lanestack_core.compiled import Indices, Table, Vector, kernel
from lanestack_core.pose import Pose
from lanestack_core.scene import Lane

_SAME_M, _HEADING_M = 1.8, 4.0  # a radian of heading counts as so many metres
_REMEMBERED_FRAMES = 5
_END_VOTES = 8.0  # a lane that is cut in two leaves its id with the part that has the stop line
# A mark is a point of a lane, in `odom`. Its lane is a row at first, and an id once it is remembered.
_X, _Y, _COS, _SIN, _LANE, _VOTES, _UNSEEN, _COLUMNS = range(8)


class LaneIds:
    def __init__(self) -> None:
        self._next, self._known = OUT_OF_VIEW + 1, np.zeros((0, _COLUMNS))

    def assign(self, lanes: Sequence[Lane], odom_from_base: Pose) -> tuple[Lane, ...]:
        """Each lane takes the id of the earlier one along which most of it runs."""
        if not lanes:
            return ()
        centres = np.concatenate([lane.centre for lane in lanes], dtype=float)
        counts = np.array([len(lane.centre) for lane in lanes])
        end_votes = np.array([_END_VOTES * (lane.control != "none") for lane in lanes])
        x, y, _ = odom_from_base.translation.tolist()
        earlier = np.array(sorted(set(self._known[:, _LANE].tolist())), float)
        marks = _marks(centres, counts, end_votes, float(x), float(y), float(odom_from_base.yaw))
        votes = _votes(marks, self._known, self._known[:, _X].copy(), earlier, len(lanes))
        rows, columns = linear_sum_assignment(votes, maximize=True)
        ids = np.zeros(len(lanes), int)
        ids[rows] = earlier[columns] * (votes[rows, columns] > 0)
        (fresh,) = (ids == 0).nonzero()
        ids[fresh], self._next = self._next + np.arange(len(fresh)), self._next + len(fresh)
        marks[:, _LANE] = ids[marks[:, _LANE].astype(int)]
        known = np.concatenate([self._known[_aged(self._known, ids)], marks])
        self._known = known[known[:, _X].argsort()]
        return _renamed(lanes, ids.tolist())


@kernel
def _marks(centres: Table, counts: Indices, end_votes: Vector, x: float, y: float, yaw: float) -> Table:
    """Other lanes share the ends, so those are left out. Every other mark votes, which will do."""
    marks, made, first, turn = np.zeros((len(centres), _COLUMNS)), 0, 0, cmath.rect(1.0, yaw)
    for lane, count in enumerate(counts):
        for index in range(count - 1):
            votes = (index > 0) + end_votes[lane] * (index == count - 2)
            if votes:
                place = complex(centres[first + index, 0], centres[first + index, 1])
                step = complex(centres[first + index + 1, 0], centres[first + index + 1, 1]) - place
                place, heading = complex(x, y) + turn * place, turn * step * _HEADING_M / max(abs(step), 1e-9)
                mark, made = marks[made], made + 1
                mark[_X], mark[_Y], mark[_COS], mark[_SIN] = place.real, place.imag, heading.real, heading.imag
                mark[_LANE], mark[_VOTES] = lane, votes * ((count - index) % 2 == 0)
        first += count
    return marks[:made]


@kernel
def _votes(marks: Table, known: Table, xs: Vector, ids: Vector, lanes: int) -> Table:
    """Of each lane, for each of the earlier `ids`. `known` is in the order of its `xs`."""
    votes = np.zeros((lanes, len(ids)))
    for mark in marks:
        if not mark[_VOTES]:
            continue
        nearest, least = -1, _SAME_M**2
        for row in range(np.searchsorted(xs, mark[_X] - _SAME_M), np.searchsorted(xs, mark[_X] + _SAME_M)):
            apart = 0.0
            for column in range(_LANE):
                apart += (known[row, column] - mark[column]) ** 2
            if apart < least:
                nearest, least = row, apart
        if nearest >= 0:
            votes[int(mark[_LANE]), np.searchsorted(ids, known[nearest, _LANE])] += mark[_VOTES]
    return votes


@kernel
def _aged(known: Table, ids: Indices) -> Array:
    """Makes them a frame older. Returns which to keep: those of lanes that are missed, and have not been for long."""
    is_kept = np.empty(len(known), np.bool_)
    for row, mark in enumerate(known):
        mark[_UNSEEN] += 1
        is_kept[row] = mark[_UNSEEN] <= _REMEMBERED_FRAMES and int(mark[_LANE]) not in ids
    return is_kept


def _renamed(lanes: Sequence[Lane], ids: list[int]) -> tuple[Lane, ...]:
    new: dict[int | None, int] = {lane.id: id for lane, id in zip(lanes, ids, strict=True)}
    renamed = []
    for lane in lanes:
        fields = vars(lane).copy()  # `replace` takes three times as long
        fields["id"], fields["successors"] = new[lane.id], tuple([new.get(id, OUT_OF_VIEW) for id in lane.successors])
        fields["left_neighbour"], fields["right_neighbour"] = map(new.get, (lane.left_neighbour, lane.right_neighbour))
        renamed.append(Lane(**fields))
    return tuple(renamed)
