"""The columns of the network's outputs `points`, which is (M, F), and `links`, which is (M, ONWARD, 5)."""

import numpy as np

from bev_fusion.learned.lane_graph.language import ATTRIBUTES
from lanestack_core.arrays import Array

SCORE, IS_KEY, HALF_WIDTH, X, Y, COS, SIN = range(7)
ROLES = slice(7, 11)
_ENDS = (ROLES.stop + np.cumsum([0, *map(len, ATTRIBUTES)])).tolist()
CLASSES = tuple(map(slice, _ENDS, _ENDS[1:]))  # the chances of those of each of ATTRIBUTES
IS_READ: int = _ENDS[-1]  # its control and its signal are from the sign reader
COLUMNS = IS_READ + 1

TARGET, CHANCE, KIND = range(3)
HANDLES = slice(3, 5)


def poses(points: Array) -> Array:
    """The places and the headings of float64 points, as complex numbers."""
    return points[:, X : SIN + 1].copy().view(complex).T
