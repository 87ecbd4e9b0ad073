"""The world's solids as our car meets them."""

import math
import zlib
from dataclasses import dataclass

import numpy as np

from drive_sim.actor import Actor
from drive_sim.world import World
from drive_sim.world.tile import Semantic, Shape
from lanestack_core.arrays import Array

_CLEARANCE_M, _HEADROOM_M = 0.12, 2.0  # a car passes over what is lower, and under what is higher
_ASK_EVERY_M = 20.0
_FIRST_ID = 1 << 32  # above any road user's
_NOT_SCENERY = (Semantic.PARKED_CAR.value, Semantic.UNKNOWN.value)


@dataclass(frozen=True)
class Obstacle(Actor):
    """A solid that stands in a car's way. To the traffic, any of them is a car at rest."""

    semantic: Semantic = Semantic.UNKNOWN
    round: bool = False
    ground_z: float = 0.0

    @property
    def is_scenery(self) -> bool:
        return self.semantic not in _NOT_SCENERY


class Obstacles:
    """Those within `radius_m` of a moving car, and some beyond: the world is asked again only when it has moved on."""

    def __init__(self, world: World, radius_m: float, with_scenery: bool) -> None:
        self._world, self._radius_m, self._with_scenery = world, radius_m, with_scenery
        self._asked_at = (math.inf, math.inf)
        self._found: list[Obstacle] = []

    def around(self, x: float, y: float) -> list[Obstacle]:
        if math.dist(self._asked_at, (x, y)) > _ASK_EVERY_M:
            self._asked_at = (x, y)
            self._found = obstacles_near(self._world, x, y, self._radius_m + _ASK_EVERY_M, self._with_scenery)
        return self._found


def obstacles_near(world: World, x: float, y: float, radius_m: float, with_scenery: bool = False) -> list[Obstacle]:
    """Parked cars and odd things. The scenery is all else: poles, barriers, trees and buildings."""
    solids = world.solids_near(x, y, radius_m)
    if not with_scenery:
        solids = solids[np.isin(solids["semantic"], _NOT_SCENERY)]
    if not len(solids):
        return []
    ground_z = world.ground(solids["centre"][:, :2])[0]
    middle, half = solids["centre"][:, 2] - ground_z, solids["size"][:, 2] / 2
    met = (middle + half > _CLEARANCE_M) & (middle - half < _HEADROOM_M)
    return list(map(_obstacle, solids[met], ground_z[met].tolist()))


def _obstacle(solid: Array, ground_z: float) -> Obstacle:
    (x, y, z), (length, width, height) = solid["centre"].tolist(), solid["size"].tolist()
    id = _FIRST_ID + zlib.crc32(solid["centre"].tobytes())
    place, kind = (x, y, z - height / 2, float(solid["yaw"])), Semantic(int(solid["semantic"]))
    is_round = int(solid["shape"]) != Shape.BOX
    return Obstacle(id, "car", *place, length, width, height, semantic=kind, round=is_round, ground_z=ground_z)
