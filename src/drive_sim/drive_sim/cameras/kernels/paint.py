"""Paint on the ground, filtered over a pixel's footprint so that far lines neither break up nor flicker."""

import math

from drive_sim.cameras.kernels.single import (
    Vector,
    add,
    clamp,
    cloudy,
    cover,
    dot,
    real,
    repeats,
    scale,
    single,
    unsigned,
    vector,
)
from drive_sim.cameras.records import PAINT_MARGIN_M, Scene
from drive_sim.records import Record

_WIDEST = real(2 * PAINT_MARGIN_M)


@single
def slant_of(part: Record, direction: Vector, beam: float) -> Vector:
    """How a beam of that width is drawn out along a triangle."""
    return scale(direction, beam / max(abs(dot(direction, vector(part.to_z))), 0.004))


@single
def paint_at(
    scene: Scene, first: int, count: int, point: Vector, slant: Vector, beam: float
) -> tuple[float, Vector, int]:
    """The share of the footprint that is painted, the paint's colour and its class. `point` is in the tile's frame."""
    total, colour, most, semantic = 0.0, (0.0, 0.0, 0.0), 0.0, 0
    for index in range(first, first + count):
        strip = scene.strips[unsigned(index)]
        x, y, _ = add(point, vector(strip.start), -1.0)
        ahead_x, ahead_y, _ = vector(strip.heading)
        along, across = x * ahead_x + y * ahead_y, y * ahead_x - x * ahead_y
        wide = slant[1] * ahead_x - slant[0] * ahead_y
        wide = min(math.sqrt(beam * beam + wide * wide), _WIDEST)
        share = cover(across, max(strip.width + strip.widening * along, 0.0), wide)
        if share > 0.0:
            long = beam + abs(slant[0] * ahead_x + slant[1] * ahead_y)
            share *= cover(along - 0.5 * strip.length, strip.length, min(long, _WIDEST))
            if strip.dash < strip.period:
                share *= repeats(along + strip.phase, strip.period, strip.dash, long)
            flakes = cloudy(scene.noise, point[0] * 2.0, point[1] * 2.0) / (1.0 + 3.0 * long)
            share *= clamp((1.0 - strip.wear) * (1.3 + 1.2 * strip.wear * flakes) + 0.05 * flakes - 0.2)
            total, colour = total + share, add(colour, vector(strip.colour), share)
            if share > most:
                most, semantic = share, strip.semantic
    return min(total, 1.0), scale(colour, 1.0 / max(total, 1e-6)), semantic
