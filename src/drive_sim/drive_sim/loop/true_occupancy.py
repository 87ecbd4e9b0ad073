"""The heights of the scenery around our car, as a grid."""

import cmath
from collections.abc import Sequence

import cv2
import numpy as np

from drive_sim.loop.obstacles import Obstacle
from lanestack_core.scene import Grid

_CELL_M = 0.4
_BEHIND_M, _AHEAD_M, _ASIDE_M = 40.0, 80.0, 60.0
REACH_M = abs(complex(_AHEAD_M, _ASIDE_M))

_SHAPE = round(2 * _ASIDE_M / _CELL_M), round((_BEHIND_M + _AHEAD_M) / _CELL_M)
_MOST_DM = 100
_SUBCELL_BITS = 4
_CIRCLE = 0.5 * np.exp(2j * np.pi * np.arange(12) / 12)
_SQUARE = np.repeat([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j], 3) / 2


class Footprints:
    def __init__(self, scenery: Sequence[Obstacle]) -> None:
        """The tallest is drawn last."""
        rows = sorted((s.z + s.height - s.ground_z, s.x, s.y, s.yaw, s.length, s.width, s.round) for s in scenery)
        tall_m, x, y, yaw, length, width, is_round = np.array(rows, float).reshape(-1, 7).T[..., None]
        unit = np.where(is_round, _CIRCLE, _SQUARE)
        self._outlines = x + 1j * y + (unit.real * length + 1j * unit.imag * width) * np.exp(1j * yaw)
        self._heights_dm = np.ceil(10 * tall_m[:, 0]).clip(1, _MOST_DM)

    def grid(self, x: float, y: float, yaw: float) -> Grid:
        """In the frame of that pose. However thin a thing is, it fills a cell."""
        outlines = (self._outlines - complex(x, y)) * cmath.rect(1, -yaw) + complex(_BEHIND_M, _ASIDE_M)
        corners = outlines[..., None].view(float) / _CELL_M - 0.5
        columns, rows = corners[..., 0], corners[..., 1]
        shown = (columns.max(axis=1) > -1) & (columns.min(axis=1) < _SHAPE[1])
        shown &= (rows.max(axis=1) > -1) & (rows.min(axis=1) < _SHAPE[0])
        cells, fixed = np.zeros(_SHAPE, np.int8), np.rint(corners[shown] * 2**_SUBCELL_BITS).astype(np.int32)
        for outline, height_dm in zip(fixed, self._heights_dm[shown].tolist(), strict=True):
            cv2.fillConvexPoly(cells, outline, (height_dm,), cv2.LINE_8, _SUBCELL_BITS)
        return Grid(cells, _CELL_M, (-_BEHIND_M, -_ASIDE_M))
