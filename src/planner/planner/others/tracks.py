"""The scene's road users, with what their past says: how their speed changes, and how long they have stood."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from lanestack_core.scene import RoadUser
from planner.motion import within

MAX_USERS = 1000
STANDING_MPS = 0.3

_SMOOTHING_S, _MOST_SMOOTHING_S = 0.2, 1.2
_JITTER_S, _JITTERY_MPS3 = 2.0, 6.0
_HARDEST_MPS2, _JUMP_MPS2 = 10.0, 14.0
_FORGOTTEN_S = 1.0
_LARGEST = 1e3  # metres, or metres a second


class Track(NamedTuple):
    """As `RoadUser`. `course` is the direction in which it moves, or faces if it stands.

    `acceleration` is `latest_mps2`, smoothed the more, the more that jitters.
    """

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
    jitter_mps3: float = 0.0
    latest_mps2: float = 0.0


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
    speed = math.hypot(vx, vy)
    course = math.atan2(vy, vx) if speed >= STANDING_MPS else yaw
    size = abs(length), abs(width), abs(height)
    past = _past(last, speed, elapsed_s) if last else ()
    return Track(user.id, user.label, float(user.x), float(user.y), yaw, *size, course, speed, *past)


def _past(last: Track, speed: float, elapsed_s: float) -> tuple[float, float, float, float]:
    """The last four fields of its track."""
    latest = (speed - last.speed) / elapsed_s if elapsed_s else math.inf
    # No vehicle's speed jumps, so a jump is a better estimate, as when a new track's speed is first known.
    latest = within(latest, -_HARDEST_MPS2, _HARDEST_MPS2) if abs(latest) < _JUMP_MPS2 else last.latest_mps2
    jitter = last.jitter_mps3 + (abs(latest - last.latest_mps2) - last.jitter_mps3 * elapsed_s) / _JITTER_S
    smoothing_s = min(_SMOOTHING_S * (1 + (jitter / _JITTERY_MPS3) ** 2), _MOST_SMOOTHING_S)
    acceleration = last.acceleration + (latest - last.acceleration) * min(elapsed_s / smoothing_s, 1.0)
    return acceleration, last.stood_s + elapsed_s if speed < STANDING_MPS else 0.0, jitter, latest
