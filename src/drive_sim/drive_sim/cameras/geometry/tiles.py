"""A tile's ground, paint and solids, as a block."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from drive_sim.cameras.devices import joined
from drive_sim.cameras.geometry.block import Block, bounds, rotations, set_frames
from drive_sim.cameras.geometry.tree import build_tree
from drive_sim.cameras.records import BOX, CYLINDER, ELLIPSOID, PAINT_MARGIN_M, PART, STRIP, TRIANGLE
from drive_sim.world.tile import Material, Semantic, Shape, Tile
from lanestack_core.arrays import Array

_SHAPES = {Shape.BOX: BOX, Shape.CYLINDER: CYLINDER, Shape.ELLIPSOID: ELLIPSOID}
_SMALLEST_M = 1e-3
_PAINT_HEIGHT_M = 1.0  # paint is not on a road that passes further above or below


def has_model(solids: Array) -> Array:
    """Which solids only hold the place of a model."""
    signs = np.isin(solids["material"], (Material.STOP_SIGN, Material.YIELD_SIGN))
    return np.asarray(signs | (solids["semantic"] == Semantic.PARKED_CAR))


def tile_block(tile: Tile, around: Sequence[Tile]) -> Block | None:
    """`around` are the tiles whose paint may lie on this one's ground, itself too. None if there is nothing to see."""
    corners = tile.triangles["corners"].astype(float)
    edges = corners[:, 1:] - corners[:, :1]
    normals = np.cross(edges[:, 0], edges[:, 1])
    kept = np.linalg.norm(normals, axis=1) > _SMALLEST_M**2
    triangles, corners, solids = tile.triangles[kept], corners[kept], tile.solids[~has_model(tile.solids)]
    if not len(triangles) + len(solids):
        return None

    ground = _parts(triangles)
    normals = normals[kept] / np.linalg.norm(normals[kept], axis=1, keepdims=True)
    set_frames(ground, corners[:, 0], np.stack([edges[kept, 0], edges[kept, 1], normals], axis=2))
    ground["shape"] = TRIANGLE
    road = triangles["road"] - triangles["road"][:, :1] * [[0], [1], [1]]
    ground["along"], ground["across"] = road[..., 0], road[..., 1]
    strips = joined(*(_strips(other.strips, other.origin - tile.origin) for other in around))
    owners, painted = _paint_on(corners, np.flatnonzero(triangles["semantic"] != Semantic.TERRAIN), strips)
    ground["strips"] = np.bincount(owners, minlength=len(ground))
    ground["first_strip"] = ground["strips"].cumsum() - ground["strips"]

    things = _parts(solids)
    axes = rotations(solids["yaw"], solids["pitch"]) * np.maximum(solids["size"], _SMALLEST_M)[:, None] / 2
    set_frames(things, solids["centre"], axes)
    things["shape"] = [_SHAPES[shape] for shape in solids["shape"].tolist()]

    low, high = bounds(solids["centre"], axes)
    nodes = build_tree(np.vstack([corners.min(axis=1), low]), np.vstack([corners.max(axis=1), high]))
    return Block(nodes, joined(ground, things), strips.take(painted))


def _parts(primitives: Array) -> Array:
    parts = np.zeros(len(primitives), PART)
    for name in ("colour", "material", "semantic"):
        parts[name] = primitives[name]
    return parts


def _strips(given: Array, offset: Array) -> Array:
    strips = np.zeros(len(given), STRIP)
    for name in ("phase", "period", "dash", "wear", "colour", "semantic"):
        strips[name] = given[name]
    chords = given["ends"][:, 1] - given["ends"][:, 0]
    strips["length"] = np.maximum(np.hypot(chords[:, 0], chords[:, 1]), _SMALLEST_M)
    strips["start"], strips["heading"] = given["ends"][:, 0] + offset, chords / strips["length"][:, None]
    strips["width"], strips["widening"] = given["widths"][:, 0], np.diff(given["widths"])[:, 0] / strips["length"]
    return strips


def _paint_on(corners: Array, paved: Array, strips: Array) -> tuple[Array, Array]:
    """The indices of triangles, rising, and of the strips that come near each."""
    if not len(paved) or not len(strips):
        return np.zeros(0, int), np.zeros(0, int)
    half_length = strips["length"] / 2
    half_width = strips["width"] / 2 + np.maximum(strips["widening"] * half_length, 0)
    middles = strips["start"] + strips["heading"] * half_length[:, None]
    centres = corners[paved, :, :2].mean(axis=1)
    radii = np.linalg.norm(corners[paved, :, :2] - centres[:, None], axis=2).max(axis=1)
    near = cKDTree(middles[:, :2]).query_ball_point(centres, radii + (half_length + half_width).max() + PAINT_MARGIN_M)
    triangle, strip = paved.repeat([len(each) for each in near]), np.concatenate(near).astype(int)

    x, y, z = (corners[triangle] - middles[strip, None]).T
    ahead_x, ahead_y, rise = strips["heading"][strip].T
    along, across = x * ahead_x + y * ahead_y, y * ahead_x - x * ahead_y
    meets = np.ones(len(strip), bool)
    for place, reach in (
        (along, half_length[strip] + PAINT_MARGIN_M),
        (across, half_width[strip] + PAINT_MARGIN_M),
        (z - rise * along, _PAINT_HEIGHT_M),
    ):
        meets &= (place.min(axis=0) < reach) & (place.max(axis=0) > -reach)
    return triangle[meets], strip[meets]
