"""The map that drives make: lines, lanes and the road's surface, in metres with z up."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from data_engine.archive import load_archive, save_archive
from data_engine.mapping.ribbon import Ribbon
from data_engine.mapping.spine import Spine
from data_engine.mapping.surface import Surface
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import Lanelet, Marking

FORMAT_VERSION = 1
MAP_FILE = "map.npz"


@dataclass(frozen=True, eq=False)
class MapLine:
    """(N, 3) points a metre apart, along the middle of paint or along a kerb, and through the gaps between dashes.

    `confidence` is (N,), from 0 to 1. It grows with the sightings that agree, and with the drives that they are from.
    """

    id: int
    points: Array
    confidence: Array
    marking: Marking


@dataclass(frozen=True, eq=False)
class VectorMap:
    """A LaneGraph. `drives` names those that it was made from, and its frame is that of the first one's start.

    `ribbons` show each road's ground, for locating other drives.
    """

    lines: tuple[MapLine, ...]
    lanelets: tuple[Lanelet, ...]
    surface: Surface
    drives: tuple[str, ...] = ()
    ribbons: tuple[Ribbon, ...] = ()

    def lanelet(self, id: int) -> Lanelet:
        return self._by_id[id]

    def lanelets_near(self, x: float, y: float, radius_m: float) -> list[Lanelet]:
        """At least all that reach into the circle, by rising id."""
        low, high = self._bounds
        near = ((low - radius_m <= (x, y)) & (high + radius_m >= (x, y))).all(axis=1)
        return sorted((self.lanelets[index] for index in np.flatnonzero(near)), key=lambda lanelet: lanelet.id)

    def save(self, path: Path) -> None:
        save_archive(path, self, FORMAT_VERSION)

    @classmethod
    def load(cls, path: Path) -> VectorMap:
        """From its file, or from the folder that `lanestack map` wrote."""
        parts = (MapLine, Lanelet, Surface, Ribbon, Spine)
        return load_archive(path / MAP_FILE if path.is_dir() else path, cls, parts, FORMAT_VERSION, "a map")

    @cached_property
    def _by_id(self) -> dict[int, Lanelet]:
        return {lanelet.id: lanelet for lanelet in self.lanelets}

    @cached_property
    def _bounds(self) -> tuple[Array, Array]:
        corners = [np.vstack([lanelet.left, lanelet.right])[:, :2] for lanelet in self.lanelets]
        low, high = (np.reshape([pick(each, axis=0) for each in corners], (-1, 2)) for pick in (np.min, np.max))
        return low, high
