"""What covers the ground, as a picture of each tile, for the questions that building a world asks."""

from functools import lru_cache

import cv2
import numpy as np

from drive_sim.world.grid import by_tile, corner, keys_round
from drive_sim.world.tile import TILE_M, Key
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import LaneGraph

FREE, THING, PAVEMENT, LANE = range(4)

_PIXEL_M = 0.125
_RIM = 4  # pixels beyond the tile, since OpenCV smears a clipped polygon along the picture's edge
_PIXELS = round(TILE_M / _PIXEL_M) + 2 * _RIM
_SUBPIXEL_BITS = 4
_CACHED_PICTURES = 128


class Cover:
    def __init__(self, graph: LaneGraph) -> None:
        self._graph = graph
        self._picture = lru_cache(_CACHED_PICTURES)(self._draw)

    def at(self, points: Array) -> Array:
        """One of FREE to LANE for each of (..., 2) points."""
        flat = points.reshape(-1, 2)
        found = np.empty(len(flat), np.uint8)
        for key, chosen in by_tile(flat):
            pixels = ((flat[chosen] - corner(key)) / _PIXEL_M + _RIM).astype(int)
            found[chosen] = self._picture(key)[pixels[:, 1], pixels[:, 0]]
        return found.reshape(points.shape[:-1])

    def take(self, outline: Array) -> None:
        """Mark the ground under a thing, by its (N, 2) outline."""
        for key in keys_round(outline, 0):
            _fill(self._picture(key), key, outline, THING)

    def _draw(self, key: Key) -> Array:
        picture = np.zeros((_PIXELS, _PIXELS), np.uint8)
        x, y = corner(key) + TILE_M / 2
        lanelets = self._graph.lanelets_near(x, y, TILE_M * 0.71)
        for lanelet in sorted(lanelets, key=lambda lanelet: lanelet.kind != "pavement"):
            outline = np.vstack([lanelet.left, lanelet.right[::-1]])[:, :2]
            _fill(picture, key, outline, PAVEMENT if lanelet.kind == "pavement" else LANE)
        return picture


def _fill(picture: Array, key: Key, outline: Array, value: int) -> None:
    pixels = ((outline - corner(key)) / _PIXEL_M + _RIM - 0.5) * 2**_SUBPIXEL_BITS
    cv2.fillPoly(picture, [np.rint(pixels).astype(np.int32)], [value], shift=_SUBPIXEL_BITS)
