"""Which tile holds what."""

import math
from collections.abc import Iterator

import numpy as np

from drive_sim.world.tile import TILE_M, Key
from lanestack_core.arrays import Array


def keys_near(x: float, y: float, radius_m: float) -> list[Key]:
    """The squares that reach into a circle."""

    def span(middle: float) -> list[tuple[int, float]]:
        indices = range(math.floor((middle - radius_m) / TILE_M), math.floor((middle + radius_m) / TILE_M) + 1)
        return [(index, max(abs((index + 0.5) * TILE_M - middle) - TILE_M / 2, 0)) for index in indices]

    rows = span(y)
    return [(i, j) for i, dx in span(x) for j, dy in rows if dx * dx + dy * dy <= radius_m * radius_m]


def keys_round(points: Array, margin_m: float) -> set[Key]:
    """The squares that the box round (N, 2 or 3) points touches, once it has grown by the margin."""
    low = np.floor((points[:, :2].min(axis=0) - margin_m) / TILE_M).astype(int).tolist()
    high = np.floor((points[:, :2].max(axis=0) + margin_m) / TILE_M).astype(int).tolist()
    return {(i, j) for i in range(low[0], high[0] + 1) for j in range(low[1], high[1] + 1)}


def by_tile(points: Array) -> Iterator[tuple[Key, Array | slice]]:
    """Each square that holds some of (N, 2 or 3) points, and which of them."""
    if not len(points):
        return
    i, j = np.floor(points[:, 0] / TILE_M), np.floor(points[:, 1] / TILE_M)
    packed = i * 2**26 + j
    changes = np.flatnonzero(packed[1:] != packed[:-1]) + 1
    if not len(changes):
        yield (int(i[0]), int(j[0])), slice(None)
        return
    firsts = np.append(0, changes)
    for first in firsts[np.unique(packed[firsts], return_index=True)[1]]:
        yield (int(i[first]), int(j[first])), np.flatnonzero(packed == packed[first])


def corner(key: Key) -> Array:
    return np.array([key[0] * TILE_M, key[1] * TILE_M])
