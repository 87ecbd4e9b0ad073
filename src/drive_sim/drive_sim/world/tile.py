"""A square of the world, as flat arrays of a few kinds of primitive.

Positions are float32 metres from the tile's `origin`, along the world's axes, so they are as exact 100 km out as at
the start. Colours are linear BGR reflectance.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from lanestack_core.arrays import Array

TILE_M = 64.0
REACH_M = 16.0  # a primitive belongs to the tile that holds its middle, and reaches at most this far beyond it

Key = tuple[int, int]


class Semantic(IntEnum):
    NOTHING = 0
    ROAD = 1
    SHOULDER = 2
    PAVEMENT = 3
    KERB = 4
    MEDIAN = 5
    TERRAIN = 6
    LANE_LINE = 7
    STOP_LINE = 8
    CROSSING = 9
    ARROW = 10
    BUILDING = 11
    VEGETATION = 12
    POLE = 13
    SIGN = 14
    SIGNAL = 15
    BARRIER = 16
    PARKED_CAR = 17
    UNKNOWN = 18
    CAR = 19
    TRUCK = 20
    BICYCLE = 21
    PEDESTRIAN = 22


class Material(IntEnum):
    PLAIN = 0
    ASPHALT = 1
    CONCRETE = 2
    SLABS = 3
    GRAVEL = 4
    GRASS = 5
    FOLIAGE = 6
    FACADE = 7  # a wall with windows
    METAL = 8
    GLASS = 9
    STOP_SIGN = 10  # on a box's +x face
    YIELD_SIGN = 11
    STREET_LAMP = 12  # shines at night


class Shape(IntEnum):
    BOX = 0
    CYLINDER = 1  # upright
    ELLIPSOID = 2


# Ground. Triangles may overlap, and the highest is the one seen. Kerbs' faces are upright triangles.
# `road` holds (along, across) at each corner: across is metres left of the lane's middle on Semantic.ROAD.
TRIANGLE = np.dtype(
    [("corners", "f4", (3, 3)), ("road", "f4", (3, 2)), ("colour", "f4", 3), ("material", "u2"), ("semantic", "u2")]
)

# Paint, which lies on whatever ground is under it: a straight strip whose width changes evenly from end to end.
# At d metres from its first end it is present where (phase + d) % period < dash. `wear` is 0 when new, and 1 when gone.
STRIP = np.dtype(
    [
        ("ends", "f4", (2, 3)),
        ("widths", "f4", 2),
        *((name, "f4") for name in ("phase", "period", "dash", "wear")),
        ("colour", "f4", 3),
        ("semantic", "u4"),
    ]
)

# `size` is the full length, width and height. It is turned by `yaw`, then by `pitch`, which looks down if positive.
# The parts of one thing, such as a tree's trunk and crown, share a `thing` number, which is unique in the tile.
SOLID = np.dtype(
    [
        ("centre", "f4", 3),
        ("size", "f4", 3),
        ("yaw", "f4"),
        ("pitch", "f4"),
        ("colour", "f4", 3),
        *((name, "u2") for name in ("shape", "material", "semantic", "thing")),
    ]
)

# A signal's lamp: a ball set in the face of its housing, which is a solid. It faces `yaw`, and is lit while
# `Signal(*timing).colour(time_s)` is `LAMP_COLOURS[shows]`. `lanelet` is the lane that it stops.
LAMP_COLOURS = ("red", "amber", "green")
LAMP = np.dtype(
    [("centre", "f4", 3), ("radius", "f4"), ("yaw", "f4"), ("shows", "u4"), ("timing", "f8", 4), ("lanelet", "i8")]
)


@dataclass(frozen=True, eq=False)
class Tile:
    """`origin` is the (3,) float64 corner of least x and y, at about the height of the ground."""

    key: Key
    origin: Array
    triangles: Array
    strips: Array
    solids: Array
    lamps: Array
