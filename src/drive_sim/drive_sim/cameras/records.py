"""What the kernels read.

A moment's frame has the world's axes and its origin at the car, so that float32 is as exact far out as at the start.
Colours are linear BGR. A white surface that faces the noon sun gives off a light of about 1.
"""

from typing import NamedTuple

import numpy as np

from lanestack_core.arrays import Array

TRIANGLE, BOX, CYLINDER, ELLIPSOID = range(4)
OWN_COLOUR, FIRST_COLOUR, SECOND_COLOUR = range(3)
UNLIT, HEADLAMP, TAIL_LAMP, SIGNAL_LAMP = range(4)

PAINT_MARGIN_M = 0.5  # a triangle lists the paint that comes this near, and so no filter is wider than twice this
PATTERN_PERIOD_M = 1024.0  # the ground's patterns repeat, so their frequencies are multiples of 1/64
VEIL_ROWS, VEIL_COLUMNS = 64, 96


def _record(floats: str = "", vectors: str = "", integers: str = "", **others: tuple[str, int]) -> np.dtype[np.void]:
    """Aligned, or the GPU would read it byte by byte."""
    fields = [(name, ("f4", 3)) for name in vectors.split()], [(name, "f4") for name in floats.split()]
    return np.dtype([*fields[0], *fields[1], *((name, "i4") for name in integers.split()), *others.items()], align=True)


# For each quadrant that a ray may head into, the node to try next if it crosses this box, and if it does not. So the
# nearer child comes first without a stack. A leaf's `enter` is -1 - its item. A `skip` of 0 ends the walk.
NODE = _record(vectors="low high", enter=("i4", 4), skip=("i4", 4))

# `to_x`, `to_y` and `to_z` map an offset from `centre` to where the shape is the unit triangle, or spans -1 to 1.
# `taper` is how far a box's +x face, -x face and sides lean in for each unit of z.
# `along` and `across` are a triangle's place on the road at its first corner, and the changes to the other two.
PART = _record(
    vectors="centre to_x to_y to_z taper colour along across",
    integers="shape material semantic tint lamp first_strip strips",
)

# Paint from `start` along the level unit vector `heading`.
STRIP = _record("length width widening phase period dash wear", "start heading colour", "semantic")

# A tile, or a model in its place. `stretch` is the most that its mapping lengthens anything. `box` is its index among
# the moment's boxes, or -1.
INSTANCE = _record(
    "stretch lamps_on braking yaw_rate",
    "centre to_x to_y to_z first_colour second_colour velocity pattern_offset",
    "first_node first_part first_strip semantic box",
)

# It lights what lies within its beam, and casts no shadow. The beam falls off as `1 / (1 + focus × angle²)²`, and
# `flatness` narrows it further in height.
LAMP = _record("focus flatness", "position direction colour")

# `glow` is how brightly each kind of lamp shines while it is on, and `brake_glow` what braking adds to a tail lamp.
ATMOSPHERE = _record(
    "visibility clouds hills sun_disc wet rain lit_windows seed "
    "road_wear cracks glare dirt longest_exposure grey brake_glow",
    "to_sun sun ambient zenith haze land street_lamp sensitivity",
    glow=("f4", 4),
)

# One instant of one world. Each `first_` is where its share of an array of `Scene` begins.
MOMENT = _record(
    "adaptation",
    "forward leftward upward",
    "first_top first_instance first_lamp lamps first_node first_part first_strip boxes salt",
)

# One camera at one moment. It casts `columns` × `rows` rays, from `first_row` down, for a frame of `width` × `height`.
# `black` is a share of the sensor's range, `headroom` how much deeper than usual that range is, and `sites` the
# channel of each pixel of a 2×2 cell. `binning` is how many photosites a pixel of the frame stands for.
VIEW = _record(
    "black headroom binning",
    "position right down forward",
    "moment columns rows first_row first_ray first_light width height first_sample curve salt",
    sites=("i4", 4),
)

# A unit vector in the optical frame, and the angle to its neighbours. That is 0 where the lens forms no image.
RAY = _record("spread", "direction")


class Scene(NamedTuple):
    """`top` holds each moment's tree of instances, and `nodes` each tile's and model's tree of parts."""

    top: Array
    instances: Array
    nodes: Array
    parts: Array
    strips: Array
    noise: Array
