"""The benchmark's BMW 320i, as a kinematic single-track model at the rear axle."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass

import numpy as np

from lanestack_core.trajectory import Trajectory

LENGTH_M, WIDTH_M, WHEELBASE_M = 4.508, 1.610, 2.5789128
CENTRE_M = 1.4227170936  # from the rear axle to the middle of the body

# The benchmark allows 1.066 rad, 0.4 rad/s, 50.8 m/s and 11.5 m/s^2. Its checker searches for each step's inputs, and
# needs some room to find them.
_STEERING_RAD, _STEERING_RADPS, _SPEED_MPS = 1.06, 0.399, 50.7
_GRIP_MPS2, _CORNERING_MPS2 = 11.0, 10.0
_FULL_PULL_MPS = 7.319  # above this, the engine's power limits the acceleration
_SUBSTEP_S = 0.02


@dataclass(frozen=True)
class Car:
    """`x` and `y` are the middle of the body. `yaw` is never wrapped, so that it runs on from the scenario's."""

    step: int
    x: float
    y: float
    yaw: float
    speed_mps: float
    steering_rad: float = 0.0

    @property
    def axle(self) -> complex:
        return complex(self.x, self.y) - cmath.rect(CENTRE_M, self.yaw)

    @property
    def yaw_rate_radps(self) -> float:
        return self.speed_mps * math.tan(self.steering_rad) / WHEELBASE_M


def steering_for(curvature: float, speed_mps: float) -> float:
    """As near to the curvature as the wheels and the tyres allow."""
    most = min(math.tan(_STEERING_RAD) / WHEELBASE_M, _CORNERING_MPS2 / max(speed_mps**2, 1e-9))
    return math.atan(WHEELBASE_M * _within(curvature, most))


def follow(car: Car, plan: Trajectory, step_s: float) -> Car:
    """One step on, at the steering rate and the acceleration that come nearest to the plan. It never reverses."""
    speed_mps, curvature = _speed_at(plan, step_s), float(np.interp(step_s, plan.t, plan.curvature))
    if not math.isfinite(speed_mps + curvature):
        speed_mps, curvature = 0.0, math.tan(car.steering_rad) / WHEELBASE_M
    grip_mps2 = math.sqrt(max(_GRIP_MPS2**2 - (car.speed_mps * car.yaw_rate_radps) ** 2, 0.0))
    speed_mps = car.speed_mps + _within(min(max(speed_mps, 0.0), _SPEED_MPS) - car.speed_mps, grip_mps2 * step_s)
    if speed_mps > _FULL_PULL_MPS:
        speed_mps = min(speed_mps, car.speed_mps + _GRIP_MPS2 * _FULL_PULL_MPS / speed_mps * step_s)
    turn_rad = _within(steering_for(curvature, speed_mps) - car.steering_rad, _STEERING_RADPS * step_s)
    return _moved(car, speed_mps, car.steering_rad + turn_rad, step_s)


def _speed_at(plan: Trajectory, time_s: float) -> float:
    """Between two states the acceleration changes linearly, so the speed bows away from a straight line."""
    later = int(np.searchsorted(plan.t, time_s))
    straight = float(np.interp(time_s, plan.t, plan.speed))
    if not 0 < later < len(plan.t):
        return straight
    (from_s, to_s), (first, last) = plan.t[later - 1 : later + 1], plan.acceleration[later - 1 : later + 1]
    return straight + float((first - last) / 2 * (time_s - from_s) * (to_s - time_s) / (to_s - from_s))


def _moved(car: Car, speed_mps: float, steering_rad: float, step_s: float) -> Car:
    """The speed and the steering change evenly to these. Runge-Kutta's error here is far below a micrometre."""

    def rates(share: float, yaw: float) -> tuple[complex, float]:
        speed = car.speed_mps + share * (speed_mps - car.speed_mps)
        steering = car.steering_rad + share * (steering_rad - car.steering_rad)
        return cmath.rect(speed, yaw), speed * math.tan(steering) / WHEELBASE_M

    count = math.ceil(step_s / _SUBSTEP_S)
    axle, yaw, substep_s = car.axle, car.yaw, step_s / count
    for index in range(count):
        move_1, turn_1 = rates(index / count, yaw)
        move_2, turn_2 = rates((index + 0.5) / count, yaw + turn_1 * substep_s / 2)
        move_3, turn_3 = rates((index + 0.5) / count, yaw + turn_2 * substep_s / 2)
        move_4, turn_4 = rates((index + 1) / count, yaw + turn_3 * substep_s)
        axle += (move_1 + 2 * move_2 + 2 * move_3 + move_4) * substep_s / 6
        yaw += (turn_1 + 2 * turn_2 + 2 * turn_3 + turn_4) * substep_s / 6
    centre = axle + cmath.rect(CENTRE_M, yaw)
    return Car(car.step + 1, centre.real, centre.imag, yaw, speed_mps, steering_rad)


def _within(value: float, most: float) -> float:
    return min(max(value, -most), most)
