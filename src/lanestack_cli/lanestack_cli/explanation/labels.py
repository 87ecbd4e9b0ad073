"""Labels beside the things that they name, clear of each other."""

from itertools import product

import numpy as np

from lanestack_cli.explanation.style import HEADING, PAGE
from lanestack_cli.lettering import text_width, write
from lanestack_core.arrays import Array
from lanestack_core.drawing import Colour, stroke

_SIZE, _HALF_HEIGHT = 13, 10
_ASIDE_PX, _BELOW_PX = (22, 56), (0, -22, 22, -44, 44)


class Labels:
    """A label for which there is no room is left out."""

    def __init__(self, panel: Array) -> None:
        self._panel, self._taken = panel, np.zeros(panel.shape[:2], bool)
        self._taken[:HEADING] = True

    def keep_clear(self, pixels: Array) -> None:
        left, top, right, bottom = np.append(pixels.min(axis=0), pixels.max(axis=0)).clip(0).astype(int).tolist()
        self._taken[top : bottom + 1, left : right + 1] = True

    def add(self, text: str, at: Array, colour: Colour) -> None:
        (height, width), length = self._panel.shape[:2], text_width(text, _SIZE) + 8
        for aside, below, side in product(_ASIDE_PX, _BELOW_PX, (1, -1)):
            near, y = round(at[0]) + side * aside, round(at[1]) + below
            left = min(near, near + side * length)
            area = np.s_[y - _HALF_HEIGHT : y + _HALF_HEIGHT, left : left + length]
            fits = 0 <= left < width - length and _HALF_HEIGHT <= y < height - _HALF_HEIGHT
            if fits and not self._taken[area].any():
                stroke(self._panel, np.array([at, (near, y)]), colour)
                self._panel[area], self._taken[area] = PAGE, True
                write(self._panel, text, (left + 4, y), _SIZE, colour)
                return
