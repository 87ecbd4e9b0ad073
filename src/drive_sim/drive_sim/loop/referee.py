"""Watches a drive, ends it, and says how it went. It knows the truth, and nothing of the stack."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from drive_sim.actor import Actor
from drive_sim.loop.car import Car
from drive_sim.loop.collisions import Collision, find_collision
from drive_sim.loop.comfort import Comfort
from drive_sim.loop.obstacles import Obstacles
from drive_sim.loop.route import Route
from drive_sim.loop.rules import Rules
from drive_sim.world import World

Ending = Literal["completed", "collision", "off_road", "off_route", "out_of_time", "cut_short"]

_LOST_M = 5.0  # outside the route's lane and those beside it


@dataclass(frozen=True)
class Verdict:
    """`progress` is the share of the way to the goal. The lateral error is the rear axle's, from the middle of the
    route's lane, and its mean is over distance, so that standing in the middle does not lower it.
    """

    ended: Ending
    collision: Collision | None
    seconds: float
    km: float
    progress: float
    lateral_error_rms_m: float
    max_lateral_error_m: float
    violations: dict[str, int]
    comfort: Comfort


class Referee:
    """`station_m` is the rear axle's along the route. `ended` is None while the drive goes on."""

    def __init__(self, world: World, route: Route, car: Car, start_m: float, goal_m: float, time_limit_s: float):
        self.station_m = self._start_m = start_m
        self.ended: Ending | None = None
        self._route, self._car, self._goal_m, self._time_limit_s = route, car, goal_m, time_limit_s
        self._rules = Rules(route, start_m + car.vehicle.front_m)
        self._obstacles = Obstacles(world, car.vehicle.length_m, with_scenery=True)
        self._collision: Collision | None = None
        self._time_s = 0.0
        self._log = array("d")  # for each step: its length, the offset, and the accelerations along and across

    def watch(self, time_s: float, actors: Sequence[Actor]) -> None:
        """To be called after each of the car's steps, which are all alike."""
        car, ego, rear_axle = self._car, self._car.actor, np.array([self._car.x, self._car.y])
        self.station_m, offset_m = map(float, self._route.locate(rear_axle, self.station_m))
        lane, outside_m = self._route.lane_at(self.station_m, rear_axle)
        self._log.extend((car.speed * (time_s - self._time_s), offset_m, car.acceleration, car.lateral_acceleration))
        self._time_s = time_s
        self._rules.watch(time_s, car, self.station_m + car.vehicle.front_m, lane)
        within_lane = self._rules.within_lane and not self._route.is_shared(lane)
        self._collision = find_collision(ego, [*actors, *self._obstacles.around(ego.x, ego.y)], within_lane)
        if self._collision:
            self.ended = "collision"
        elif not car.on_road:
            self.ended = "off_road"
        elif self.station_m >= self._goal_m:
            self.ended = "off_route" if outside_m else "completed"
        elif outside_m > _LOST_M:
            self.ended = "off_route"
        elif time_s >= self._time_limit_s:
            self.ended = "out_of_time"

    def verdict(self) -> Verdict:
        steps_m, offsets_m, along, across = np.reshape(self._log, (-1, 4)).T
        distance_m = float(steps_m.sum())
        return Verdict(
            self.ended or "cut_short",
            self._collision,
            self._time_s,
            distance_m / 1000,
            min(max((self.station_m - self._start_m) / (self._goal_m - self._start_m), 0.0), 1.0),
            math.sqrt(np.average(offsets_m**2, weights=steps_m if distance_m else None)),
            float(np.abs(offsets_m).max()),
            self._rules.violations,
            Comfort.of_drive(along, across, self._time_s / len(steps_m)),
        )
