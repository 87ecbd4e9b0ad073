"""From the curvature that is wanted to the angle of the front wheels."""

import math

from lanestack_core.odometry import Odometry
from lanestack_core.vehicle import Vehicle
from planner.control.course import Course, Place
from planner.control.settings import FollowerSettings
from planner.motion import within

_SLOWEST_MPS = 4.0  # below this, the steering responds over a distance instead of a time
_MAX_APPROACH_RAD = 0.35
_TRIMS_FROM_MPS = 3.0  # slower, the yaw rate says little about the steering
_MAX_TRIM_RAD = 0.05
_FIRST_TRIM_S = 0.3  # with nothing known yet, the trim is learnt this quickly
_MAX_STEP_S = 0.2


class Steering:
    """Steers for the course's curvature one lag ahead, and closes an offset as a critically damped spring would.

    Each new plan starts where the car is, so wheels that sit askew never show as an offset from it. They show in the
    yaw rate, from which the trim is learnt.
    """

    def __init__(self, settings: FollowerSettings, vehicle: Vehicle) -> None:
        self._settings, self._vehicle = settings, vehicle
        self.angle_rad = 0.0
        self._trim_rad = 0.0
        self._learnt_s = _FIRST_TRIM_S
        self._expected_rad: float | None = None

    def take_over(self, odometry: Odometry) -> None:
        """Of a car that may be in a bend, before there is a course."""
        if odometry.speed_mps >= _TRIMS_FROM_MPS:
            lock, speed = self._vehicle.max_steering_rad, odometry.speed_mps
            self.angle_rad = within(self._angle_for(odometry.yaw_rate_radps / speed, speed), -lock, lock)

    def expected_yaw_rate(self, speed_mps: float) -> float:
        """What the wheels should give by now, after their lag."""
        angle_rad = self.angle_rad - self._trim_rad if self._expected_rad is None else self._expected_rad
        return speed_mps * math.tan(angle_rad) / self._effective_wheelbase_m(speed_mps)

    def follow(self, course: Course, place: Place, odometry: Odometry, elapsed_s: float, measured: bool = True) -> None:
        """Nothing is learnt from odometry that was not `measured`."""
        speed, settings, lock = max(odometry.speed_mps, 0.0), self._settings, self._vehicle.max_steering_rad
        length = max(speed, _SLOWEST_MPS) * settings.response_s
        approach = within(place.offset_m / (2 * length), -_MAX_APPROACH_RAD, _MAX_APPROACH_RAD)
        bend = course.curvature_at(place.station_m + speed * settings.steering_lag_s)
        wanted = within(self._angle_for(bend - 2 * (place.misalignment_rad + approach) / length, speed), -lock, lock)
        self._learn_trim(wanted, odometry, min(elapsed_s, _MAX_STEP_S), measured)
        self.angle_rad = within(wanted + self._trim_rad, -lock, lock)

    def _angle_for(self, curvature: float, speed: float) -> float:
        return math.atan(curvature * self._effective_wheelbase_m(speed))

    def _effective_wheelbase_m(self, speed: float) -> float:
        return self._vehicle.wheelbase_m + self._settings.understeer_rad_per_mps2 * speed**2

    def _learn_trim(self, wanted_rad: float, odometry: Odometry, elapsed_s: float, measured: bool) -> None:
        speed = odometry.speed_mps
        if speed < _TRIMS_FROM_MPS:
            self._expected_rad = None
            return
        shown_rad = self._angle_for(odometry.yaw_rate_radps / speed, speed)
        expected_rad = shown_rad if self._expected_rad is None else self._expected_rad
        if measured:
            self._learnt_s = min(self._learnt_s + elapsed_s / 2, self._settings.trim_s)
            trim_rad = self._trim_rad + (expected_rad - shown_rad) * elapsed_s / self._learnt_s
            self._trim_rad = within(trim_rad, -_MAX_TRIM_RAD, _MAX_TRIM_RAD)
        turn_rad = (wanted_rad - expected_rad) * -math.expm1(-elapsed_s / self._settings.steering_lag_s)
        fastest_rad = self._vehicle.max_steering_rate_radps * elapsed_s
        self._expected_rad = expected_rad + within(turn_rad, -fastest_rad, fastest_rad)
