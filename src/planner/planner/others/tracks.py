"""The scene's road users, with what their past says: how their speed changes, and how long they have stood."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from lanestack_core.scene import RoadUser

MAX_USERS = 1000
STANDING_MPS = 0.3

_SMOOTHING_S = 0.2
_HARDEST_MPS2 = 10.0
_FORGOTTEN_S = 1.0
_LARGEST = 1e3  # metres, or metres a second


class Track(NamedTuple):
    """As `RoadUser`. `course` is the direction in which it moves, or faces if it stands."""

    id: int
    label: str
    x: float
    y: float
    yaw: float
    length: float
    width: float
    height: float
    course: float
    speed: float
    acceleration: float = 0.0
    stood_s: float = 0.0


class Tracks:
    def __init__(self) -> None:
        self._stamp_ns = 0
        self._last: dict[int, Track] = {}

    def update(self, users: Sequence[RoadUser], stamp_ns: int) -> list[Track]:
        """The nearest MAX_USERS. One that is nowhere is left out, and other values that are not finite count as 0."""
        elapsed_s, self._stamp_ns = (stamp_ns - self._stamp_ns) * 1e-9, stamp_ns
        known = self._last if 0 <= elapsed_s <= _FORGOTTEN_S else {}
        placed = [user for user in users if abs(user.x) + abs(user.y) < _LARGEST]
        if len(placed) > MAX_USERS:
            placed = sorted(placed, key=lambda user: user.x**2 + user.y**2)[:MAX_USERS]
        tracks = [_track(user, known.get(user.id), elapsed_s) for user in placed]
        self._last = {track.id: track for track in tracks}
        return tracks


def _track(user: RoadUser, last: Track | None, elapsed_s: float) -> Track:
    values = user.yaw, user.length, user.width, user.height, user.vx, user.vy
    yaw, length, width, height, vx, vy = [float(value) if abs(value) < _LARGEST else 0.0 for value in values]
    speed, acceleration, stood_s = math.hypot(vx, vy), 0.0, 0.0
    if last:
        change = (speed - last.speed - last.acceleration * elapsed_s) / max(_SMOOTHING_S, elapsed_s)
        acceleration = min(max(last.acceleration + change, -_HARDEST_MPS2), _HARDEST_MPS2)
        stood_s = last.stood_s + elapsed_s if speed < STANDING_MPS else 0.0
    course = math.atan2(vy, vx) if speed >= STANDING_MPS else yaw
    size = abs(length), abs(width), abs(height)
    return Track(user.id, user.label, float(user.x), float(user.y), yaw, *size, course, speed, acceleration, stood_s)
