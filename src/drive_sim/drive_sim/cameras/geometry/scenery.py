"""The part of a world that the cameras may see, and what is where in it at one moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np

from drive_sim.actor import Actor
from drive_sim.cameras.devices import joined
from drive_sim.cameras.geometry.block import Block, bounds, rotations, set_frames
from drive_sim.cameras.geometry.bodies import (
    BODY,
    first_model,
    looks,
    moving_bodies,
    nearest_first,
    parked_cars,
    standing_bodies,
)
from drive_sim.cameras.geometry.models import models
from drive_sim.cameras.geometry.tiles import tile_block
from drive_sim.cameras.geometry.tree import build_tree
from drive_sim.cameras.records import INSTANCE, PATTERN_PERIOD_M
from drive_sim.world import World
from drive_sim.world.tile import LAMP, LAMP_COLOURS, TILE_M, Material, Semantic, Tile
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import Signal

RANGE_M = 200.0
_STEP_M = 32.0  # the tiles in view are chosen anew after about this far
_SIGNAL_COLOURS = np.array([(0.01, 0.02, 1.0), (0.01, 0.4, 1.0), (0.35, 1.0, 0.02)])
_BRAKING_MPS2 = -0.6
_NOWHERE = np.full((1, 3), -1e7)  # further than any ray goes

_blocks: WeakKeyDictionary[Tile, Block | None] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The tree of INSTANCEs around `origin`. The first of them are the `bodies`, nearest first."""

    origin: Array
    top: Array
    instances: Array
    bodies: Array
    street_lamps: Array  # (N, 3), in the world's frame


def tiles_in_view(world: World, origin: Array) -> list[Tile]:
    x, y = np.round(origin[:2] / _STEP_M) * _STEP_M
    return sorted(world.tiles_near(float(x), float(y), RANGE_M), key=lambda tile: tile.key)


