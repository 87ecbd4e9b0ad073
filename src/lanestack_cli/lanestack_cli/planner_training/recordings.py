"""The planner's view from a recorded car, beside what its driver really did."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lanestack_cli.commonroad import Scenario, Track, recorded_tracks
from lanestack_cli.commonroad.car import Car
from lanestack_cli.commonroad.observer import Observer, stamp_ns
from lanestack_cli.commonroad.problem import Goal
from lanestack_cli.commonroad.route import choose_route
from lanestack_cli.commonroad.tuning import VEHICLE, planner_settings
from lanestack_cli.planner_training.problems import UNAIDED, Problem
from lanestack_core.arrays import Array
from planner.learned.features import KNOTS_A_SECOND
from planner.learned.plan_features import JUDGED_S
from planner.motion import STEP_S, TIMES_S, Motion
from planner.others.tracks import Tracks
from planner.pedals import DISTANCE, SPEED
from planner.search.course import Branch, Course
from planner.situation import Situation
from planner.steering import YAW, X, Y

_PAST_S, _EVERY_S = 0.4, 0.4
_LENGTHS_M = 3.5, 5.5  # near enough to that of the car that is put in its place
_ASTRAY_M = 1.5
_HARSH_MPS2, _NEAR_M = 3.0, 0.5
_FOLLOWED = np.arange(1, JUDGED_S * KNOTS_A_SECOND + 1)
_SQUARE = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])


@dataclass(frozen=True, eq=False)
class View:
    """`driven` is on the course that the driver took. It is recorded for `known_s`, and keeps its speed after that."""

    problem: Problem
    driven: Branch
    known_s: float
    car: Car
    time_s: float
    others: Sequence[Track]

    @property
    def is_good(self) -> bool:
        """The driver neither braked hard for a second nor came near to hitting another."""
        slowing = -np.diff(self.driven.profile[SPEED, ::KNOTS_A_SECOND])
        return bool(slowing.max() < _HARSH_MPS2) and not self.needs_help(self.driven)

    def needs_help(self, plan: Branch) -> bool:
        """Whether, followed for JUDGED_S, it would have brought the bumper near to a vehicle as that really drove."""
        x, y, yaw = plan.path[[X, Y, YAW]][:, _FOLLOWED]
        ends = VEHICLE.front_m + _NEAR_M + 0.5j * VEHICLE.width_m * np.array([[-1], [0], [1]])
        bumper = self.car.axle + (x + 1j * y + ends * np.exp(1j * yaw)) * np.exp(1j * self.car.yaw)
        times = self.time_s + TIMES_S[_FOLLOWED]
        for other in self.others:
            centre = np.interp(times, other.t, other.x + 1j * other.y, left=math.nan, right=math.nan)
            local = (bumper - centre) * np.exp(-1j * np.interp(times, other.t, other.yaw))
            if ((2 * np.abs(local.real) < other.length_m) & (2 * np.abs(local.imag) < other.width_m)).any():
                return True
        return False

    def with_speeds(self, speeds: Array) -> Branch:
        return _branch(self.driven.course, speeds)


def views(scenario: Scenario) -> Iterator[View]:
    """One every _EVERY_S for each car, as long as JUDGED_S of it are left and it follows one of the planner's paths.

    Of the future, the planner is told only the route.
    """
    tracks, step_s = list(recorded_tracks(scenario)), scenario.step_s
    for track in tracks:
        if _LENGTHS_M[0] <= track.length_m <= _LENGTHS_M[1]:
            for time_s in np.arange(track.t[0] + _PAST_S, track.t[-1] - JUDGED_S, _EVERY_S).tolist():
                if view := _view(scenario, track, round(time_s / step_s), tracks):
                    yield view


def _view(scenario: Scenario, track: Track, step: int, tracks: Sequence[Track]) -> View | None:
    step_s, time_s = scenario.step_s, step * scenario.step_s
    car, before = (_car(track, each, step_s) for each in (step, step - math.ceil(_PAST_S / step_s)))
    goal = Goal((step, step + round(60 / step_s)), (complex(track.x[-1], track.y[-1]) + _SQUARE,))
    route, observer, memory = (
        choose_route(scenario.roads, car, [goal], step_s),
        Observer(scenario.roads, step_s),
        Tracks(),
    )
    for then in (before, car):
        scene = observer.scene(then, route, [each for each in scenario.recording.at(then.step) if each.id != track.id])
        users = memory.update(scene.objects, stamp_ns(then.step, step_s))
    start = Motion(car.speed_mps, (car.speed_mps - before.speed_mps) / ((car.step - before.step) * step_s), 0.0)
    problem = Problem.afresh(Situation(scene, start, None, VEHICLE, planner_settings(UNAIDED), users))
    if problem is None:
        return None

    speeds = np.interp(time_s + TIMES_S, track.t, track.speed).clip(0)
    later = (_car(track, step + round(JUDGED_S / step_s), step_s).axle - car.axle) * np.exp(-1j * car.yaw)
    astray_m = [np.abs(course.path[X] + 1j * course.path[Y] - later).min() for course in problem.courses]
    if min(astray_m) > _ASTRAY_M:
        return None
    driven = _branch(problem.courses[int(np.argmin(astray_m))], speeds)
    near_m = np.hypot(later.real, later.imag) + 30
    near = {user.id for user in users if math.hypot(user.x, user.y) < near_m}
    return View(problem, driven, track.t[-1] - time_s, car, time_s, [each for each in tracks if each.id in near])


def _car(track: Track, step: int, step_s: float) -> Car:
    x, y, yaw, speed = (
        float(np.interp(step * step_s, track.t, row)) for row in (track.x, track.y, track.yaw, track.speed)
    )
    return Car(step, x, y, yaw, max(speed, 0.0))


def _branch(course: Course, speeds: Array) -> Branch:
    """It starts as the root does, so that nothing but what follows tells the two apart."""
    root, profile = course.root, course.root.profile.copy()
    profile[SPEED:, 1:] = speeds[1:], np.diff(speeds) / STEP_S
    profile[DISTANCE, 1:] = np.cumsum(profile[SPEED, 1:] + profile[SPEED, :-1]) * STEP_S / 2
    return course.branch(root, "recorded", root.decided, root.bounds, profile)
