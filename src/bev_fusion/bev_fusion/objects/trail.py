"""Where the car has lately been, in a frame of its own that does not jump when the odometry does."""

import cmath
from bisect import bisect_left
from collections import deque
from typing import NamedTuple

import numpy as np

from bev_fusion.ego_motion import Step
from bev_fusion.objects.ground import Pitch
from lanestack_core.arrays import Array

MEMORY_S = 5.0


def rotation(yaw: float) -> Array:
    turn = cmath.exp(1j * yaw)
    return np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])


class Place(NamedTuple):
    """Of `base_link`. Unless `measured`, the car's speed is a guess."""

    time_s: float
    position: Array
    yaw: float
    speed_mps: float
    measured: bool
    pitch: Pitch | None


class Trail:
    """Times count from its first stamp."""

    def __init__(self) -> None:
        self._places: deque[Place] = deque()
        self._first_ns = 0

    @property
    def now(self) -> Place:
        return self._places[-1]

    def advance(self, stamp_ns: int, step: Step, pitch: Pitch | None) -> None:
        position, yaw = np.zeros(2), 0.0
        if self._places:
            position = self.now.position + rotation(self.now.yaw) @ (step.forward_m, step.left_m)
            yaw = self.now.yaw + step.turn_rad
        else:
            self._first_ns = stamp_ns
        time_s = (stamp_ns - self._first_ns) * 1e-9
        self._places.append(Place(time_s, position, yaw, step.speed_mps, step.measured, pitch))
        while self._places[0].time_s < self.now.time_s - MEMORY_S:
            self._places.popleft()

    def at(self, stamp_ns: int) -> Place | None:
        """None before or after what is known."""
        time_s = (stamp_ns - self._first_ns) * 1e-9
        if not self._places[0].time_s <= time_s <= self.now.time_s:
            return None
        index = bisect_left(self._places, time_s, key=lambda place: place.time_s)
        before, after = self._places[max(index - 1, 0)], self._places[index]
        share = (after.time_s - time_s) / (after.time_s - before.time_s or 1)
        return after._replace(
            time_s=time_s,
            position=after.position + share * (before.position - after.position),
            yaw=after.yaw + share * (before.yaw - after.yaw),
        )
