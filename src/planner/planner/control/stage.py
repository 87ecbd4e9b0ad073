"""Trajectories and odometry in, a command for each odometry sample out."""

from lanestack_core.command import DriveCommand
from lanestack_core.odometry import Odometry
from lanestack_core.odometry_buffer import OdometryBuffer, is_finite
from lanestack_core.trajectory import Trajectory
from lanestack_core.vehicle import Vehicle
from planner.control.course import Course, Place, is_usable
from planner.control.settings import FollowerSettings
from planner.control.steering import Steering
from planner.motion import within

__all__ = ["FollowerSettings", "FollowerStage"]

_SPEED_AHEAD_S = 0.5  # the commanded speed is the one that the wanted acceleration gives by then
_GENTLEST_MPS2 = 0.01  # zero would mean as hard as possible
_STILL_MPS = 0.02
_HOLDING_MPS2 = 0.5
_MAX_CATCH_UP_M = 2.0


class FollowerStage:
    """`fault` says why the last command brakes of the follower's own accord, and is empty otherwise."""

    def __init__(self, settings: FollowerSettings, vehicle: Vehicle) -> None:
        self._settings, self._vehicle = settings, vehicle
        self.fault = ""
        self._waiting: Trajectory | None = None
        self._restart()

    def _restart(self) -> None:
        self._odometry = OdometryBuffer(self._settings.odometry_timeout_s)
        self._steering = Steering(self._settings, self._vehicle)
        self._course: Course | None = None
        self._stamp_ns: int | None = None
        self._acceleration = 0.0

    def add_trajectory(self, plan: Trajectory) -> None:
        """It is followed from the next odometry sample on. One that is empty or not finite counts as none."""
        if is_usable(plan):
            self._waiting = plan

    def process(self, odometry: Odometry) -> DriveCommand:
        """The command for this instant. A stamp well before the last one starts a new drive."""
        if not is_finite(odometry):
            return self.stop(odometry.stamp_ns, "odometry is not finite")
        elapsed_s = 0.0 if self._stamp_ns is None else (odometry.stamp_ns - self._stamp_ns) * 1e-9
        if elapsed_s < -self._settings.odometry_timeout_s:
            self._restart()
        self._stamp_ns = odometry.stamp_ns
        self._odometry.add(odometry)
        if self._waiting and (then := self._odometry.at(self._waiting.stamp_ns)):
            self._course, self._waiting = Course(self._waiting, then.odom_from_base), None
        if self._course is None:
            return self.stop(odometry.stamp_ns, "no trajectory")
        place = self._course.locate(odometry.odom_from_base)
        self._steering.follow(self._course, place, odometry, max(elapsed_s, 0.0))
        return self._pedal(self._course, place, odometry)

    def stop(self, stamp_ns: int, reason: str) -> DriveCommand:
        """Brake with the steering held, and no less hard than before. A watchdog calls this when odometry ceases."""
        self.fault = reason
        self._acceleration = max(min(self._acceleration, -self._settings.braking_mps2), -self._vehicle.max_braking_mps2)
        return DriveCommand(stamp_ns, self._steering.angle_rad, 0.0, -self._acceleration)

    def _pedal(self, course: Course, place: Place, odometry: Odometry) -> DriveCommand:
        settings, vehicle, stamp_ns = self._settings, self._vehicle, odometry.stamp_ns
        age_s = (stamp_ns - course.plan.stamp_ns) * 1e-9
        station, speed = course.due_at(age_s)
        if age_s > settings.timeout_s:
            return self.stop(stamp_ns, "no fresh trajectory")
        if age_s > course.plan.t[-1] and speed > _STILL_MPS:
            return self.stop(stamp_ns, "the trajectory has run out")
        self.fault = ""
        behind_m = within(station - place.station_m, -_MAX_CATCH_UP_M, _MAX_CATCH_UP_M)
        correction = (speed - odometry.speed_mps + behind_m / (4 * settings.response_s)) / settings.response_s
        wanted = course.acceleration_at(age_s + settings.pedal_lag_s) + correction
        self._acceleration = wanted = within(wanted, -vehicle.max_braking_mps2, vehicle.max_acceleration_mps2)
        if course.due_at(age_s + _SPEED_AHEAD_S)[1] < _STILL_MPS:
            return DriveCommand(stamp_ns, self._steering.angle_rad, 0.0, max(-wanted, _HOLDING_MPS2))
        target = within(odometry.speed_mps + wanted * _SPEED_AHEAD_S, 0.0, vehicle.max_speed_mps)
        return DriveCommand(stamp_ns, self._steering.angle_rad, target, max(abs(wanted), _GENTLEST_MPS2))
