"""Triangles of ground."""

import numpy as np

from drive_sim.world.look import Finish
from drive_sim.world.tile_store import WORLD_TRIANGLE
from lanestack_core import polyline
from lanestack_core.arrays import Array

_MAX_EDGE_M = 6.0
_MAX_WIDTH_M = 12.0


def triangles(corners: Array, road: Array, finish: Finish) -> Array:
    """From (N, 3, 3) corners and their (N, 3, 2) road coordinates."""
    made = np.empty(len(corners), WORLD_TRIANGLE)
    made["corners"], made["road"] = corners, road
    made["colour"], made["material"], made["semantic"] = finish.colour, finish.material, finish.semantic
    return made


def band(left: Array, right: Array, finish: Finish, chosen: Array | None = None) -> Array:
    """The ground between (N, 3) facing points, or the (N - 1,) chosen steps of it."""
    if chosen is not None and not chosen.any():
        return np.empty(0, WORLD_TRIANGLE)
    points = np.empty((2, len(left), 5))
    points[0, :, :3], points[1, :, :3] = left, right
    points[..., 3] = polyline.stations((left + right)[:, :2] / 2)
    points[..., 4] = np.linalg.norm(left - right, axis=1) * [[0.5], [-0.5]]
    steps, count = np.arange(len(left) - 1) if chosen is None else np.flatnonzero(chosen), len(left)
    corners = points.reshape(-1, 5)[(steps[:, None] + np.array([0, count, count + 1, 0, count + 1, 1])).reshape(-1, 3)]
    return triangles(corners[..., :3], corners[..., 3:], finish)


def lengthwise_lines(left: Array, right: Array) -> list[Array]:
    """The subdivided borders, with more lines between them if they are far apart."""
    left, right = subdivided(left, right)
    count = int(np.linalg.norm(left - right, axis=1).max() / _MAX_WIDTH_M) + 1
    return [left, *(left + (right - left) * index / count for index in range(1, count)), right]


def subdivided(left: Array, right: Array) -> tuple[Array, Array]:
    """The same borders, with points added where they are far apart, so that no triangle outreaches its tile."""
    lengths = np.maximum(*(np.linalg.norm(np.diff(border, axis=0), axis=1) for border in (left, right)))
    if lengths.max() <= _MAX_EDGE_M:
        return left, right
    knots = np.concatenate([[0], np.ceil(lengths / _MAX_EDGE_M).cumsum()])
    both = np.column_stack([np.interp(np.arange(knots[-1] + 1), knots, axis) for axis in np.hstack([left, right]).T])
    return both[:, :3], both[:, 3:]
