"""Road users and parked cars, as boxes in `base_link`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from drive_sim.actor import Actor
from drive_sim.cameras.devices import joined
from drive_sim.cameras.geometry.block import rotations
from drive_sim.cameras.geometry.bodies import moving_bodies, nearest_first, parked_cars
from drive_sim.world import World
from drive_sim.world.tile import Semantic
from lanestack_core.arrays import Array
from lanestack_core.pose import Pose


@dataclass(frozen=True, eq=False)
class Box:
    """`base_from_box` has its origin in the box's middle, and +x ahead. `size` is the length, width and height.

    `velocity` is over the ground, along the axes of `base_link`. A parked car's id is negative.
    """

    id: int
    label: str
    base_from_box: Pose
    size: Array
    velocity: Array
    yaw_rate: float
    parked: bool

    def corners(self) -> Array:
        """(8, 3)."""
        return self.base_from_box.apply(self.size * np.array(list(product((-0.5, 0.5), repeat=3))))


def boxes(world: World, world_from_base: Pose, actors: Sequence[Actor], radius_m: float = 100.0) -> list[Box]:
    """Nearest first, whether a camera sees them or not."""
    origin = world_from_base.translation
    parked = map(parked_cars, world.tiles_near(origin[0], origin[1], radius_m))
    return as_boxes(nearest_first(joined(moving_bodies(actors), *parked), origin, radius_m), world_from_base)


def as_boxes(bodies: Array, world_from_base: Pose) -> list[Box]:
    poses = zip(bodies, *in_base_link(bodies, world_from_base), strict=True)
    return [
        Box(
            int(body["id"]),
            Semantic(body["semantic"]).name.lower(),
            Pose(turn, centre),
            body["size"],
            velocity,
            float(body["yaw_rate"]),
            bool(body["parked"]),
        )
        for body, turn, centre, velocity in poses
    ]


def in_base_link(bodies: Array, world_from_base: Pose) -> tuple[Array, Array, Array]:
    """The bodies' (N, 3, 3) rotations, (N, 3) centres and (N, 3) velocities."""
    turns = world_from_base.rotation.T @ rotations(bodies["yaw"], bodies["pitch"])
    centres = world_from_base.inverse().apply(bodies["place"]) + turns[:, :, 2] * bodies["size"][:, 2:] / 2
    return turns, centres, turns[:, :, 0] * bodies["speed"][:, None]
