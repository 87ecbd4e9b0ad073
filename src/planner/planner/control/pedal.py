"""From a course's timetable to a speed and the rate of reaching it."""

from lanestack_core.command import DriveCommand
from lanestack_core.odometry import Odometry
from lanestack_core.vehicle import Vehicle
from planner.control.course import Course, Place
from planner.control.settings import FollowerSettings
from planner.motion import within

STILL_MPS = 0.02
_SPEED_AHEAD_S = 0.5  # the commanded speed is the one that the wanted acceleration gives by then
_GENTLEST_MPS2 = 0.01  # zero would mean as hard as possible
_HOLDING_MPS2 = 0.5
_MAX_CATCH_UP_M = 2.0


class Pedal:
    """`acceleration` is the one last asked for."""

    def __init__(self, settings: FollowerSettings, vehicle: Vehicle) -> None:
        self._settings, self._vehicle = settings, vehicle
        self.acceleration = 0.0

    def follow(self, course: Course, place: Place, odometry: Odometry, steering_rad: float) -> DriveCommand:
        settings, vehicle, stamp_ns = self._settings, self._vehicle, odometry.stamp_ns
        age_s = (stamp_ns - course.plan.stamp_ns) * 1e-9
        station, speed = course.due_at(age_s)
        behind_m = within(station - place.station_m, -_MAX_CATCH_UP_M, _MAX_CATCH_UP_M)
        correction = (speed - odometry.speed_mps + behind_m / (4 * settings.response_s)) / settings.response_s
        wanted = course.acceleration_at(age_s + settings.pedal_lag_s) + correction
        self.acceleration = wanted = within(wanted, -vehicle.max_braking_mps2, vehicle.max_acceleration_mps2)
        if course.due_at(age_s + _SPEED_AHEAD_S)[1] < STILL_MPS:
            return DriveCommand(stamp_ns, steering_rad, 0.0, max(-wanted, _HOLDING_MPS2))
        target = within(odometry.speed_mps + wanted * _SPEED_AHEAD_S, 0.0, vehicle.max_speed_mps)
        return DriveCommand(stamp_ns, steering_rad, target, max(abs(wanted), _GENTLEST_MPS2))

    def brake(self, stamp_ns: int, least_mps2: float, steering_rad: float) -> DriveCommand:
        """To a standstill, and no less hard than before."""
        braking = max(-self.acceleration, self._settings.braking_mps2, least_mps2)
        self.acceleration = -min(braking, self._vehicle.max_braking_mps2)
        return DriveCommand(stamp_ns, steering_rad, 0.0, -self.acceleration)
