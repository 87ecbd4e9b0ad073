"""The patterns of materials. `blur` is the size of a pixel's footprint, in metres."""

import math

from drive_sim.cameras.kernels.single import (
    Vector,
    chance,
    clamp,
    cloudy,
    cover,
    dot,
    mix,
    repeats,
    scale,
    single,
    vector,
)
from drive_sim.records import Record
from drive_sim.world.tile import Material, Semantic
from lanestack_core.arrays import Array

_CONCRETE, _SLABS, _GRAVEL = int(Material.CONCRETE), int(Material.SLABS), int(Material.GRAVEL)
_GRASS, _FOLIAGE, _FACADE = int(Material.GRASS), int(Material.FOLIAGE), int(Material.FACADE)
_METAL, _GLASS, _ROAD = int(Material.METAL), int(Material.GLASS), int(Semantic.ROAD)


@single
def ground_colour(part: Record, air: Record, noise: Array, at: Vector, x: float, y: float, blur: float) -> Vector:
    """`at` is in the triangle's frame, and (x, y) in that of the world's patterns."""
    sharp, weights = 1.0 / (1.0 + 10.0 * blur), (1.0, at[0], at[1])
    blotch, grain = cloudy(noise, x * 0.125, y * 0.125), sharp * cloudy(noise, x * 6.0, y * 6.0)
    along, across, colour = dot(vector(part.along), weights), dot(vector(part.across), weights), vector(part.colour)
    if part.material == _GRASS or part.material == _GRAVEL:
        tufts = cloudy(noise, x * 0.75, y * 0.75) / (1.0 + 0.5 * blur)
        dry = (colour[0] * 1.1, colour[1] * 1.1, colour[1] * 1.3)
        return scale(mix(colour, dry, clamp(0.25 + 0.3 * blotch)), math.exp(0.18 * tufts + 0.35 * grain))
    exponent = 0.07 * air.road_wear * blotch + 0.1 * grain
    if part.material == _SLABS:
        exponent -= 0.6 * max(repeats(along, 0.6, 0.025, blur), repeats(across, 0.6, 0.025, blur))
        exponent += 0.2 * sharp * (chance(along / 0.6, across / 0.6) - 0.5)
    elif part.material == _CONCRETE:
        exponent -= 0.5 * repeats(along, 5.0, 0.05, blur) + 0.15 * (chance(along * 0.2, 0.0) - 0.5)
    if part.semantic == _ROAD:
        streak, off_centre = cloudy(noise, along * 0.015625, across * 1.7), abs(across + 0.08 * blotch)
        stain, tracks = clamp(1.0 - off_centre * 1.5), clamp(1.0 - abs(off_centre - 0.85) * 2.4)
        exponent += air.road_wear * (0.05 * streak * (0.4 + 0.6 * sharp) - 0.15 * stain * stain + 0.06 * tracks)
        if chance(along * 0.11, across * 0.55 + air.seed) < 0.03 * air.road_wear:  # a repair
            exponent -= 0.25
        if blotch > 0.4:
            contour = cloudy(noise, x * 0.0625 + air.seed, y * 0.0625)
            exponent -= air.cracks * clamp(blotch - 0.4) * cover(contour, 0.04, 0.01 + 0.7 * blur)
    return scale(colour, math.exp(exponent))


@single
def solid_finish(part: Record, air: Record, noise: Array, at: Vector, face: Vector, blur: float) -> Vector:
    """A gain on the part's colour, its gloss, and how brightly a window is lit. `at` and `face` are in its frame."""
    if part.material == _METAL or part.material == _GLASS:
        return 1.0, 0.5 if part.material == _METAL else 1.0, 0.0
    sideways = abs(face[0]) > abs(face[1])
    axis, up = vector(part.to_y) if sideways else vector(part.to_x), vector(part.to_z)
    half_width, half_height = 1.0 / math.sqrt(dot(axis, axis)), 1.0 / math.sqrt(dot(up, up))
    u, v, salt = (at[1] if sideways else at[0]) * half_width, (at[2] + 1.0) * half_height, part.centre[0] * 37.0
    if part.material == _FOLIAGE:
        leaves = cloudy(noise, u * 0.5 + salt, v * 0.5) + cloudy(noise, u * 2.5, v * 2.5) / (1.0 + 6.0 * blur)
        return math.exp(0.4 * leaves + 0.3 * at[2]), 0.0, 0.0
    gain = math.exp(0.07 * cloudy(noise, u * 0.4 + salt, v * 0.15 + at[1]))
    if part.material != _FACADE or face[2] != 0.0:
        return gain, 0.0, 0.0
    bay, storey = 2.0 + 2.0 * chance(salt, 1.0), 2.8 + 0.8 * chance(salt, 2.0)
    window = repeats(u, bay, bay * (0.35 + 0.5 * chance(salt, 3.0)), blur) * repeats(v - 0.9, storey, 1.5, blur)
    window *= cover(u, 2.0 * half_width - 0.8, blur) * cover(v - half_height, 2.0 * half_height - 0.8, blur)
    room = chance(u / bay + salt, (v - 0.9) / storey)
    return gain * (1.0 - window * (0.95 - 0.25 * room)), window, window * clamp(4.0 * room - 2.8) * air.lit_windows
