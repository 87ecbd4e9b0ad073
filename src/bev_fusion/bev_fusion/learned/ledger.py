"""The memory's bookkeeping: which slots a frame reads and writes. This needs no PyTorch.

The queue is two rings, one pushed by time and one by distance, so neither a stop nor speed empties it. The network
reads a few entries by their age and distance, and so runs alike at any frame rate.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from lanestack_core.arrays import Array

PUSH_S, PUSH_M = 0.027, 1.0
_TAPS_S, _TAPS_M = (0.2, 0.6), (3.0, 12.0)
_BY_TIME, _BY_DISTANCE = 24, 14
_MAP_S = 0.09  # the map is kept no more often than in training, since each move blurs it
_YOUNGEST_S, _OLDEST_S, LONGEST_GAP_S = 0.08, 3.0, 2.0
_FASTEST_MPS = 100.0

TAPS = len(_TAPS_S) + len(_TAPS_M)
FACTS = 2 * (TAPS + 1) + 3
_MAP = _BY_TIME + _BY_DISTANCE
QUEUE_SLOTS, MAP_SLOTS = _MAP + 2, 2  # the spare ones take what is not kept, so that every frame does the same work


class Instant(NamedTuple):
    """The car by its odometry."""

    time_s: float
    x: float
    y: float
    yaw: float
    speed_mps: float
    acceleration_mps2: float
    yaw_rate_radps: float


class Order(NamedTuple):
    slots: Array  # the queue's to read, its two to write, and the map's to read and to write
    then_from_now: Array
    facts: Array


class Ledger:
    def __init__(self, row: int = 0) -> None:
        """Each `row` has slots of its own."""
        self._firsts = row * np.array([QUEUE_SLOTS] * (TAPS + 2) + [MAP_SLOTS] * 2)
        self.forget()

    def forget(self) -> None:
        self._times, self._driven = np.full(_MAP + 1, -np.inf), np.full(_MAP + 1, -np.inf)
        self._poses = np.zeros((_MAP + 1, 3))
        self._last: Instant | None = None
        self._driven_m = 0.0

    def step(self, now: Instant) -> Order:
        """All is forgotten if time goes back or stops for long, or if the car jumps."""
        if self._last:
            elapsed_s, moved_m = now.time_s - self._last.time_s, math.hypot(now.x - self._last.x, now.y - self._last.y)
            self._driven_m += moved_m
            if not (0 <= elapsed_s <= LONGEST_GAP_S and moved_m <= 1 + _FASTEST_MPS * elapsed_s):
                self.forget()
        self._last, ages, behind = now, now.time_s - self._times, self._driven_m - self._driven
        usable = np.where(ages >= _YOUNGEST_S, 0, np.inf)
        misses = [(np.abs(ages - wanted) + usable)[:_BY_TIME] for wanted in _TAPS_S]
        misses += [(np.abs(behind - wanted) + usable)[_BY_TIME:_MAP] for wanted in _TAPS_M]
        taps = [int(miss.argmin()) + _BY_TIME * (tap >= len(_TAPS_S)) for tap, miss in enumerate(misses)]
        read = [*taps, _MAP]
        found = np.isfinite([*(miss.min() for miss in misses), ages[_MAP]])

        x, y, yaw = self._poses[read].T
        moved = (complex(now.x, now.y) - x - 1j * y) * np.exp(-1j * yaw)
        turned = np.angle(cmath.rect(1, now.yaw) * np.exp(-1j * yaw))
        then_from_now = np.column_stack([moved.real, moved.imag, turned]) * found[:, None]
        motion = np.clip([now.speed_mps / 15, now.acceleration_mps2 / 3, now.yaw_rate_radps * 3], -4, 4)
        facts = np.concatenate([found, np.sqrt(ages[read].clip(0, _OLDEST_S)) * found, motion])

        by_time = int(ages[:_BY_TIME].argmax()) if ages[:_BY_TIME].min() >= 0.9 * PUSH_S else None
        by_distance = _BY_TIME + int(behind[_BY_TIME:_MAP].argmax()) if behind[_BY_TIME:_MAP].min() >= PUSH_M else None
        keeps_map = ages[_MAP] >= _MAP_S
        for slot in (by_time, by_distance, _MAP if keeps_map else None):
            if slot is not None:
                self._times[slot], self._driven[slot], self._poses[slot] = now.time_s, self._driven_m, now[1:4]
        written = _MAP if by_time is None else by_time, _MAP + 1 if by_distance is None else by_distance
        slots = np.array([*taps, *written, 0, int(not keeps_map)]) + self._firsts
        return Order(slots, then_from_now.astype(np.float32), facts.astype(np.float32))
