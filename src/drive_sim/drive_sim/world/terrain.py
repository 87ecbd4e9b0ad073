"""The land round the roads: just under them where they are, and rolling further off."""

from functools import lru_cache

import numpy as np

from drive_sim.world.grid import corner, keys_near
from drive_sim.world.look import Style
from drive_sim.world.mesh import lengthwise_lines, triangles
from drive_sim.world.tile import TILE_M, Key
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import LaneGraph

MARGIN_M = 60.0  # there is terrain at least this far from every lanelet

_CELLS = 8
_INFLUENCE_M = 260.0  # more than from any corner of a tile to the lanelet that it was made for
_PATCH_M = 4.0
_LEVEL_M = 18.0  # more than the diagonals of a cell and a patch, so that no triangle rises through a road
_DROP_M = 0.12
_MAX_RISE = 0.3
_WAVES = 5

_STEPS = np.linspace(0, TILE_M, _CELLS + 1)
_GRID = np.stack(np.meshgrid(_STEPS, _STEPS, indexing="ij"), axis=2).reshape(-1, 2)
_FIRSTS = (np.arange(_CELLS)[:, None] * (_CELLS + 1) + np.arange(_CELLS)).reshape(-1, 1, 1)
_CORNERS = (_FIRSTS + np.array([[0, _CELLS + 1, _CELLS + 2], [0, _CELLS + 2, 1]])).reshape(-1, 3)


class Terrain:
    def __init__(self, graph: LaneGraph, style: Style) -> None:
        self._graph, self._style = graph, style
        self._road_points = lru_cache(1024)(self._find_road_points)
        dice = style.dice("hills")
        self._waves = np.array(
            [[dice.gauss(0, 0.025), dice.gauss(0, 0.025), dice.uniform(0, 7)] for _ in range(_WAVES)]
        )

    def triangles(self, key: Key) -> Array:
        """A point's height depends on its place alone, so tiles meet."""
        points = corner(key) + _GRID
        x, y = corner(key) + TILE_M / 2
        squares = keys_near(x, y, _INFLUENCE_M + TILE_M)
        roads = np.vstack([self._road_points(square) for square in squares])
        distances = np.sqrt((points[:, :1] - roads[:, 0]) ** 2 + (points[:, 1:] - roads[:, 1]) ** 2)
        weights = np.square(np.square(np.maximum(1 - distances / _INFLUENCE_M, 0) / (distances + 2)))
        heights = weights @ roads[:, 2] / weights.sum(axis=1) - _DROP_M
        hills = 0.3 + np.sin(points @ self._waves[:, :2].T + self._waves[:, 2]).sum(axis=1) / _WAVES * 2
        heights += self._style.hills_m * hills * np.clip((distances.min(axis=1) - _LEVEL_M) / 60, 0, 1)
        ceiling = (roads[:, 2] - _DROP_M + _MAX_RISE * np.maximum(distances - _LEVEL_M, 0)).min(axis=1)
        corners = np.column_stack([points, np.minimum(heights, ceiling)])[_CORNERS]
        return triangles(corners, (corner(key) % 1024 + _GRID)[_CORNERS], self._style.terrain)

    def _find_road_points(self, key: Key) -> Array:
        """(N, 3): the lowest point of any lanelet in each patch of one square."""
        x, y = corner(key) + TILE_M / 2
        lanelets = self._graph.lanelets_near(x, y, TILE_M * 0.71)
        lines = [line for lanelet in lanelets for line in lengthwise_lines(lanelet.left, lanelet.right)]
        if not lines:
            return np.empty((0, 3))
        points = np.vstack(lines)
        points = points[(points[:, :2] // TILE_M == key).all(axis=1)]
        points = points[points[:, 2].argsort(kind="stable")]
        return np.asarray(points[np.unique(points[:, :2] // _PATCH_M @ (TILE_M, 1), return_index=True)[1]])
