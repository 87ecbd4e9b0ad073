"""Road users and parked cars as one table, and the model that stands for each."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from drive_sim.actor import Actor
from drive_sim.cameras.geometry.models import STRIDE_POSES, models
from drive_sim.world.tile import Semantic, Tile
from lanestack_core.arrays import Array

# `place` is the middle of the underside, in the world's frame. A `colour` of NaN is chosen by the id.
BODY = np.dtype(
    [
        *((name, "i8") for name in ("id", "semantic", "parked")),
        *((name, "f8", 3) for name in ("place", "size", "colour")),
        *((name, "f8") for name in ("yaw", "pitch", "speed", "acceleration", "yaw_rate")),
    ]
)
CLASSES = {"car": Semantic.CAR, "truck": Semantic.TRUCK, "bicycle": Semantic.BICYCLE, "pedestrian": Semantic.PEDESTRIAN}

_LOOKS = 4093
_STRIDES_PER_S = 0.9


def moving_bodies(actors: Sequence[Actor]) -> Array:
    unknown = (np.nan,) * 3
    rows = [
        (a.id, CLASSES[a.label], False, (a.x, a.y, a.z), (a.length, a.width, a.height), unknown)  # noqa: RUF005
        + (a.yaw, a.pitch, a.speed, a.acceleration, a.yaw_rate)
        for a in actors
    ]
    return np.array(rows, BODY)


def standing_bodies(tile: Tile, chosen: Array) -> Array:
    """The tile's solids at those indices. Their ids are negative, and the same at every visit."""
    solids, bodies = tile.solids[chosen], np.zeros(len(chosen), BODY)
    for name in ("size", "colour", "yaw", "pitch"):
        bodies[name] = solids[name]
    bodies["id"] = -1 - ((tile.key[0] % 2**16 << 36) + (tile.key[1] % 2**16 << 20) + chosen)
    bodies["place"] = tile.origin + solids["centre"] - solids["size"] * (0, 0, 0.5)
    return bodies


def parked_cars(tile: Tile) -> Array:
    cars = standing_bodies(tile, np.flatnonzero(tile.solids["semantic"] == Semantic.PARKED_CAR))
    cars["semantic"], cars["parked"] = Semantic.CAR, True
    return cars


def nearest_first(bodies: Array, origin: Array, radius_m: float) -> Array:
    distances = np.linalg.norm(bodies["place"][:, :2] - origin[:2], axis=1)
    return bodies.take(np.argsort(distances, kind="stable")[: np.count_nonzero(distances <= radius_m)])


def looks(bodies: Array, time_s: float, seed: int) -> tuple[Array, Array, Array]:
    """Each body's index among all the models, and its two colours. An id looks different under each seed."""
    draws, first, second = (table[(bodies["id"] + 997 * seed % _LOOKS) % _LOOKS] for table in _look_tables())
    stride = (draws[:, 0] + time_s * _STRIDES_PER_S) % 1 * STRIDE_POSES * (np.abs(bodies["speed"]) > 0.1)
    chosen = np.zeros(len(bodies), int)
    for label, semantic in CLASSES.items():
        kinds, these = models()[label], bodies["semantic"] == semantic
        if label in ("bicycle", "pedestrian"):
            chosen[these] = first_model(label) + stride[these].astype(int) % STRIDE_POSES
        else:  # the kinds nearest in height are the likeliest
            misfit = np.abs(np.log(bodies["size"][these, 2:] / [kind.size[2] for kind in kinds]))
            chosen[these] = first_model(label) + (misfit - 0.3 * draws[these, : len(kinds)]).argmin(axis=1)
    return chosen, np.where(np.isnan(bodies["colour"]), first, bodies["colour"]), second


@cache
def first_model(name: str) -> int:
    return sum(len(models()[other]) for other in list(models())[: list(models()).index(name)])


@cache
def _look_tables() -> tuple[Array, Array, Array]:
    """Most paint is white, grey or black."""
    rng = np.random.default_rng(0)
    saturation = rng.choice((0.04, 0.04, 0.9), (2, _LOOKS, 1))
    colours = np.exp(rng.uniform(np.log(0.025), 0, (2, _LOOKS, 1)) + saturation * rng.normal(size=(2, _LOOKS, 3)))
    return rng.random((_LOOKS, 8)), colours[0].clip(0.01, 0.8), colours[1].clip(0.01, 0.8)