class Scenery:
    """`block` holds every model, and then the tiles."""

    def __init__(self, world: World, tiles: Sequence[Tile]) -> None:
        for tile in tiles:
            if tile not in _blocks:
                x, y, _ = tile.origin + TILE_M / 2
                _blocks[tile] = tile_block(tile, world.tiles_near(x, y, 0.75 * TILE_M))
        self.tiles, self._seed = list(tiles), world.manifest.look.seed
        drawn = {tile: block for tile in tiles if (block := _blocks[tile])}
        blocks = [*(model.block for kinds in models().values() for model in kinds), *drawn.values()]
        arrays = [[getattr(block, name) for block in blocks] for name in ("nodes", "parts", "strips")]
        self.block = Block(*(joined(*each) for each in arrays))
        sizes = np.array([[len(array) for array in each] for each in arrays]).T
        self._firsts = sizes.cumsum(axis=0) - sizes
        self._roots = self.block.nodes[self._firsts[:, 0]]
        self._origins = np.reshape([tile.origin for tile in drawn], (-1, 3))

        self._parked = joined(np.zeros(0, BODY), *map(parked_cars, tiles))
        self._lamps = np.concatenate([np.zeros(0, LAMP), *(tile.lamps for tile in tiles)])
        self._fixtures, self._fixture_models = _fixtures(tiles)
        heads = [tile.origin + tile.solids["centre"][tile.solids["material"] == Material.STREET_LAMP] for tile in tiles]
        self._street_lamps = np.vstack([np.zeros((0, 3)), *heads])

    def snapshot(self, origin: Array, actors: Sequence[Actor], time_s: float) -> Snapshot:
        bodies = nearest_first(joined(moving_bodies(actors), self._parked), origin, RANGE_M)
        chosen, first_colour, second_colour = looks(bodies, time_s, self._seed)
        things, chosen = joined(bodies, self._fixtures), np.concatenate([chosen, self._fixture_models])
        tiles = np.flatnonzero(np.abs(self._origins + TILE_M / 2 - origin)[:, :2].max(axis=1) < RANGE_M + 2 * TILE_M)
        turns = rotations(things["yaw"], things["pitch"])
        stretch = _model_sizes()[chosen] / things["size"].clip(1e-3)
        centres = np.vstack([things["place"], self._origins[tiles]]) - origin
        axes = np.concatenate([turns / stretch[:, None], np.tile(np.eye(3), (len(tiles), 1, 1))])
        blocks = np.concatenate([chosen, len(_model_sizes()) + tiles])

        instances = np.zeros(len(blocks), INSTANCE)
        set_frames(instances, centres, axes)
        instances["first_node"], instances["first_part"], instances["first_strip"] = self._firsts[blocks].T
        instances["box"], instances["stretch"] = -1, 1
        users, placed, ground = instances[: len(bodies)], instances[: len(things)], instances[len(things) :]
        placed["semantic"], placed["stretch"] = things["semantic"], stretch.max(axis=1)
        placed["velocity"], placed["yaw_rate"] = turns[:, :, 0] * things["speed"][:, None], things["yaw_rate"]
        placed["first_colour"] = things["colour"]
        ground["pattern_offset"] = self._origins[tiles] % PATTERN_PERIOD_M
        users["box"], users["first_colour"], users["second_colour"] = np.arange(len(users)), first_colour, second_colour
        users["lamps_on"], users["braking"] = bodies["parked"] == 0, _braking(bodies)
        placed["lamps_on"][len(placed) - len(self._lamps) :] = self._signals_lit(time_s)

        low, high = self._roots["low"][blocks], self._roots["high"][blocks]
        middles = centres + np.einsum("nij,nj->ni", axes, (low + high) / 2)
        corners = bounds(middles, axes * (high - low)[:, None] / 2) if len(blocks) else (_NOWHERE, _NOWHERE)
        return Snapshot(origin, build_tree(*corners), instances, bodies, self._street_lamps)

    def _signals_lit(self, time_s: float) -> Array:
        lamps = zip(self._lamps["timing"].tolist(), self._lamps["shows"].tolist(), strict=True)
        return np.array([Signal(*timing).colour(time_s) == LAMP_COLOURS[shows] for timing, shows in lamps])


def _braking(bodies: Array) -> Array:
    """A driver who stands still keeps a foot on the brake."""
    has_brake_lights = np.isin(bodies["semantic"], (Semantic.CAR, Semantic.TRUCK)) & (bodies["parked"] == 0)
    braking: Array = has_brake_lights & ((bodies["acceleration"] < _BRAKING_MPS2) | (np.abs(bodies["speed"]) < 0.1))
    return braking


def _fixtures(tiles: Sequence[Tile]) -> tuple[Array, Array]:
    """The signs and then the signals' lamps, as bodies, and their models."""
    found, chosen = [np.zeros(0, BODY)], []
    for material, name in ((Material.STOP_SIGN, "stop_sign"), (Material.YIELD_SIGN, "yield_sign")):
        for tile in tiles:
            signs = standing_bodies(tile, np.flatnonzero(tile.solids["material"] == material))
            signs["semantic"] = Semantic.SIGN
            found.append(signs)
            chosen += [first_model(name)] * len(signs)
    for tile in tiles:
        lamps, radii = np.zeros(len(tile.lamps), BODY), tile.lamps["radius"][:, None]
        lamps["place"], lamps["size"] = tile.origin + tile.lamps["centre"] - radii * (0, 0, 1), 2 * radii
        lamps["colour"], lamps["semantic"] = _SIGNAL_COLOURS[tile.lamps["shows"]], Semantic.SIGNAL
        found.append(lamps)
        chosen += [first_model("signal_lamp")] * len(lamps)
    return joined(*found), np.array(chosen, int)


@cache
def _model_sizes() -> Array:
    return np.array([model.size for kinds in models().values() for model in kinds])
