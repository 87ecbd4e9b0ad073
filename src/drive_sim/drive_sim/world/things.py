"""What stands beside a road, as a few solids each. A thing faces +x, and its foot is at the origin."""

import math

import numpy as np

from drive_sim.generate.dice import Dice
from drive_sim.world.look import Style
from drive_sim.world.tile import Material, Semantic, Shape
from drive_sim.world.tile_store import WORLD_SOLID
from lanestack_core.arrays import Array

Triple = tuple[float, float, float]

HEADROOM_M = 5.0  # nothing hangs lower than this over a lane
STEEL = (0.3, 0.3, 0.3)

_FOOTING_M = 0.5  # below the foot, so that a post meets sloping ground
_STOREY_M = 3.0
_WALLS = ((0.1, 0.13, 0.28), (0.35, 0.45, 0.5), (0.55, 0.55, 0.55), (0.25, 0.25, 0.25), (0.2, 0.3, 0.42))
_ROOFS = ((0.08, 0.08, 0.08), (0.2, 0.2, 0.2), (0.05, 0.08, 0.22))
_CAR_PAINTS = ((0.7,) * 3, (0.35,) * 3, (0.12,) * 3, (0.03,) * 3, (0.03, 0.03, 0.4), (0.3, 0.1, 0.03))


def solid(
    centre: Triple,
    size: Triple,
    colour: Array | Triple,
    semantic: Semantic,
    shape: Shape = Shape.BOX,
    material: Material = Material.PLAIN,
    yaw: float = 0.0,
) -> Array:
    return np.array([(centre, size, yaw, 0, colour, shape, material, semantic, 0)], WORLD_SOLID)


def post(height_m: float, width_m: float, semantic: Semantic = Semantic.POLE, colour: Array | Triple = STEEL) -> Array:
    size = (width_m, width_m, height_m + _FOOTING_M)
    material = Material.METAL if semantic == Semantic.POLE else Material.PLAIN
    return solid((0, 0, (height_m - _FOOTING_M) / 2), size, colour, semantic, Shape.CYLINDER, material)


def building(dice: Dice, style: Style, length_m: float, depth_m: float) -> list[Array]:
    height_m = _STOREY_M * max(1, round(style.storeys * dice.uniform(0.6, 1.5)))
    wall, roof = dice.tint(dice.choice(_WALLS), 0.08) * dice.uniform(0.7, 1.2), dice.tint(dice.choice(_ROOFS), 0.05)
    cellar_m = 4.0
    centre, size = (0, 0, (height_m - cellar_m) / 2), (length_m - 0.4, depth_m - 0.4, height_m + cellar_m)
    return [
        solid(centre, size, wall, Semantic.BUILDING, material=Material.FACADE),
        solid((0, 0, height_m + 0.2), (length_m, depth_m, 0.4), roof, Semantic.BUILDING),
    ]


def tree(dice: Dice, style: Style, width_m: float) -> list[Array]:
    """A bush, if it is narrow."""
    green = dice.tint(style.foliage, 0.15) * dice.uniform(0.7, 1.3)
    crown_m = width_m * dice.choice((0.8, 1.0, 1.2, 2.0 if width_m > 2.5 else 0.6))
    trunk_m = dice.uniform(1.5, 3.5) if width_m > 2.5 else -0.2 * crown_m
    centre, size = (0, 0, trunk_m + crown_m / 2), (width_m, width_m, crown_m)
    crown = solid(centre, size, green, Semantic.VEGETATION, Shape.ELLIPSOID, Material.FOLIAGE)
    if trunk_m < 0:
        return [crown]
    return [crown, post(centre[2], 0.07 * width_m, Semantic.VEGETATION, dice.tint((0.04, 0.06, 0.08)))]


def street_lamp(height_m: float, arm_m: float) -> list[Array]:
    return [
        post(height_m, 0.18),
        solid((arm_m / 2, 0, height_m), (arm_m, 0.1, 0.1), STEEL, Semantic.POLE, material=Material.METAL),
        solid((arm_m, 0, height_m - 0.1), (0.7, 0.3, 0.14), (0.7,) * 3, Semantic.POLE, material=Material.STREET_LAMP),
    ]


def sign(material: Material, colour: Array | Triple, width_m: float = 0.8, height_m: float = 0.8) -> list[Array]:
    board = solid((0.06, 0, 2.1 + height_m / 2), (0.03, width_m, height_m), colour, Semantic.SIGN, material=material)
    return [board, post(2.1 + height_m, 0.07)]


def parked_car(dice: Dice) -> Array:
    """One box, in whose place a renderer draws a car."""
    van = dice.chance(0.15)
    length_m, height_m = (dice.uniform(4.8, 5.6), dice.uniform(1.9, 2.4)) if van else (dice.uniform(3.8, 4.8), 1.5)
    size = (length_m, dice.uniform(1.7, 1.85), height_m)
    colour = dice.tint(dice.choice(_CAR_PAINTS), 0.1)
    return solid((0, 0, height_m / 2), size, colour, Semantic.PARKED_CAR, material=Material.METAL)


def odd_obstacle(dice: Dice, width_m: float) -> list[Array]:
    """A pile of random shapes and colours, so that no look of it can be learned. It fits in a circle of that width."""
    parts, top_m = [], 0.0
    for _ in range(dice.randint(1, 3)):
        shape = dice.choice(list(Shape))
        length_m = width_m * dice.uniform(0.4, 0.7)
        size = (length_m, length_m * (1 if shape == Shape.CYLINDER else dice.uniform(0.5, 1)), dice.uniform(0.4, 0.9))
        colour = dice.tint(dice.log_uniform(0.04, 0.4), 0.7).clip(max=0.9)
        material = dice.choice((Material.PLAIN, Material.METAL, Material.CONCRETE))
        centre = (0, 0, top_m + size[2] / 2 - 0.03)
        parts.append(solid(centre, size, colour, Semantic.UNKNOWN, shape, material, dice.uniform(0, math.pi)))
        top_m += size[2] * 0.8
    return parts
