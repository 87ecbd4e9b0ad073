"""One detection, of either source, in the trail's frame and with its errors."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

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
_NETWORK_FLOOR_M, _NETWORK_ALONG, _NETWORK_ACROSS, _NETWORK_MPS = 0.3, 0.02, 0.007, 1.5
_UNTRUSTED = 5.0  # times as far off


@dataclass(frozen=True, eq=False)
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


def from_network(user: RoadUser, place: Place, trusted: bool) -> Sighting:
    turn, ray = rotation(place.yaw), rotation(place.yaw + math.atan2(user.y, user.x))
    sigmas = _NETWORK_FLOOR_M + np.array([_NETWORK_ALONG, _NETWORK_ACROSS]) * math.hypot(user.x, user.y)
    noise = np.eye(4) * _NETWORK_MPS**2
    spread = noise[:2, :2] = ray * sigmas**2 @ ray.T
    measured = np.concatenate([place.position + turn @ (user.x, user.y), turn @ (user.vx, user.vy)])
    if trusted:
        return Sighting("trusted", user, place, measured, noise, spread)
    return Sighting("untrusted", user, place, measured, noise * _UNTRUSTED**2, spread * _UNTRUSTED)


def is_usable(user: RoadUser) -> bool:
    values = user.x, user.y, user.yaw, user.length, user.width, user.height, user.vx, user.vy, user.confidence
    return all(abs(value) < 1e4 for value in values) and min(user.length, user.width, user.height) > 0
