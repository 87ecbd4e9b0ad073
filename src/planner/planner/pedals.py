"""Speed over time, within limits of acceleration and jerk. A profile is a (3, N) array, with a column every STEP_S."""

import math
from typing import NamedTuple

import numpy as np

from lanestack_core.compiled import Table, inner, kernel
from lanestack_core.vehicle import Vehicle
from planner.motion import KNOTS, STEP_S, Motion
from planner.settings import PlannerSettings

DISTANCE, SPEED, ACCELERATION = range(3)

_STILL_MPS = 1e-3
_CATCH_UP_S = 0.8


class Pedals(NamedTuple):
    """How hard the pedals may be used, as positive numbers in SI units.

    `easing` is the jerk with which a standstill or the top speed is approached.
    """

    acceleration: float
    braking: float
    jerk: float
    easing: float
    top_speed: float

    @classmethod
    def comfortable(cls, vehicle: Vehicle, settings: PlannerSettings) -> "Pedals":
        jerk = min(settings.jerk_mps3, vehicle.max_jerk_mps3)
        acceleration = min(settings.acceleration_mps2, vehicle.max_acceleration_mps2)
        braking = min(settings.braking_mps2, vehicle.max_braking_mps2)
        return cls(acceleration, braking, jerk, 0.7 * jerk, vehicle.max_speed_mps)

    @classmethod
    def urgent(cls, vehicle: Vehicle) -> "Pedals":
        jerk = vehicle.max_jerk_mps3
        return cls(vehicle.max_acceleration_mps2, vehicle.max_braking_mps2, jerk, 0.9 * jerk, vehicle.max_speed_mps)

    def after(self, acceleration: float, urgent: "Pedals") -> "Pedals":
        """Hard braking is let go of quickly, or the car would lose far more speed than it has to."""
        hardness = max(-acceleration / self.braking - 1, 0.0)
        return self._replace(jerk=min(self.jerk * (1 + 4 * hardness), urgent.jerk))

    def hold(self, start: Motion, acceleration: float, knots: int = KNOTS) -> Table:
        aim = np.zeros((3, knots))
        aim[ACCELERATION] = acceleration
        return press(self, start.speed, start.acceleration, aim, False)

    def stop(self, start: Motion) -> Table:
        """At least one step, and as many as it takes."""
        ramps_s = (abs(start.acceleration) + self.braking) / self.easing
        seconds = 2 * ramps_s + (start.speed + ramps_s * abs(start.acceleration)) / self.braking
        moving = start if start.speed >= _STILL_MPS else Motion(0.0, 0.0, 0.0)
        profile = self.hold(moving, -self.braking, round(seconds / STEP_S) + 5)
        return profile[:, : np.flatnonzero(profile[SPEED:].any(axis=0)).max(initial=0) + 2].copy()

    def lost_s(self, reaction_s: float) -> float:
        """A stop from a steady speed is as long as if the full braking began this late."""
        return reaction_s + self.braking / (2 * self.jerk)


@kernel
def press(pedals: Pedals, speed: float, acceleration: float, aim: Table, catches_up: bool) -> Table:
    """The profile that has the accelerations of `aim`, as far as the limits allow."""
    floor = -math.sqrt(2 * pedals.easing * speed)
    ceiling = math.sqrt(2 * pedals.easing * max(pedals.top_speed - speed, 0.0))
    distance, acceleration = 0.0, min(max(acceleration, floor), ceiling)
    profile = np.empty((3, aim.shape[1]))
    for knot in range(aim.shape[1]):
        if knot:
            wanted = aim[ACCELERATION, knot]
            if catches_up:
                behind = (aim[DISTANCE, knot - 1] - distance) / (4 * _CATCH_UP_S)
                wanted += (aim[SPEED, knot - 1] - speed + behind) / _CATCH_UP_S
            coming = speed + acceleration * STEP_S / 2
            wanted = min(max(wanted, -pedals.braking, -_easable(pedals, coming)), pedals.acceleration)
            wanted = min(wanted, _easable(pedals, pedals.top_speed - coming))
            acceleration = min(max(wanted, acceleration - pedals.jerk * STEP_S), acceleration + pedals.jerk * STEP_S)
            halted = coming < _STILL_MPS and acceleration <= 0
            last_speed, speed = speed, 0.0 if halted else max(coming + acceleration * STEP_S / 2, 0.0)
            distance += (last_speed + speed) * STEP_S / 2
        profile[DISTANCE, knot], profile[SPEED, knot], profile[ACCELERATION, knot] = distance, speed, acceleration
    return profile


@inner
def _easable(pedals: Pedals, speed_left: float) -> float:
    """The strongest acceleration that can be eased off within this change of speed."""
    if speed_left < _STILL_MPS:
        return 0.0
    half_step = pedals.easing * STEP_S / 2
    return math.sqrt(half_step**2 + 2 * pedals.easing * speed_left) - half_step
