"""Whether our car touches anything, and whose fault that is."""

import cmath
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from drive_sim.actor import Actor
from drive_sim.loop.obstacles import Obstacle

_STANDING_MPS = 0.1
_BEHIND_RAD = math.radians(150)


@dataclass(frozen=True)
class Collision:
    hit: str
    at_fault: bool


def find_collision(ego: Actor, others: Iterable[Actor], within_lane: bool) -> Collision | None:
    """It is our fault, unless our car stands, or is hit from behind, or keeps its lane and is side-swiped."""
    for other in others:
        if _touches(ego, other):
            name = other.semantic.name.lower() if isinstance(other, Obstacle) else other.label
            return Collision(name, _is_our_fault(ego, other, within_lane))
    return None


def _is_our_fault(ego: Actor, other: Actor, within_lane: bool) -> bool:
    if ego.speed < _STANDING_MPS:
        return False
    front = complex(ego.x, ego.y) + cmath.rect(ego.length / 2, ego.yaw)
    if other.speed < _STANDING_MPS or _touches(replace(ego, x=front.real, y=front.imag, length=0.0), other):
        return True
    excused = within_lane and other.label in ("car", "truck")
    return abs(cmath.phase(_seen_from(ego, other))) < _BEHIND_RAD and not excused


def _seen_from(ego: Actor, other: Actor) -> complex:
    return complex(other.x - ego.x, other.y - ego.y) * cmath.rect(1, -ego.yaw)


def _touches(ego: Actor, other: Actor) -> bool:
    """Two boxes are apart if a side of either lies between them. A round thing is also within its wider circle."""
    if math.hypot(other.x - ego.x, other.y - ego.y) > (ego.length + ego.width + other.length + other.width) / 2:
        return False
    ours, turn = _seen_from(ego, other), cmath.rect(1, other.yaw - ego.yaw)
    theirs, cos, sin = ours / turn, abs(turn.real), abs(turn.imag)
    if isinstance(other, Obstacle) and other.round:
        outside = max(abs(ours.real) - ego.length / 2, 0), max(abs(ours.imag) - ego.width / 2, 0)
        if math.hypot(*outside) > max(other.length, other.width) / 2:
            return False
    return (
        2 * abs(ours.real) < ego.length + other.length * cos + other.width * sin
        and 2 * abs(ours.imag) < ego.width + other.length * sin + other.width * cos
        and 2 * abs(theirs.real) < other.length + ego.length * cos + ego.width * sin
        and 2 * abs(theirs.imag) < other.width + ego.length * sin + ego.width * cos
    )
