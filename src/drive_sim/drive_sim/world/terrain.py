"""The land round the roads: just under them where they are, and rolling further off."""

from functools import lru_cache

import numpy as np

from drive_sim.world.grid import corner
from drive_sim.world.look import Style
from drive_sim.world.mesh import subdivided, triangles
from drive_sim.world.tile import TILE_M, Key
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import LaneGraph

MARGIN_M = 60.0  # there is terrain at least this far from every lanelet

_CELLS = 8
_INFLUENCE_M = 260.0  # more than from any corner of a tile to the lanelet that it was made for
_LEVEL_M = 16.0  # more than a cell's diagonal, so that no triangle can rise through a road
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
        self._outline = lru_cache(1024)(self._read_outline)
        dice = style.dice("hills")
        self._waves = np.array(
            [[dice.gauss(0, 0.025), dice.gauss(0, 0.025), dice.uniform(0, 7)] for _ in range(_WAVES)]
        )

    def triangles(self, key: Key) -> Array:
        """A point's height depends on its place alone, so tiles meet."""
        points = corner(key) + _GRID
        x, y = corner(key) + TILE_M / 2
        roads = np.vstack([self._outline(near.id) for near in self._graph.lanelets_near(x, y, _INFLUENCE_M + TILE_M)])
        distances = np.sqrt((points[:, :1] - roads[:, 0]) ** 2 + (points[:, 1:] - roads[:, 1]) ** 2)
        weights = np.square(np.square(np.maximum(1 - distances / _INFLUENCE_M, 0) / (distances + 2)))
        heights = weights @ roads[:, 2] / weights.sum(axis=1) - _DROP_M
        hills = 0.3 + np.sin(points @ self._waves[:, :2].T + self._waves[:, 2]).sum(axis=1) / _WAVES * 2
        heights += self._style.hills_m * hills * np.clip((distances.min(axis=1) - _LEVEL_M) / 60, 0, 1)
        ceiling = (roads[:, 2] - _DROP_M + _MAX_RISE * np.maximum(distances - _LEVEL_M, 0)).min(axis=1)
        corners = np.column_stack([points, np.minimum(heights, ceiling)])[_CORNERS]
        return triangles(corners, (corner(key) % 1024 + _GRID)[_CORNERS], self._style.terrain)

    def _read_outline(self, id: int) -> Array:
        lanelet = self._graph.lanelet(id)
        return np.vstack(subdivided(lanelet.left, lanelet.right))
