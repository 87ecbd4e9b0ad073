"""The height and the class of the ground, from the very triangles that are drawn."""

import math
from functools import lru_cache

import numpy as np

from drive_sim.world.grid import by_tile, corner
from drive_sim.world.tile import TILE_M, Key
from drive_sim.world.tile_store import TileStore
from lanestack_core.arrays import Array

_CELL_M = 2.0
_CELLS = round(TILE_M / _CELL_M)
_CACHED_SQUARES = 64
_FEW_POINTS = 4  # a car's wheels, at every step: they are found sooner one by one
_EDGE_M = 2e-4  # float32 leaves cracks between triangles, which this closes


class Ground:
    def __init__(self, tiles: TileStore) -> None:
        self._tiles = tiles
        self._square = lru_cache(_CACHED_SQUARES)(self._index)

    def at(self, points: Array) -> tuple[Array, Array]:
        """The heights and Semantic classes at (N, 2) points. Where there is no ground, they are NaN and 0."""
        heights, classes = np.full(len(points), np.nan), np.zeros(len(points), np.uint8)
        if len(points) <= _FEW_POINTS:
            for row, (x, y) in enumerate(points.tolist()):
                i, j = math.floor(x / TILE_M), math.floor(y / TILE_M)
                if square := self._square((i, j)):
                    heights[row], classes[row] = square.at_one(x - i * TILE_M, y - j * TILE_M)
            return heights, classes
        for key, chosen in by_tile(points):
            if square := self._square(key):
                heights[chosen], classes[chosen] = square.at(points[chosen] - corner(key))
        return heights, classes

    def _index(self, key: Key) -> "_Square | None":
        if not self._tiles.tile(key):
            return None
        round_about = (self._tiles.tile((key[0] + di, key[1] + dj)) for di in (-1, 0, 1) for dj in (-1, 0, 1))
        tiles = [tile for tile in round_about if tile]
        corners = np.concatenate([tile.triangles["corners"] + (tile.origin - [*corner(key), 0]) for tile in tiles])
        return _Square(corners, np.concatenate([tile.triangles["semantic"] for tile in tiles]))


class _Square:
    """The triangles over one tile's square, listed by the cells that their boxes touch."""

    def __init__(self, corners: Array, classes: Array) -> None:
        a, b, c = corners[:, 0], corners[:, 1], corners[:, 2]
        low = np.floor((np.minimum(np.minimum(a, b), c)[:, :2] - _EDGE_M) / _CELL_M).astype(int)
        high = np.floor((np.maximum(np.maximum(a, b), c)[:, :2] + _EDGE_M) / _CELL_M).astype(int)
        twice_area = (b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0]
        kept = (high >= 0).all(axis=1) & (low < _CELLS).all(axis=1) & (np.abs(twice_area) > 1e-4)
        self._planes, self._classes = _planes(corners[kept], twice_area[kept]), classes[kept]

        low = low[kept].clip(0)
        spans = high[kept].clip(max=_CELLS - 1) - low + 1
        triangles, within = _ranges(spans.prod(axis=1))
        across, up = np.divmod(within, spans[triangles, 1])
        cells = (low[triangles, 0] + across) * _CELLS + low[triangles, 1] + up
        self._listed = triangles[np.argsort(cells.astype(np.uint16), kind="stable")].astype(np.int32)
        self._counts = np.bincount(cells, minlength=_CELLS**2)
        self._firsts = self._counts.cumsum() - self._counts

    def at_one(self, x: float, y: float) -> tuple[float, int]:
        cell = min(int(x // _CELL_M), _CELLS - 1) * _CELLS + min(int(y // _CELL_M), _CELLS - 1)
        triangles = self._listed[self._firsts[cell] : self._firsts[cell] + self._counts[cell]]
        highest, found = -math.inf, -1
        for row, (first, second, third, height) in enumerate((self._planes[triangles] @ (x, y, 1.0)).tolist()):
            if height >= highest and min(first, second, third) >= -_EDGE_M:
                highest, found = height, row
        return highest, self._classes[triangles[found]]

    def at(self, points: Array) -> tuple[Array, Array]:
        """Terrain lies under every point of the square, so each has a triangle."""
        cells = np.minimum(points // _CELL_M, _CELLS - 1).astype(int) @ (_CELLS, 1)
        counts = self._counts[cells]
        owners, within = _ranges(counts)
        triangles = self._listed[self._firsts[cells][owners] + within]
        planes, xy = self._planes[triangles], points[owners]
        values = planes[..., 0] * xy[:, :1] + planes[..., 1] * xy[:, 1:] + planes[..., 2]
        inside = np.minimum(np.minimum(values[:, 0], values[:, 1]), values[:, 2]) >= -_EDGE_M
        heights = np.where(inside, values[:, 3], -np.inf)
        highest = np.lexsort((heights, owners))[counts.cumsum() - 1]
        return heights[highest], self._classes[triangles[highest]]


def _planes(corners: Array, twice_area: Array) -> Array:
    """(N, 4, 3): what to multiply (x, y, 1) by for the distances inside the three edges, and for the height."""
    start, end = corners[:, [1, 2, 0], :2], corners[:, [2, 0, 1], :2]
    edge = end - start
    constant = edge[..., 1] * start[..., 0] - edge[..., 0] * start[..., 1]
    weights = np.stack([-edge[..., 1], edge[..., 0], constant], axis=2) / twice_area[:, None, None]
    height = (weights * corners[..., 2:]).sum(axis=1, keepdims=True)
    return np.concatenate([weights / np.hypot(weights[..., :1], weights[..., 1:2]), height], axis=1)


def _ranges(counts: Array) -> tuple[Array, Array]:
    """For counts (2, 3): (0, 0, 1, 1, 1) and (0, 1, 0, 1, 2)."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
