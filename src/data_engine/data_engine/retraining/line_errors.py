"""How many lane boundaries a model gets wrong, on the ground."""

from dataclasses import dataclass

import numpy as np

from data_engine.mining.agreement import is_expected, matches
from lanestack_core.arrays import Array

TOLERANCE_M = 0.3


@dataclass
class LineErrors:
    """A labelled line is `missed` if no found one runs within 0.3 m of it on average, from 6 to 25 m ahead.

    A found line that matches no labelled one is `false`, so one in the wrong place counts as both. Only the two nearest
    lines on each side count.
    """

    lines: int = 0
    missed: int = 0
    false: int = 0

    def add(self, found: Array, labelled: Array, complete: bool = True) -> None:
        """Both are `agreement.offsets`. Unless the labels are `complete`, no line is false."""
        is_right, is_found = matches(found, labelled, TOLERANCE_M)
        self.lines += int(is_expected(labelled).sum())
        self.missed += int(np.sum(is_expected(labelled) & ~is_found))
        self.false += int(np.sum(is_expected(found) & ~is_right)) * complete

    @property
    def percent(self) -> float:
        """Missed and false lines for each hundred labelled ones."""
        return round(100 * (self.missed + self.false) / max(self.lines, 1), 2)
