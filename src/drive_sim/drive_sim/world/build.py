"""From a lane graph to a world's folder, with only one neighbourhood in memory at a time."""

from collections.abc import Iterable
from functools import lru_cache
from os import PathLike
from pathlib import Path

import numpy as np

from drive_sim.world.controls import add_controls
from drive_sim.world.corners import build_on_corner
from drive_sim.world.cover import Cover
from drive_sim.world.edges import edges
from drive_sim.world.grid import keys_round
from drive_sim.world.lane_store import LaneStore, write_lanes
from drive_sim.world.look import Look, Style
from drive_sim.world.manifest import CONTENTS, LANES, MANIFEST, TILES, Manifest
from drive_sim.world.mesh import subdivided
from drive_sim.world.paint import paint
from drive_sim.world.roadside import Roadside, obstruct
from drive_sim.world.site import Site
from drive_sim.world.surface import surface
from drive_sim.world.terrain import MARGIN_M, Terrain
from drive_sim.world.tile import Key
from drive_sim.world.tile_store import TileStore
from drive_sim.world.world import World
from lanestack_core.lane_graph import Lanelet
from lanestack_core.output_folder import staged_output

_POINTS_A_BOX = 8
_CACHED_EDGES = 512


def build_world(
    lanelets: Iterable[Lanelet], folder: str | PathLike[str], look: Look | int = 0, overwrite: bool = False
) -> World:
    """The same lanelets and look give the same world. It appears in the folder whole, or not at all."""
    with staged_output(Path(folder), CONTENTS, overwrite) as staging:
        write_lanes(staging / LANES, lanelets)
        graph = LaneStore(staging / LANES)
        manifest, keys = _survey(graph, look if isinstance(look, Look) else Look(seed=look))
        (staging / TILES).mkdir()
        _Builder(graph, TileStore(staging / TILES), Style(manifest.look)).build(keys)
        (staging / MANIFEST).write_text(manifest.model_dump_json(indent=2))
    return World(folder)


def _survey(graph: LaneStore, look: Look) -> tuple[Manifest, list[Key]]:
    keys: dict[Key, None] = {}  # in the order of the lanelets, which keeps neighbours together
    low, high = np.full(2, np.inf), np.full(2, -np.inf)
    count, lane_m, kerbed_m = 0, 0.0, 0.0
    for lanelet in graph.lanelets():
        points = np.hstack(subdivided(lanelet.left, lanelet.right)).reshape(-1, 3)[:, :2]
        for first in range(0, len(points), _POINTS_A_BOX):
            keys |= dict.fromkeys(sorted(keys_round(points[first : first + _POINTS_A_BOX + 2], MARGIN_M)))
        low, high = np.minimum(low, points.min(axis=0)), np.maximum(high, points.max(axis=0))
        count += 1
        lane_m += lanelet.length_m * (lanelet.kind == "road")
        kerbed_m += lanelet.length_m * ("kerb" in (lanelet.left_marking, lanelet.right_marking))
    if not count:
        raise ValueError("a world needs at least one lanelet")
    look = look.model_copy(update={"setting": look.setting or ("urban" if kerbed_m > 0.15 * lane_m else "rural")})
    bounds = (low[0], low[1], high[0], high[1])
    return Manifest(look=look, lanelets=count, lane_km=lane_m / 1000, tiles=len(keys), bounds=bounds), list(keys)


class _Builder:
    def __init__(self, graph: LaneStore, tiles: TileStore, style: Style) -> None:
        self._graph, self._tiles, self._style, self._cover = graph, tiles, style, Cover(graph)
        self._edges = lru_cache(_CACHED_EDGES)(lambda id: edges(graph.lanelet(id), self._cover))

    def build(self, keys: list[Key]) -> None:
        """All the ground comes first, so that things can stand on it."""
        terrain = Terrain(self._graph, self._style)
        for key in keys:
            triangles = terrain.triangles(key)
            self._tiles.create(key, triangles["corners"][..., 2].mean())
            self._tiles.add(triangles)
        for lanelet in self._graph.lanelets():
            self._pave(lanelet)
        site = Site(self._tiles, self._cover)
        for lanelet in self._graph.lanelets() if self._style.look.blind_corners else ():
            build_on_corner(lanelet, site, self._style)
        for lanelet in self._graph.lanelets():
            self._dress(lanelet, site)

    def _pave(self, lanelet: Lanelet) -> None:
        borders = self._edges(lanelet.id)
        for batches in (surface(lanelet, borders, self._style), paint(lanelet, borders, self._graph, self._style)):
            if filled := [batch for batch in batches if len(batch)]:
                self._tiles.add(np.concatenate(filled, dtype=filled[0].dtype))

    def _dress(self, lanelet: Lanelet, site: Site) -> None:
        add_controls(lanelet, self._graph, site, self._style)
        if lanelet.kind == "road":
            obstruct(lanelet, site, self._style)
        for edge in self._edges(lanelet.id) if lanelet.kind != "crossing" else ():
            if edge.most_room_m.any():
                Roadside(edge, site, self._style).dress()
