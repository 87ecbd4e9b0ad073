"""A world from above, with north up."""

import math

import cv2
import numpy as np

from drive_sim.world.grid import corner
from drive_sim.world.site import as_places, as_points
from drive_sim.world.tile import REACH_M, TILE_M, Semantic, Shape, Tile
from drive_sim.world.world import World
from lanestack_core import drawing
from lanestack_core.arrays import Array

Bounds = tuple[float, float, float, float]  # the least x and y, and then the greatest

_BACKGROUND = 235
_SUBPIXEL_BITS = 4
_OVERSAMPLING = 2
_DETAIL_PIXELS_A_METRE = 0.3  # below this, only the roads are drawn, as lines
_ROAD_MAP_COLOUR = (60, 60, 60)
_PAINT_PIXELS_A_METRE = 1.0  # below this, paint is too thin to see
_LAYERS = (Semantic.TERRAIN, Semantic.SHOULDER, Semantic.MEDIAN, Semantic.PAVEMENT, Semantic.KERB, Semantic.ROAD)
_CIRCLE = 0.5 * np.exp(2j * np.pi * np.arange(12) / 12)
_SQUARE = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2


def plan_view(world: World, bounds: Bounds, longest_side: int) -> Array:
    """(H, W, 3) uint8 BGR. Only one square is drawn at a time, so any size of world will do."""
    west, south, east, north = bounds
    scale = longest_side / max(east - west, north - south)
    picture = np.full(
        (max(round((north - south) * scale), 1), max(round((east - west) * scale), 1), 3), _BACKGROUND, np.uint8
    )
    if scale < _DETAIL_PIXELS_A_METRE:
        for lanelet in world.lanelets():
            drawing.stroke(picture, (lanelet.centre[:, :2] - (west, north)) * (scale, -scale), _ROAD_MAP_COLOUR)
        return picture
    for key in world.tile_keys():
        x, y = corner(key)
        columns = np.rint((np.array([x, x + TILE_M]) - west) * scale).astype(int).clip(0, picture.shape[1])
        rows = np.rint((north - np.array([y + TILE_M, y])) * scale).astype(int).clip(0, picture.shape[0])
        area = picture[rows[0] : rows[1], columns[0] : columns[1]]
        if area.size:
            top_left = complex(west + columns[0] / scale, north - rows[0] / scale)
            canvas = _Canvas(area.shape[:2], top_left, scale)
            canvas.draw(world.tiles_near(x + TILE_M / 2, y + TILE_M / 2, TILE_M / math.sqrt(2) - REACH_M))
            area[:] = cv2.resize(canvas.pixels, area.shape[1::-1], interpolation=cv2.INTER_AREA)
    return picture


class _Canvas:
    def __init__(self, shape: tuple[int, ...], top_left: complex, scale: float) -> None:
        self.pixels = np.full((shape[0] * _OVERSAMPLING, shape[1] * _OVERSAMPLING, 3), _BACKGROUND, np.uint8)
        self._top_left, self._scale = top_left, scale * _OVERSAMPLING

    def draw(self, tiles: list[Tile]) -> None:
        self._ground(tiles)
        for tile in tiles if self._scale >= _PAINT_PIXELS_A_METRE else ():
            self._paint(tile)
        for tile in tiles:
            self._solids(tile)

    def _ground(self, tiles: list[Tile]) -> None:
        corners = np.concatenate([tile.triangles["corners"] + tile.origin for tile in tiles])
        triangles = np.concatenate([tile.triangles for tile in tiles])
        order = np.concatenate([np.flatnonzero(triangles["semantic"] == layer) for layer in _LAYERS])
        self._fill(as_places(corners[order]), triangles["colour"][order])

    def _paint(self, tile: Tile) -> None:
        for strip in tile.strips:
            start, end = as_places(strip["ends"] + tile.origin)
            length_m, period_m, dash_m = abs(end - start), strip["period"], strip["dash"]
            firsts = np.arange(-strip["phase"], length_m, period_m)
            spans = np.column_stack([firsts, firsts + dash_m]) if dash_m < period_m else np.array([[0, length_m]])
            spans = spans.clip(0, length_m)
            shares = spans[spans[:, 1] > spans[:, 0]][:, [0, 1, 1, 0]] / length_m
            half_widths = np.interp(shares, (0, 1), strip["widths"]) * (0.5, 0.5, -0.5, -0.5)
            outlines = start + (end - start) * (shares + 1j * half_widths / length_m)
            self._fill(outlines, np.tile(strip["colour"], (len(outlines), 1)))

    def _solids(self, tile: Tile) -> None:
        solids = tile.solids[np.argsort(tile.solids["centre"][:, 2] + tile.solids["size"][:, 2] / 2)]
        for solid in solids:
            unit = _SQUARE if solid["shape"] == Shape.BOX else _CIRCLE
            outline = (unit.real * solid["size"][0] + 1j * unit.imag * solid["size"][1]) * np.exp(1j * solid["yaw"])
            self._fill(as_places(solid["centre"] + tile.origin) + outline[None], solid["colour"][None])

    def _fill(self, outlines: Array, colours: Array) -> None:
        """(N, corners) places, with (N, 3) linear colours."""
        pixels = as_points(np.conj(outlines - self._top_left)) * self._scale - 0.5
        seen = (pixels.max(axis=1) > -1).all(axis=1) & (pixels.min(axis=1) < self.pixels.shape[1::-1]).all(axis=1)
        fixed = np.rint(pixels[seen] * 2**_SUBPIXEL_BITS).astype(np.int32)
        for outline, colour in zip(fixed, (255 * colours[seen].clip(0, 1) ** (1 / 2.2)).tolist(), strict=True):
            cv2.fillConvexPoly(self.pixels, outline, colour, cv2.LINE_8, _SUBPIXEL_BITS)
