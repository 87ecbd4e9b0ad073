"""A built world, read from its folder a place at a time."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

import numpy as np

from drive_sim.generate.dice import Dice
from drive_sim.world.grid import keys_near
from drive_sim.world.ground import Ground
from drive_sim.world.lane_store import LaneStore
from drive_sim.world.manifest import LANES, TILES, read_manifest
from drive_sim.world.routes import find_route
from drive_sim.world.tile import REACH_M, Key, Semantic, Tile
from drive_sim.world.tile_store import WORLD_SOLID, TileStore
from lanestack_core.arrays import Array

_START_LINE_M = 30.0


class World(LaneStore):
    """A LaneGraph with its scenery. Its caches are bounded, so its memory does not grow with the map."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        self.manifest = read_manifest(self.folder)
        super().__init__(self.folder / LANES)
        self._tiles = TileStore(self.folder / TILES)
        self._ground = Ground(self._tiles)

    def __reduce__(self) -> tuple[type[World], tuple[Path]]:
        """Another process opens the folder for itself."""
        return World, (self.folder,)

    def tiles_near(self, x: float, y: float, radius_m: float) -> list[Tile]:
        """At least all with a primitive that reaches into the circle."""
        return [tile for key in keys_near(x, y, radius_m + 1.5 * REACH_M) if (tile := self._tiles.tile(key))]

    def tile_keys(self) -> list[Key]:
        return self._tiles.keys()

    def surface(self, points_xy: Array) -> tuple[Array, Array]:
        """The heights and Semantic classes of the ground at (N, 2) points: NaN and 0 beyond the terrain."""
        return self._ground.at(np.asarray(points_xy, float).reshape(-1, 2))

    def ground(self, points_xy: Array) -> tuple[Array, Array]:
        """The heights at (N, 2) points, and whether each is on a lane or on the paving beside one."""
        heights, classes = self.surface(points_xy)
        return heights, (classes == Semantic.ROAD.value) | (classes == Semantic.SHOULDER.value)

    def solids_near(self, x: float, y: float, radius_m: float) -> Array:
        """At least all that reach into the circle, as SOLIDs with float64 centres in the world's frame.

        Some hang over the road, as a signal's arm does: mind their heights.
        """
        found = [np.empty(0, WORLD_SOLID)]
        for tile in self.tiles_near(x, y, radius_m):
            centres, sizes = tile.solids["centre"] + tile.origin, tile.solids["size"]
            reach_m = (np.hypot(sizes[:, 0], sizes[:, 1]) + np.abs(tile.solids["pitch"]) * sizes[:, 2]) / 2
            near = np.hypot(centres[:, 0] - x, centres[:, 1] - y) <= radius_m + reach_m
            if near.any():
                found.append(tile.solids[near].astype(WORLD_SOLID))
                found[-1]["centre"] = centres[near]
        return np.concatenate(found) if len(found) > 2 else found[-1]

    def route(self, seed: int, length_m: float, start: int | None = None) -> list[int]:
        """Lanelets, each a successor of the last, of at least that length if the map has so much road.

        It begins with `start`, or else at the origin as a generated road does, or else wherever it fits.
        """
        starts = [start] if start is not None else self._starts_at_origin() or self.road_ids()
        return find_route(self, starts, Dice(f"route {seed}"), length_m)

    def _starts_at_origin(self) -> list[int]:
        entries = [near for near in self.lanelets_near(0, 0, _START_LINE_M) if not near.predecessors]
        return [entry.id for entry in entries if entry.kind == "road" and entry.centre[0, 0] == 0]
