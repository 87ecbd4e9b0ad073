"""One detection, of either source, in the trail's frame and with its errors."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bev_fusion.objects.builds import WALKER, kind_of
from bev_fusion.objects.lifting import Lifted
from bev_fusion.objects.trail import Place, rotation
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.compiled import Stack, Table, inner, kernel
from lanestack_core.detections import BOTTOM, TOP
from lanestack_core.scene import RoadUser

Origin = Literal["box", "trusted", "untrusted"]

# Most of a box's error is that of the assumed size, which stays the same from look to look and gives no false motion.
# That of a box that is cut or partly hidden changes with what is seen of it.
_CHANGING_SHARE = 0.25
_BOX_FLOOR_M = 0.15
_NETWORK_FLOOR_M, _NETWORK_ALONG, _NETWORK_ACROSS = 0.15, 0.035, 0.01
_NETWORK_CHANGING = (8, 40), (0.3, 0.8)  # at these ranges, the share of that error that changes from frame to frame
# Along and across the heading, of one that rides and of one that walks. The network's error of speed lasts for many
# frames, so each frame has to count for little, and the positions for more.
_NETWORK_MPS = (10.0, 2.0), (5.0, 3.0)
_UNTRUSTED = 5.0  # times as far off


@dataclass(eq=False)
class Sighting:
    """`user` is as it was seen from `place`. `measured` is its position, and then its velocity if that was seen too.

    `noise` is the covariance of `measured` for the filter, and `spread` the position's whole (2, 2) error.
    Where a box shows the whole height, `ray` leads from its camera to the position, and grows with the height assumed.
    """

    origin: Origin
    user: RoadUser
    place: Place
    measured: Array
    noise: Array
    spread: Array
    is_whole: bool = True
    ray: Array | None = None


def from_box(lifted: Lifted, place: Place, camera: Camera) -> Sighting:
    turn, user = rotation(place.yaw), lifted.user
    spread = turn @ lifted.covariance @ turn.T
    noise = (_CHANGING_SHARE if lifted.shown.all() else 1.0) * spread + _BOX_FLOOR_M**2 * np.eye(2)
    centre = np.array([user.x, user.y])
    ray = turn @ (centre - camera.base_from_camera.translation[:2]) if lifted.shown[[TOP, BOTTOM]].all() else None
    return Sighting("box", user, place, place.position + turn @ centre, noise, spread, bool(lifted.shown.all()), ray)


def from_network(users: Sequence[RoadUser], place: Place, trusted: bool) -> list[Sighting]:
    rows = [
        (each.x, each.y, each.vx, each.vy, each.yaw, *_NETWORK_MPS[kind_of(each.label) is WALKER]) for each in users
    ]
    x, y = place.position.tolist()
    errors = _in_the_trail(np.array(rows, float).reshape(-1, 7), x, y, float(place.yaw), 1.0 if trusted else _UNTRUSTED)
    origin: Origin = "trusted" if trusted else "untrusted"
    return [Sighting(origin, user, place, *own) for user, *own in zip(users, *errors, strict=True)]


@kernel
def _in_the_trail(rows: Table, our_x: float, our_y: float, our_yaw: float, doubt: float) -> tuple[Table, Stack, Stack]:
    """Each one's `measured`, `noise` and `spread`."""
    measured, noises, spreads = np.empty((len(rows), 4)), np.zeros((len(rows), 4, 4)), np.empty((len(rows), 2, 2))
    turn, ((near_m, far_m), (least, most)) = cmath.rect(1.0, our_yaw), _NETWORK_CHANGING
    for index, (x, y, vx, vy, yaw, along_mps, across_mps) in enumerate(rows):
        at, velocity, state = complex(x, y) * turn, complex(vx, vy) * turn, measured[index]
        state[0], state[1], state[2], state[3] = our_x + at.real, our_y + at.imag, velocity.real, velocity.imag
        along_m, across_m = _NETWORK_FLOOR_M + _NETWORK_ALONG * abs(at), _NETWORK_FLOOR_M + _NETWORK_ACROSS * abs(at)
        changing = least + (most - least) * min(max((abs(at) - near_m) / (far_m - near_m), 0), 1)
        _ellipse(spreads[index], 0, cmath.phase(at), along_m, across_m, doubt)
        _ellipse(noises[index], 0, cmath.phase(at), along_m, across_m, (changing * doubt) ** 2)
        _ellipse(noises[index], 2, our_yaw + yaw, along_mps, across_mps, doubt**2)
    return measured, noises, spreads


@inner
def _ellipse(covariance: Table, first: int, direction: float, along: float, across: float, scale: float) -> None:
    """Fills two rows and columns from standard deviations."""
    even, skew = scale * (along**2 + across**2) / 2, cmath.rect(scale * (along**2 - across**2) / 2, 2 * direction)
    covariance[first, first], covariance[first + 1, first + 1] = even + skew.real, even - skew.real
    covariance[first, first + 1] = covariance[first + 1, first] = skew.imag


def is_usable(user: RoadUser) -> bool:
    values = user.x, user.y, user.yaw, user.length, user.width, user.height, user.vx, user.vy, user.confidence
    return sum(map(abs, values)) < 1e4 and min(user.length, user.width, user.height) > 0
