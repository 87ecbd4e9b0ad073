"""Worlds: the ground, paint and things that stand round a lane graph, stored in tiles."""

from drive_sim.world.build import build_world
from drive_sim.world.look import Look
from drive_sim.world.tile import Tile
from drive_sim.world.world import World

__all__ = ["Look", "Tile", "World", "build_world"]
