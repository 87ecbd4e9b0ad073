"""Stands things on the ground, where there is room for them."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from drive_sim.world.cover import FREE, Cover
from drive_sim.world.ground import Ground
from drive_sim.world.tile_store import TileStore
from lanestack_core.arrays import Array

_SAMPLE_M = 0.7  # narrower than any lanelet


class Site:
    """The ground must be in the tiles already. Places are complex numbers, x + iy."""

    def __init__(self, tiles: TileStore, cover: Cover) -> None:
        self._tiles, self.cover, self._ground = tiles, cover, Ground(tiles)

    def claim(self, place: complex, yaw: float, length_m: float, width_m: float) -> bool:
        """Take a rectangle of ground, if no lanelet and no other thing has any of it."""
        xs, ys = (np.linspace(-0.5, 0.5, math.ceil(size / _SAMPLE_M) + 1) * size for size in (length_m, width_m))
        grid = as_points(place + cmath.rect(1, yaw) * (xs[:, None] + 1j * ys))
        if (self.cover.at(grid) != FREE).any():
            return False
        self.cover.take(grid[[0, 0, -1, -1], [0, -1, -1, 0]])
        return True

    def heights(self, places: Sequence[complex] | Array) -> Array:
        return self._ground.at(as_points(np.asarray(places)))[0]

    def stand(self, parts: Sequence[Array], place: complex, yaw: float, z: float | None = None) -> None:
        """One thing, with its foot on the ground unless `z` is given."""
        thing = moved(np.concatenate(parts), place, yaw, self.heights([place])[0] if z is None else z)
        thing["thing"][0] = 1
        middle = (thing["centre"].min(axis=0) + thing["centre"].max(axis=0)) / 2
        if np.isfinite(middle).all():  # else it is beyond the terrain
            self.add(thing, np.broadcast_to(middle, thing["centre"].shape))

    def add(self, primitives: Array, anchors: Array | None = None) -> None:
        self._tiles.add(primitives, anchors)


def moved(parts: Array, place: complex, yaw: float, z: float) -> Array:
    """Solids or lamps, from their thing's frame to the world's."""
    parts = parts.copy()
    parts["centre"][:, :2] = as_points(place + cmath.rect(1, yaw) * as_places(parts["centre"]))
    parts["centre"][:, 2] += z
    parts["yaw"] += yaw
    return parts


def as_places(points: Array) -> Array:
    return np.asarray(points[..., 0] + 1j * points[..., 1])


def as_points(places: Array) -> Array:
    return np.stack([places.real, places.imag], axis=-1)
