"""Speed over time: towards a speed limit that changes along the road, within limits of acceleration and jerk."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lanestack_core.vehicle import Vehicle
from planner.leaders import Leader
from planner.motion import STEP_S, Motion, within
from planner.reference import STEP_M
from planner.settings import PlannerSettings

_RESPONSE_S = 1.0
_FOLLOWING = 0.6  # share of the braking with which a road user ahead is approached
_STILL_MPS = 1e-3
_EASING = 0.5  # share of the jerk limit with which a standstill or the top speed is approached


class SpeedProfile(NamedTuple):
    """One entry for every STEP_S."""

    distance: list[float]
    speed: list[float]
    acceleration: list[float]


@dataclass(frozen=True)
class Pedals:
    """How hard the pedals may be used, as positive numbers in SI units."""

    acceleration: float
    braking: float
    jerk: float
    top_speed: float
    gap_m: float = 0.0
    headway_s: float = 0.0

    @classmethod
    def comfortable(cls, vehicle: Vehicle, settings: PlannerSettings) -> "Pedals":
        return cls(
            min(settings.acceleration_mps2, vehicle.max_acceleration_mps2),
            min(settings.braking_mps2, vehicle.max_braking_mps2),
            min(settings.jerk_mps3, vehicle.max_jerk_mps3),
            vehicle.max_speed_mps,
            settings.standing_gap_m,
            settings.headway_s,
        )

    @classmethod
    def urgent(cls, vehicle: Vehicle, settings: PlannerSettings) -> "Pedals":
        return replace(cls.comfortable(vehicle, settings), braking=vehicle.max_braking_mps2, jerk=vehicle.max_jerk_mps3)

    def follow(
        self, start: Motion, limits: list[float], duration_s: float, leaders: Sequence[Leader] = ()
    ) -> SpeedProfile:
        """`limits` holds a speed for every STEP_M."""
        profile, last = self._begin(start), len(limits) - 1
        for step in range(round(duration_s / STEP_S)):
            distance, speed = profile.distance[-1], profile.speed[-1]
            here, soon = int(distance / STEP_M), int((distance + speed * _RESPONSE_S) / STEP_M)
            target = min(limits[min(here, last)], limits[min(soon, last)])
            for leader in leaders:
                then = step * STEP_S + _RESPONSE_S, distance + speed * _RESPONSE_S
                target = min(
                    target, leader.following_speed(*then, self.gap_m, self.headway_s, _FOLLOWING * self.braking)
                )
            self._step(profile, (target - speed) / _RESPONSE_S)
        return profile

    def stop(self, start: Motion, duration_s: float = 0.0) -> SpeedProfile:
        """At least one step, and as many as it takes; or else exactly `duration_s`."""
        profile = self._begin(start if start.speed >= _STILL_MPS else Motion(0.0, 0.0, 0.0))
        for _ in range(max(round(duration_s / STEP_S), 1)):
            self._step(profile, -self.braking)
        while not duration_s and (profile.speed[-1] > 0 or profile.acceleration[-1] != 0):
            self._step(profile, -self.braking)
        return profile

    def _begin(self, start: Motion) -> SpeedProfile:
        floor = -math.sqrt(2 * _EASING * self.jerk * start.speed)
        ceiling = math.sqrt(2 * _EASING * self.jerk * max(self.top_speed - start.speed, 0))
        return SpeedProfile([0.0], [start.speed], [within(start.acceleration, floor, ceiling)])

    def _step(self, profile: SpeedProfile, wanted: float) -> None:
        speed, acceleration = profile.speed[-1], profile.acceleration[-1]
        coming = speed + acceleration * STEP_S / 2
        floor, ceiling = -self._easable(coming), self._easable(self.top_speed - coming)
        wanted = within(within(wanted, -self.braking, self.acceleration), floor, ceiling)
        next_acceleration = within(wanted, acceleration - self.jerk * STEP_S, acceleration + self.jerk * STEP_S)
        halted = coming < _STILL_MPS and next_acceleration <= 0
        next_speed = 0.0 if halted else max(coming + next_acceleration * STEP_S / 2, 0.0)
        profile.distance.append(profile.distance[-1] + (speed + next_speed) * STEP_S / 2)
        profile.speed.append(next_speed)
        profile.acceleration.append(next_acceleration)

    def _easable(self, speed_left: float) -> float:
        """The strongest acceleration that can be eased off within this change of speed."""
        if speed_left < _STILL_MPS:
            return 0.0
        half_step = _EASING * self.jerk * STEP_S / 2
        return math.sqrt(half_step**2 + 2 * _EASING * self.jerk * speed_left) - half_step
