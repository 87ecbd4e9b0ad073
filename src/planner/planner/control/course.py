"""A trajectory fixed to the ground, so that the car can be found on it as it moves on."""

import math
from typing import NamedTuple

import numpy as np

from lanestack_core import polyline
from lanestack_core.pose import Pose
from lanestack_core.trajectory import Trajectory

_MIN_STEP_M = 0.01


class Place(NamedTuple):
    """Of the rear axle: along the course, left of it, and turned left from it."""

    station_m: float
    offset_m: float
    misalignment_rad: float


def is_usable(plan: Trajectory) -> bool:
    columns = [plan.t, plan.x, plan.y, plan.yaw, plan.speed, plan.acceleration, plan.curvature]
    return len(plan.t) > 0 and bool(np.isfinite(columns).all() and (np.diff(plan.t) > 0).all())


class Course:
    """`odom_from_plan` is where the car was at the plan's stamp."""

    def __init__(self, plan: Trajectory, odom_from_plan: Pose) -> None:
        self.plan, self._plan_from_odom = plan, odom_from_plan.inverse()
        points = np.column_stack([plan.x, plan.y])
        self._stations = polyline.stations(points)
        self._yaw = np.unwrap(plan.yaw)
        self._moving = points[np.diff(self._stations, prepend=-math.inf) > _MIN_STEP_M]

    def reframe(self, new_from_old: Pose) -> None:
        """For when the odometry's frame has moved."""
        self._plan_from_odom = self._plan_from_odom @ new_from_old.inverse()

    def locate(self, odom_from_base: Pose) -> Place:
        car = self._plan_from_odom @ odom_from_base
        if len(self._moving) < 2:
            return Place(float(car.translation[0]), 0.0, 0.0)
        station, offset = map(float, polyline.locate(self._moving, car.translation[:2]))
        if station > self._stations[-1]:  # nothing is known there, so there is nothing to correct
            return Place(station, 0.0, 0.0)
        heading = float(np.interp(station, self._stations, self._yaw))
        return Place(station, offset, math.remainder(car.yaw - heading, math.tau))

    def curvature_at(self, station_m: float) -> float:
        return float(np.interp(station_m, self._stations, self.plan.curvature))

    def due_at(self, time_s: float) -> tuple[float, float]:
        """The station and the speed that the plan has, so long after its stamp."""
        t = self.plan.t
        return float(np.interp(time_s, t, self._stations)), float(np.interp(time_s, t, self.plan.speed))

    def acceleration_at(self, time_s: float) -> float:
        return float(np.interp(time_s, self.plan.t, self.plan.acceleration))
