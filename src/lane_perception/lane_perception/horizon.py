"""Where lanes meet.

On flat ground, the gap between two parallel boundaries shrinks in proportion to the distance below the horizon,
in bends too. So the horizon is the row where a line fitted to that gap reaches zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lanestack_core.arrays import Array

_SAMPLES = 12
_FAR_END = 0.15  # the share of the rows that is left out, since hills bend the far ends most
_MIN_SPREAD, _MAX_SPREAD = 0.5, 8.0


@dataclass(frozen=True)
class Convergence:
    """`row` is the horizon and `column` the road's direction at the car, in the lanes' own coordinates.

    `spread` is how fast the lane widens per row: its width over the camera's height. `offset` is how far to the
    right its middle lies, likewise over that height.
    """

    row: float
    column: float
    spread: float
    offset: float = 0.0


def convergence(lanes: Sequence[Array]) -> Convergence | None:
    """From (N, 2) boundaries given left to right and nearest first, by the two neighbours that share most rows."""
    pairs = [(max(a[-1, 1], b[-1, 1]), min(a[0, 1], b[0, 1]), a, b) for a, b in pairwise(lanes)]
    for top, bottom, left, right in sorted(pairs, key=lambda pair: pair[0] - pair[1]):
        if bottom <= top:
            break
        rows = np.linspace(top + _FAR_END * (bottom - top), bottom, _SAMPLES)
        left_xs, right_xs = (np.interp(rows, lane[::-1, 1], lane[::-1, 0]) for lane in (left, right))
        gap, centred = right_xs - left_xs, rows - rows.mean()
        spread = float(gap @ centred / (centred @ centred))
        if not _MIN_SPREAD < spread < _MAX_SPREAD or gap[0] <= 0:
            continue
        horizon = float(rows.mean() - gap.mean() / spread)
        below = rows - horizon
        if below[0] <= 0 or below[0] > 0.7 * below[-1]:  # too short a stretch to extend so far
            continue
        # A boundary is column + offset·below + bend/below.
        basis = np.column_stack([np.ones(_SAMPLES), below, 1 / below])
        column, offset, _ = np.linalg.lstsq(basis, (left_xs + right_xs) / 2, rcond=None)[0]
        return Convergence(horizon, float(column), spread, float(offset))
    return None
