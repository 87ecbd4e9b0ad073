"""Lines come, go or jump from frame to frame."""

from itertools import pairwise

import numpy as np

from data_engine.mining.agreement import AHEAD_M, disagreements, offsets
from data_engine.mining.history import History, Moment
from lanestack_core.pose import Pose

_TOLERANCE_M, _FOR_S = 0.4, 2.0
_CHANGES = 4  # a line that merely ends makes one


def score(history: History) -> float:
    return sum(_changes(history, *pair) for pair in pairwise(history.last(_FOR_S))) / _CHANGES


def _changes(history: History, before: Moment, after: Moment) -> int:
    """Both frames' lines, in the later one's `base_link` if the car's motion is known."""
    after_from_before = (history.then_from_now(before.stamp_ns, after.stamp_ns) or Pose()).inverse()
    carried = offsets(
        after_from_before.apply(np.column_stack([AHEAD_M, line, 0 * AHEAD_M]))[:, :2] for line in before.lines
    )
    passed = len(carried) < len(before.lines)  # as after dropped frames: there is too little left to compare
    return 0 if passed else disagreements(carried, after.lines, _TOLERANCE_M)
