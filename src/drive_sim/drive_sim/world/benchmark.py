"""What it costs to drive in a world. Memory is the whole process's, so run it in a fresh one."""

import math
import resource
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from drive_sim.world.world import World

_STEP_M = 2.0
_WHEELS = np.array([[0, 0.8], [0, -0.8], [2.8, 0.8], [2.8, -0.8]])
_QUERIES: dict[str, Callable[[World, int, float, float], object]] = {
    "tiles_near": lambda world, id, x, y: world.tiles_near(x, y, 200),
    "lanelets_near": lambda world, id, x, y: world.lanelets_near(x, y, 150),
    "lanelet": lambda world, id, x, y: world.lanelet(id),
    "ground": lambda world, id, x, y: world.ground(_WHEELS + np.array([x, y])),
    "solids_near": lambda world, id, x, y: world.solids_near(x, y, 10),
}


def follow_route(folder: Path) -> dict[str, float]:
    """Each query is made at every step, and its mean time includes the reading from disk."""
    before_mb = _peak_mb()
    world = World(folder)
    spent_s, steps = dict.fromkeys(_QUERIES, 0.0), 0
    for id in world.route(0, math.inf):
        lanelet = world.lanelet(id)
        stations = np.arange(0, lanelet.length_m, _STEP_M)
        for x, y in zip(
            *(np.interp(stations, lanelet.stations, axis).tolist() for axis in lanelet.centre.T[:2]), strict=True
        ):
            steps += 1
            for name, query in _QUERIES.items():
                start_s = time.perf_counter()
                query(world, id, x, y)
                spent_s[name] += time.perf_counter() - start_s
    figures = {"route_km": steps * _STEP_M / 1000, "peak_mb": _peak_mb(), "before_opening_mb": before_mb}
    figures |= {f"{name}_us": seconds / steps * 1e6 for name, seconds in spent_s.items()}
    return {name: round(value, 1) for name, value in figures.items()}


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
