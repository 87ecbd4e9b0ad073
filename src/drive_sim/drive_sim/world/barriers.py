"""Crash barriers, beside fast roads."""

import numpy as np

from drive_sim.generate.dice import Dice
from drive_sim.world.cover import PAVEMENT
from drive_sim.world.edges import Edge
from drive_sim.world.look import Style
from drive_sim.world.site import Site, as_places
from drive_sim.world.surface import FAST_MPS, shoulder_m
from drive_sim.world.tile import Material, Semantic
from drive_sim.world.tile_store import WORLD_SOLID
from lanestack_core.arrays import Array

_SET_BACK_M = 0.3
_COUNTRY_MPS = 16.0


def add_barrier(edge: Edge, site: Site, style: Style, dice: Dice) -> None:
    speed_mps = edge.lanelet.speed_limit_mps
    if edge.marking == "kerb" or edge.lanelet.turn != "none" or speed_mps < _COUNTRY_MPS:
        return
    in_median = edge.side > 0 and bool(edge.faces_lane.all())
    if not dice.chance(0.3 * style.barrier_share if speed_mps < FAST_MPS else max(style.barrier_share, in_median)):
        return
    out_m = shoulder_m(edge, style) + _SET_BACK_M
    points = edge.beyond(out_m)
    roomy = edge.least_room_m > 2 * out_m
    starts, ends = points[:-1][roomy], points[1:][roomy]
    shares = np.linspace(0, 1, 9)[:, None, None]
    clear = (site.cover.at((starts * (1 - shares) + ends * shares)[..., :2]) < PAVEMENT).all(axis=0)
    starts, ends = starts[clear], ends[clear]
    if style.concrete_barriers:
        site.add(_beams(starts, ends, (0.4, -0.2, 0.85), style.kerb.colour, Material.CONCRETE))
    else:
        site.add(_beams(starts, ends, (0.08, 0.45, 0.75), 0.35, Material.METAL))
        site.add(_beams(starts, starts + (ends - starts) * 0.03, (0.1, -0.3, 0.6), 0.2, Material.METAL))
    for outline in np.stack([starts, ends], axis=1):
        site.cover.take(outline[:, :2])


def _beams(
    starts: Array, ends: Array, section: tuple[float, float, float], colour: Array | float, material: Material
) -> Array:
    """Boxes between (N, 3) points, each a thing. `section` is their width, and the heights of their bottom and top."""
    width_m, bottom_m, top_m = section
    beams, spans = np.zeros(len(starts), WORLD_SOLID), as_places(ends - starts)
    beams["centre"] = (starts + ends) / 2 + (0, 0, (bottom_m + top_m) / 2)
    beams["size"] = (0, width_m, top_m - bottom_m)
    beams["size"][:, 0] = np.linalg.norm(ends - starts, axis=1)
    beams["yaw"], beams["pitch"] = np.angle(spans), np.arctan2((starts - ends)[:, 2], np.abs(spans))
    beams["colour"], beams["material"], beams["semantic"], beams["thing"] = colour, material, Semantic.BARRIER, 1
    return beams
