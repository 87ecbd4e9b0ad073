"""The road users in a goal's way, found without the search's forecast. They decide how hard a fallback stop is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lanestack_core import polyline
from lanestack_core.scene import RoadUser
from lanestack_core.vehicle import Vehicle
from planner.reference import STEP_M, Reference

_CLEARANCE_M = 0.3
_ENTERING_S = 2.0  # one that will be in the way this soon counts as in it
_LEAST_SIGHT_M, _MOST_SIGHT_M = 40.0, 150.0
_THEIR_BRAKING_MPS2 = 8.0


@dataclass(frozen=True)
class Leader:
    """`touch_m` is how far the car could go before it touched, and `speed_mps` is along the goal, at least 0."""

    touch_m: float
    speed_mps: float

    @property
    def worst_stop_m(self) -> float:
        """What `touch_m` comes to if it brakes as hard as it can, now."""
        return self.touch_m + self.speed_mps**2 / (2 * _THEIR_BRAKING_MPS2)


def leaders(users: Sequence[RoadUser], reference: Reference, known_m: float, vehicle: Vehicle) -> tuple[Leader, ...]:
    """Road users keep their velocity along and across the reference, so one in the next lane of a bend stays there."""
    states = np.array([(u.x, u.y, u.yaw, u.length, u.width, u.vx, u.vy) for u in users]).reshape(-1, 7)
    x, y, yaw, length, width, vx, vy = states[np.isfinite(states[:, :2]).all(axis=1)].T
    if not len(x):
        return ()
    yaw, length, width, vx, vy = np.nan_to_num([yaw, length, width, vx, vy], posinf=0, neginf=0)
    rows = round(max(min(known_m, _MOST_SIGHT_M) + 10, _LEAST_SIGHT_M) / STEP_M)
    curve = reference.curve(rows * STEP_M)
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
