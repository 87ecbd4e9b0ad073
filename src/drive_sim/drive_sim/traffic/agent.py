"""One road user: its body on its course, and all that its driver keeps to itself."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from drive_sim.actor import Actor, Label
from drive_sim.traffic.course import Course
from drive_sim.traffic.driver import Driver
from drive_sim.traffic.script import Script
from lanestack_core.arrays import Array

_SIZES_M = {  # the smallest and the largest length, width and height
    "car": ((3.7, 1.65, 1.4), (5.1, 1.95, 1.85)),
    "truck": ((6.0, 2.1, 2.5), (10.0, 2.5, 3.7)),
    "bicycle": ((1.6, 0.55, 1.6), (1.9, 0.7, 1.85)),
    "pedestrian": ((0.35, 0.45, 1.2), (0.55, 0.65, 1.95)),
}
_AXLES = 0.3  # as a share of the length, either way from the middle


def random_size(label: Label, rng: np.random.Generator) -> tuple[float, float, float]:
    smallest, largest = np.array(_SIZES_M[label])
    length, width, height = smallest + (largest - smallest) * np.clip(rng.random() + rng.normal(0, 0.15, 3), 0, 1)
    return float(length), float(width), float(height)


@dataclass(frozen=True)
class Sway:
    """A smooth move from `offset_m`, left of the course, to `to_m`, between two stations."""

    offset_m: float = 0.0
    to_m: float = 0.0
    start_m: float = -math.inf
    length_m: float = 1.0

    def at(self, stations: Array) -> Array | float:
        if self.start_m == -math.inf:
            return self.to_m
        done = ((stations - self.start_m) / self.length_m).clip(0, 1)
        return np.asarray(self.offset_m + (self.to_m - self.offset_m) * done**2 * (3 - 2 * done))

    def at_station(self, station_m: float) -> float:
        done = min(max((station_m - self.start_m) / self.length_m, 0.0), 1.0)
        return self.offset_m + (self.to_m - self.offset_m) * done**2 * (3 - 2 * done)

    @property
    def end_m(self) -> float:
        return self.start_m + self.length_m


@dataclass(eq=False)
class Agent:
    """`station_m` is where the middle of the body is.

    `stopping_for` is the lanelet at whose signal it has decided to stop, and `stopped_at` that whose stop sign it has
    obeyed. `claimed_to_m` is the station up to which it holds the right to cross, and `held` says that it is waiting.
    `facing_red` is for our car alone: the lanelet at whose red light it has to stop, or has failed to.
    """

    actor: Actor
    driver: Driver
    course: Course
    station_m: float
    sway: Sway = Sway()
    script: Script | None = None
    acceleration: float = 0.0
    stopping_for: int | None = None
    stopped_at: int | None = None
    facing_red: int | None = None
    claimed_to_m: float = -math.inf
    held: bool = False
    moved_s: float = 0.0
    sets_off_s: float = 0.0

    @property
    def front_m(self) -> float:
        return self.station_m + self.actor.length / 2

    @property
    def rear_m(self) -> float:
        return self.station_m - self.actor.length / 2

    @property
    def position(self) -> complex:
        return complex(self.actor.x, self.actor.y)

    @property
    def changing_lanes(self) -> bool:
        return self.station_m < self.sway.end_m

    def wanted_speed(self, limit_share: float = 0.0) -> float:
        """For the road ahead, were it empty. `limit_share` replaces the driver's regard for the limit."""
        driver = self.driver
        manner = limit_share or driver.limit_share, driver.cornering_mps2, driver.braking_mps2 / 2
        return min(driver.top_speed_mps, self.course.speed_for(self.station_m, *manner))

    def move(self, dt_s: float) -> None:
        """With `dt_s` of 0, this only puts the body on the course."""
        old = self.actor
        speed = max(old.speed + self.acceleration * dt_s, 0.0)
        if dt_s and not (speed or old.speed or old.acceleration):
            return
        self.station_m += (old.speed + speed) / 2 * dt_s
        self.course.advance(self.station_m)
        rear_m, front_m = self.station_m - _AXLES * old.length, self.station_m + _AXLES * old.length
        rear, low = self.course.place(rear_m, self.sway.at_station(rear_m))
        front, high = self.course.place(front_m, self.sway.at_station(front_m))
        middle, yaw, pitch = (rear + front) / 2, cmath.phase(front - rear), math.atan2(low - high, abs(front - rear))
        acceleration = (speed - old.speed) / dt_s if dt_s else 0.0
        yaw_rate = math.remainder(yaw - old.yaw, math.tau) / dt_s if dt_s else 0.0
        place, size = (middle.real, middle.imag, (low + high) / 2, yaw), (old.length, old.width, old.height)
        self.actor = Actor(old.id, old.label, *place, *size, speed, acceleration, yaw_rate, pitch)
