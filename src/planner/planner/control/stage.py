"""Trajectories and odometry in, a command for each odometry sample out."""

import math
from dataclasses import replace

from lanestack_core.command import DriveCommand
from lanestack_core.health.heartbeat import Heartbeat
from lanestack_core.health.odometry_guard import NOT_FINITE
from lanestack_core.health.stamp_order import StampOrder
from lanestack_core.odometry import Odometry
from lanestack_core.odometry_buffer import is_finite
from lanestack_core.trajectory import Trajectory
from lanestack_core.vehicle import Vehicle
from planner.control.course import Course, Place, is_usable
from planner.control.pedal import STILL_MPS, Pedal
from planner.control.reckoning import Reckoning
from planner.control.settings import FollowerSettings
from planner.control.steering import Steering

__all__ = ["FollowerSettings", "FollowerStage"]

_NO_ODOMETRY = "no fresh odometry"
_PLANNERS_HEAD_START_S = 0.03  # when scenes cease, the planner's own stop is the gentler one
_RECKONING_PERIOD_S = 0.02
_LEAST_ROOM_M = 2.0


class FollowerStage:
    """`fault` says why the last command brakes of the follower's own accord, and is empty otherwise.

    `now_s` is a steady clock, which runs on when odometry ceases. Without one, the stamps are the clock.
    """

    def __init__(self, settings: FollowerSettings, vehicle: Vehicle) -> None:
        self._settings = settings
        self.fault = ""
        self._motion = Reckoning(settings)
        self._steering, self._pedal = Steering(settings, vehicle), Pedal(settings, vehicle)
        self._plans, self._plan_stamps = Heartbeat(settings.timeout_s, _PLANNERS_HEAD_START_S), StampOrder()
        self._waiting: Trajectory | None = None
        self._course: Course | None = None
        self._command: DriveCommand | None = None
        self._reckoned_s = -math.inf

    @property
    def warnings(self) -> list[str]:
        """What was lately wrong with the odometry."""
        return self._motion.guard.notices.around(self._motion.now.stamp_ns) if self._motion.now else []

    def errors(self, odometry_topic: str) -> list[str]:
        return [f"braking: {self.fault}" + f" on {odometry_topic}" * (self.fault == _NO_ODOMETRY)] if self.fault else []

    @property
    def due_s(self) -> float:
        """When `watch` has its next command, if no odometry comes."""
        stale_at_s = self._motion.heartbeat.stale_at_s if self._motion.now else -math.inf
        return max(stale_at_s, self._reckoned_s + _RECKONING_PERIOD_S * (1 - 1e-6))

    def add_trajectory(self, plan: Trajectory) -> None:
        """It is followed from the next command on. One that is empty, not finite, late or a repeat counts as none."""
        if is_usable(plan) and self._plan_stamps.add(plan.stamp_ns) in ("first", "next"):
            self._waiting = plan

    def process(self, odometry: Odometry, now_s: float | None = None) -> DriveCommand:
        """The command for this instant. A stamp well before the last one starts a new drive."""
        motion, now_s = self._motion, odometry.stamp_ns / 1e9 if now_s is None else now_s
        if not (sample := motion.guard.admit(odometry)):
            if is_finite(odometry) and self._command and now_s < motion.heartbeat.stale_at_s:
                return replace(self._command, stamp_ns=odometry.stamp_ns)
            command = self._reckon(now_s, _NO_ODOMETRY if is_finite(odometry) else NOT_FINITE)
            return replace(command, stamp_ns=odometry.stamp_ns)
        elapsed_s = (sample.stamp_ns - motion.now.stamp_ns) * 1e-9 if motion.now else 0.0
        if motion.guard.order == "first" or elapsed_s < -self._settings.odometry_timeout_s:
            self._course = None
            self._steering.take_over(sample)
        if (correction := motion.measure(sample, now_s)) and self._course:
            self._course.reframe(correction)
        return self._drive(sample, max(elapsed_s, 0.0))

    def watch(self, now_s: float) -> DriveCommand | None:
        """While odometry is stale, the commands of a stop along the latest trajectory, 50 times a second."""
        return self._reckon(now_s, _NO_ODOMETRY) if now_s >= self.due_s else None

    def stop(self, stamp_ns: int, reason: str) -> DriveCommand:
        """Brake with the steering held, and no less hard than before."""
        return self._brake(stamp_ns, reason, 0.0)

    def _reckon(self, now_s: float, reason: str) -> DriveCommand:
        motion, before, stamp_ns = self._motion, self._motion.now, self._motion.stamp_at(now_s)
        self._reckoned_s = now_s
        if before is None:
            return self.stop(stamp_ns, reason)
        motion.reckon(stamp_ns, self._pedal.acceleration, self._steering.expected_yaw_rate(before.speed_mps))
        now = motion.now or before
        return self._drive(now, (now.stamp_ns - before.stamp_ns) * 1e-9, reason)

    def _drive(self, now: Odometry, elapsed_s: float, fault: str = "") -> DriveCommand:
        self._take_up_waiting_plan(now)
        if (course := self._course) is None:
            return self.stop(now.stamp_ns, fault or "no trajectory")
        place, age_s = course.locate(now.odom_from_base), (now.stamp_ns - course.plan.stamp_ns) * 1e-9
        self._steering.follow(course, place, now, elapsed_s, measured=not fault)
        asked_mps2 = -course.acceleration_at(age_s + self._settings.pedal_lag_s)
        if lapse := self._lapse(course, now, age_s):
            return self._brake(now.stamp_ns, fault or lapse, max(asked_mps2, self._blind_braking(course, place, now)))
        if fault:
            return self._brake(now.stamp_ns, fault, asked_mps2)
        self.fault, self._command = "", self._pedal.follow(course, place, now, self._steering.angle_rad)
        return self._command

    def _take_up_waiting_plan(self, now: Odometry) -> None:
        """A restarted planner begins with a standstill of stamp 0, which must not replace the lane."""
        plan = self._waiting
        if plan and self._course and (now.stamp_ns - plan.stamp_ns) * 1e-9 > self._settings.timeout_s:
            plan = plan if plan.stamp_ns > self._course.plan.stamp_ns else None
        if plan and (then := self._motion.history.at(plan.stamp_ns)):
            self._course, self._waiting = Course(plan, then.odom_from_base), None
            self._plans.beat(now.stamp_ns / 1e9, in_rhythm=plan.status != "stop")

    def _lapse(self, course: Course, now: Odometry, age_s: float) -> str:
        if age_s > self._settings.timeout_s or now.stamp_ns / 1e9 > self._plans.stale_at_s:
            return "no fresh trajectory"
        return "the trajectory has run out" if age_s > course.plan.t[-1] and course.due_at(age_s)[1] > STILL_MPS else ""

    def _blind_braking(self, course: Course, place: Place, now: Odometry) -> float:
        """What ends the stop before the plan has become a guess."""
        room_m = max(course.plan.speed[0] * self._settings.trusted_s - place.station_m, _LEAST_ROOM_M)
        return float(now.speed_mps**2 / (2 * room_m))

    def _brake(self, stamp_ns: int, reason: str, least_mps2: float) -> DriveCommand:
        self.fault, self._command = reason, self._pedal.brake(stamp_ns, least_mps2, self._steering.angle_rad)
        return self._command
