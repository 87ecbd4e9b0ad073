"""Where road users stand, to each other and to our car."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from lanestack_core.scene import RoadUser

# Along the middle of any car, from the rear axle.
_OUR_SPINE = (0j, 1 + 0j, 2 + 0j)
_OUR_EYES = 1.5 + 0j
_CORRIDOR_M, _CORRIDOR_SPREAD = 1.5, 0.03


def covers(user: RoadUser, point: complex, margin_m: float = 0.0) -> bool:
    offset = (point - complex(user.x, user.y)) * cmath.exp(-1j * user.yaw)
    return abs(offset.real) <= user.length / 2 + margin_m and abs(offset.imag) <= user.width / 2 + margin_m


def overlapping(users: Sequence[RoadUser]) -> list[list[int]]:
    """The pairs that cannot both be there, as a later and an earlier index, in order."""
    x, y, yaw, length, width = np.reshape([(u.x, u.y, u.yaw, u.length, u.width) for u in users], (-1, 5)).T
    offsets = ((x + 1j * y)[:, None] - (x + 1j * y)) * np.exp(-1j * yaw)
    inside = (np.abs(offsets.real) <= length / 2) & (np.abs(offsets.imag) <= width / 2)
    return [pair for pair in np.argwhere(inside | inside.T).tolist() if pair[1] < pair[0]]


def overlaps_our_car(user: RoadUser) -> bool:
    is_near = abs(user.x - 1) + abs(user.y) < 3 + user.length + user.width
    return is_near and any(covers(user, point, 0.3) for point in _OUR_SPINE)


def is_in_our_way(user: RoadUser) -> bool:
    across_m = abs(math.sin(user.yaw)) * user.length / 2 + abs(math.cos(user.yaw)) * user.width / 2
    return user.x > 0 and abs(user.y) - across_m < _CORRIDOR_M + _CORRIDOR_SPREAD * user.x


def hides(nearer: RoadUser, user: RoadUser) -> bool:
    """Whether the line of sight to the user's centre passes through the other."""
    sight, other = complex(user.x, user.y) - _OUR_EYES, complex(nearer.x, nearer.y) - _OUR_EYES
    if not 0 < abs(other) < abs(sight) or nearer.height < 0.8 * user.height:
        return False
    seen, turn = other / sight * abs(sight), nearer.yaw - cmath.phase(sight)
    half_m = (abs(math.sin(turn)) * nearer.length + abs(math.cos(turn)) * nearer.width) / 2
    return seen.real > 0 and abs(seen.imag) <= half_m
