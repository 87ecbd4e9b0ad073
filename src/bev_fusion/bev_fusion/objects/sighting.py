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
    states = np.array([(complex(each.x, each.y), complex(each.vx, each.vy)) for each in users], complex).reshape(-1, 2)
    states *= cmath.rect(1, place.yaw)
    ranges, yaws = np.abs(states[:, 0]), place.yaw + np.array([each.yaw for each in users])
    sigmas_m = (_NETWORK_FLOOR_M + share * ranges for share in (_NETWORK_ALONG, _NETWORK_ACROSS))
    spreads, noises = _ellipses(np.angle(states[:, 0]), *sigmas_m), np.zeros((len(users), 4, 4))
    changing = np.interp(ranges, *_NETWORK_CHANGING)
    sigmas_mps = np.reshape([_NETWORK_MPS[kind_of(each.label) is WALKER] for each in users], (-1, 2))
    noises[:, :2, :2], noises[:, 2:, 2:] = spreads * changing[:, None, None] ** 2, _ellipses(yaws, *sigmas_mps.T)
    states[:, 0] += complex(*place.position)
    measured, doubt = states.view(float), 1.0 if trusted else _UNTRUSTED
    return [
        Sighting("trusted" if trusted else "untrusted", user, place, state, noise, spread)
        for user, state, noise, spread in zip(users, measured, noises * doubt**2, spreads * doubt, strict=True)
    ]


def _ellipses(directions: Array, along: Array, across: Array) -> Array:
    """(N, 2, 2) covariances from standard deviations."""
    axes = np.exp(1j * directions)[:, None].view(float)
    even, more = across[:, None, None] ** 2, (along**2 - across**2)[:, None, None]
    return np.asarray(even * np.eye(2) + more * axes[:, None] * axes[..., None])


def is_usable(user: RoadUser) -> bool:
    values = user.x, user.y, user.yaw, user.length, user.width, user.height, user.vx, user.vy, user.confidence
    return sum(map(abs, values)) < 1e4 and min(user.length, user.width, user.height) > 0
