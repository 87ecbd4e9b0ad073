"""Which boxes can be seen from a point, past one another and past the scenery."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from drive_sim.actor import Actor
from drive_sim.loop.obstacles import Obstacle
from lanestack_core.arrays import Array

_ROUND_SHARE = 0.85  # a round thing hides as much as a box of this share of its width
# Sight lines end on a box's outline, as shares of its half sides, at these shares of its height.
_OUTLINE = np.tile([1 + 1j, 1, 1 - 1j, -1j, -1 - 1j, -1, -1 + 1j, 1j], 2)
_LEVELS = np.repeat([0.97, 0.4], len(_OUTLINE) // 2)


class Boxes(NamedTuple):
    """(N,) arrays in the world's frame. `middle` is x + iy, and `facing` a unit vector."""

    middle: Array
    facing: Array
    half_length: Array
    half_width: Array
    bottom: Array
    height: Array

    @classmethod
    def of(cls, bodies: Sequence[Actor]) -> "Boxes":
        rows = [
            (b.x, b.y, b.yaw, b.length, b.width, b.z, b.height, isinstance(b, Obstacle) and b.round) for b in bodies
        ]
        x, y, yaw, length, width, z, height, is_round = np.array(rows, float).reshape(-1, 8).T
        half = np.where(is_round, _ROUND_SHARE, 1) / 2
        return cls(x + 1j * y, np.exp(1j * yaw), half * length, half * width, z, height)


def in_sight(eye: complex, eye_z: float, targets: Boxes, scenery: Boxes) -> Array:
    """(N,) whether any part of each target shows. Targets hide each other too."""
    count = len(targets.middle)
    every = Boxes(*map(np.concatenate, zip(targets, scenery, strict=True)))
    places, reaches = every.middle - eye, np.hypot(every.half_length, every.half_width)
    # Only a box whose circle touches the strip from the eye to a target can hide it.
    along = places * np.exp(-1j * np.angle(places[:count, None]))
    beside = np.abs(along.imag) < reaches + reaches[:count, None]
    near = beside & (along.real > -reaches) & (along.real - reaches < (np.abs(places) + reaches)[:count, None])
    np.fill_diagonal(near, False)
    target, box = np.nonzero(near)

    outlines = _OUTLINE.real * targets.half_length[:, None] + 1j * _OUTLINE.imag * targets.half_width[:, None]
    rays = places[:count, None] + outlines * targets.facing[:, None]
    rises = targets.bottom[:, None] + _LEVELS * targets.height[:, None] - eye_z
    turn = every.facing[box, None].conj()
    middles, ways, half_height = places[box, None] * turn, rays[target] * turn, every.height[box, None] / 2
    enters, leaves = zip(
        _within(middles.real, every.half_length[box, None], ways.real),
        _within(middles.imag, every.half_width[box, None], ways.imag),
        _within(every.bottom[box, None] + half_height - eye_z, half_height, rises[target]),
        strict=True,
    )
    pair, ray = np.nonzero(np.maximum.reduce(enters).clip(0) < np.minimum.reduce(leaves).clip(max=1))
    clear = np.ones(rays.shape, bool)
    clear[target[pair], ray] = False
    return np.asarray(clear.any(axis=1))


def _within(middle: Array, half: Array, way: Array) -> tuple[Array, Array]:
    """Along one axis, the shares of a ray from 0 at which it enters and leaves a slab."""
    way = np.where(way == 0, 1e-12, way)
    centre, spread = middle / way, half / np.abs(way)
    return centre - spread, centre + spread
