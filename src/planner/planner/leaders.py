"""The road users that are in a goal's way, and the room that the car needs behind them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.scene import RoadUser
from lanestack_core.vehicle import Vehicle
from planner.reference import STEP_M, Reference

_CLEARANCE_M = 0.3
_ENTERING_S = 2.0  # one that will be in the way this soon counts as in it
_LEAST_SIGHT_M = 40.0
_THEIR_BRAKING_MPS2 = 8.0
_OUR_DELAY_S = 0.4  # from a scene to the brakes' bite


@dataclass(frozen=True)
class Leader:
    """`touch_m` is how far the car could go before it touched, and `speed_mps` is along the goal, at least 0."""

    touch_m: float
    speed_mps: float

    @property
    def worst_stop_m(self) -> float:
        """What `touch_m` comes to if it brakes as hard as it can, now."""
        return self.touch_m + self.speed_mps**2 / (2 * _THEIR_BRAKING_MPS2)

    def following_speed(self, time_s: float, driven_m: float, gap_m: float, headway_s: float, braking: float) -> float:
        """The speed from which the car stops `gap_m` behind, if it brakes as the leader does but `headway_s` later."""
        room_m = self.touch_m + self.speed_mps * time_s - driven_m - gap_m
        lag = braking * headway_s
        return math.sqrt(max(lag**2 + self.speed_mps**2 + 2 * braking * room_m, 0)) - lag


def leaders(users: Sequence[RoadUser], reference: Reference, known_m: float, vehicle: Vehicle) -> tuple[Leader, ...]:
    """Road users keep their velocity along and across the reference, so one in the next lane of a bend stays there."""
    states = np.array([(u.x, u.y, u.yaw, u.length, u.width, u.vx, u.vy) for u in users]).reshape(-1, 7)
    x, y, yaw, length, width, vx, vy = states[np.isfinite(states[:, :2]).all(axis=1)].T
    if not len(x):
        return ()
    yaw, length, width, vx, vy = np.nan_to_num([yaw, length, width, vx, vy], posinf=0, neginf=0)
    rows = round(max(known_m + 10, _LEAST_SIGHT_M) / STEP_M)
    curve = np.column_stack([reference.points.real, reference.points.imag])[: rows + 1]
    station, offset = polyline.locate(curve, np.column_stack([x, y]))
    heading = np.interp(station, np.arange(rows + 1) * STEP_M, reference.heading[: rows + 1])
    velocity = (vx + 1j * vy) * np.exp(-1j * heading)
    along, across = np.abs(np.cos(yaw - heading)), np.abs(np.sin(yaw - heading))
    reach = (length * across + width * along + vehicle.width_m) / 2 + _CLEARANCE_M
    touch_m = station - (length * along + width * across) / 2 - vehicle.front_m

    later = offset + velocity.imag * _ENTERING_S
    inside = np.abs(offset) < reach
    entering = (np.minimum(offset, later) < reach) & (np.maximum(offset, later) > -reach) & (touch_m > 0)
    in_the_way = (inside | entering) & (station > vehicle.front_m) & (station < rows * STEP_M)
    touch_m += velocity.real.clip(max=0) * _ENTERING_S  # the way of one that comes towards the car
    return tuple(map(Leader, touch_m[in_the_way].tolist(), velocity.real.clip(0)[in_the_way].tolist()))


def emergency_stop_m(speed: Array, acceleration: Array, vehicle: Vehicle) -> Array:
    """How far the car runs if it brakes as hard as its limits allow."""
    braking = vehicle.max_braking_mps2
    lost_s = (braking + acceleration) ** 2 / (2 * vehicle.max_jerk_mps3 * braking)  # while the braking builds up
    return np.asarray(speed * (_OUR_DELAY_S + lost_s) + speed**2 / (2 * braking))
