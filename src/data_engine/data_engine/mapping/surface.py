"""The road's surface: a smooth height field around where cars have driven."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from lanestack_core.arrays import Array

CELL_M = 2.0
_REACH_CELLS = 9
_ROW = 2**31  # a node's key is its column times this, plus its row
_CORNERS = np.array([0, 1, _ROW, _ROW + 1])
_BENDING_M = 0.006  # the second difference of heights that a road has from node to node
_SLOPE_M = 5.0  # so slight a pull to the level that it only settles what nothing was measured of
_OUTLIER_SIGMAS = (8.0, 3.0, 2.0)
_CASTING_STEPS = 8


@dataclass(frozen=True, eq=False)
class Surface:
    """Bilinear between the nodes of a square grid: (N,) rising int64 keys, and (N,) heights. It has no bridges."""

    keys: Array
    heights: Array

    @classmethod
    def fit(cls, path: Array, points: Array, sigmas_m: Array) -> Surface:
        """Through (N, 3) points, of which some may be wrong, as far as 18 m from the (M, 2) places of a path."""
        steps = np.arange(-_REACH_CELLS, _REACH_CELLS + 2)
        keys = np.unique(np.unique(_cells(path)[0])[:, None] + (steps[:, None] * _ROW + steps).ravel())
        nodes, shares, known = _look_up(keys, points[:, :2])
        nodes, shares, heights, sigmas_m = nodes[known], shares[known], points[known, 2], sigmas_m[known]
        rows = np.arange(len(nodes)).repeat(4)
        measured = sparse.csr_matrix((shares.ravel(), (rows, nodes.ravel())), (len(nodes), len(keys)))
        stiffness, trust = _stiffness(keys), np.ones(len(nodes))
        for limit in (*_OUTLIER_SIGMAS, np.inf):
            weighted = measured.T.multiply(trust / sigmas_m**2).tocsr()
            solved = spsolve((weighted @ measured + stiffness).tocsc(), weighted @ heights)
            trust = 1 / (1 + ((measured @ solved - heights) / (limit * sigmas_m)) ** 2) ** 2
        return cls(keys, solved)

    def height(self, places: Array) -> Array:
        """(...,) at (..., 2) places, and NaN beyond the surface."""
        nodes, shares, known = _look_up(self.keys, places)
        return np.where(known, (self.heights[nodes] * shares).sum(axis=-1), np.nan)

    def lift(self, places: Array) -> Array:
        """(..., 2) places as (..., 3) points."""
        return np.concatenate([places, self.height(places)[..., None]], axis=-1)

    def cast(self, origin: Array, rays: Array) -> Array:
        """Where (N, 3) rays from a (3,) point above the surface meet it, and NaN where they do not."""
        around = self.height(origin[:2] + np.array([[0, 0], [1, 0], [0, 1]]))
        closing = rays[:, :2] @ (around[1:] - around[0]) - rays[:, 2]
        closing = np.where(closing > 1e-3 * np.linalg.norm(rays, axis=1), closing, np.nan)[:, None]
        points, above = np.tile(origin, (len(rays), 1)), np.zeros(len(rays))
        for _ in range(_CASTING_STEPS):
            above = points[:, 2] - self.height(points[:, :2])
            points = points + rays * above[:, None] / closing
        return np.where(np.abs(above[:, None]) < 0.01, points, np.nan)


def _cells(places: Array) -> tuple[Array, Array]:
    """The key of each place's first node, and how far across its cell the place lies."""
    whole, part = np.divmod(np.nan_to_num(places / CELL_M, nan=1e8).clip(-1e8, 1e8), 1)
    return whole[..., 0].astype(np.int64) * _ROW + whole[..., 1].astype(np.int64), part


def _find(keys: Array, wanted: Array) -> tuple[Array, Array]:
    nodes = keys.searchsorted(wanted).clip(0, len(keys) - 1)
    return nodes, (keys[nodes] == wanted).all(axis=-1)


def _look_up(keys: Array, places: Array) -> tuple[Array, Array, Array]:
    """Each place's four nodes, their shares in its height, and whether all four exist."""
    first, part = _cells(places)
    nodes, known = _find(keys, first[..., None] + _CORNERS)
    x, y = part[..., 0], part[..., 1]
    return nodes, np.stack([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y], axis=-1), known


def _stiffness(keys: Array) -> sparse.csr_matrix:
    """That of a thin plate."""
    stencils = [
        *(((-step, 0, step), np.array([1, -2, 1]) / _BENDING_M) for step in (1, _ROW)),
        (_CORNERS, np.array([1, -1, -1, 1]) * 2**0.5 / _BENDING_M),
        *(((0, step), np.array([1, -1]) / _SLOPE_M) for step in (1, _ROW)),
    ]
    total = sparse.identity(len(keys)) * 1e-12
    for steps, weights in stencils:
        nodes, whole = _find(keys, keys[:, None] + np.array(steps))
        count = int(whole.sum())
        entries = np.tile(weights, count), (np.arange(count).repeat(len(weights)), nodes[whole].ravel())
        differences = sparse.csr_matrix(entries, (count, len(keys)))
        total = total + differences.T @ differences
    return total
