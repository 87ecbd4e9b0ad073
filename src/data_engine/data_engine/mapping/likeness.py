"""How alike two pieces of ground are, at each shift of the one over the other.

Lines fix a place across the road only, and would drown all else. So they are scored apart from the texture.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from data_engine.mapping.ribbon import GRAIN, SHADE, WEIGHT, weighted_blur
from lanestack_core.arrays import Array

_ALONG, _AROUND = 41, (15, 21)  # cells
_FAINTEST = 0.004
_CELLS_A_SAMPLE = 10.0  # neighbours are alike, so that about this many count as one
_STRIP, _MOST_ALIKE = 10, 0.9  # cells across, and the correlation beyond which a strip tells no more


@dataclass(frozen=True, eq=False)
class Features:
    """(H, W) float32 pictures of even contrast, which fade where the ground was not seen well."""

    texture: Array
    lines: Array

    @classmethod
    def of(cls, cells: Array) -> Features:
        """Of a ribbon's (H, W, 3) cells."""
        shade, grain, weight = (cells[..., channel].astype(np.float32) for channel in (SHADE, GRAIN, WEIGHT))
        weight = np.minimum(2 * weight, 1)
        texture: Array = cv2.GaussianBlur(grain - weighted_blur(grain, weight, (1, _ALONG)), (0, 0), 0.7)
        texture /= weighted_blur(np.abs(texture), weight, _AROUND) + _FAINTEST
        along = weighted_blur(shade, weight, (1, _ALONG))
        lines: Array = cv2.blur(along, (3, 1)) - weighted_blur(along, weight, (11, 1))
        lines /= weighted_blur(np.abs(lines), weight, (61, 1)) + _FAINTEST
        return cls(texture.clip(-3, 3) * weight, np.asarray(3 * np.tanh(lines / 3) * weight))

    def __getitem__(self, part: slice | tuple[slice, slice]) -> Features:
        return Features(np.ascontiguousarray(self.texture[part]), np.ascontiguousarray(self.lines[part]))

    def halved(self) -> Features:
        """Every other row and column, from the first."""
        return Features(cv2.pyrDown(self.texture), cv2.pyrDown(self.lines))


def texture_likeness(wide: Features, piece: Features, cells: int = 1) -> Array:
    """In standard deviations of what unrelated ground gives. Each of the pictures' cells stands for so many."""
    products, squares = _sums(wide.texture, piece.texture), _sums(wide.texture**2, piece.texture**2)
    return np.asarray(products / np.sqrt(_CELLS_A_SAMPLE / cells * (np.maximum(squares, 0) + 10)))


def shared_information(one: Features, other: Features) -> float:
    """In nats, of two textures that lie on one another, taken in strips along the road.

    The same ground is much alike where it is flat, though not on the pavement if it is seen from the other way. A road
    that was built to the same plan is a little alike everywhere, which may give the higher likeness, but less of this.
    """
    products, ours, theirs, cells = (
        np.add.reduceat(each.sum(axis=0), np.arange(0, each.shape[1], _STRIP))
        for each in (one.texture * other.texture, one.texture**2, other.texture**2, one.texture * other.texture != 0)
    )
    alike = (products / np.sqrt(ours * theirs + 1)).clip(0, _MOST_ALIKE)
    return float(cells @ -np.log1p(-(alike**2)) / 2 / _CELLS_A_SAMPLE)


def line_likeness(wide: Features, piece: Features) -> Array:
    """From -1 to 1."""
    ours, theirs = _sums(wide.lines**2, (piece.lines != 0).astype(np.float32)), float(np.square(piece.lines).sum())
    return np.asarray(_sums(wide.lines, piece.lines) / np.sqrt(np.maximum(ours, 0.3 * theirs) * theirs + 1))


def _sums(wide: Array, piece: Array) -> Array:
    return cv2.matchTemplate(wide, piece, cv2.TM_CCORR)
