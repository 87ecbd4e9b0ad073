"""A scene in, a trajectory out: the search, the last check, and a stop when either has nothing to offer."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lanestack_core.compiled import compile_kernels
from lanestack_core.odometry_buffer import is_finite
from lanestack_core.pose import Pose
from lanestack_core.scene import Grid, RoadUser, Scene
from lanestack_core.trajectory import Trajectory
from lanestack_core.vehicle import Vehicle
from planner.candidates import Candidates, stopping
from planner.deliberation import Deliberation, Round
from planner.destination import Destination
from planner.explanation import Explanation
from planner.goals import Goal
from planner.last_check import fault_of
from planner.leaders import leaders
from planner.learned.model import model_for
from planner.motion import Motion
from planner.others.tracks import MAX_USERS, Tracks
from planner.plan import Plan
from planner.reference import Reference
from planner.scoring import Scorer
from planner.search.arrival import Target
from planner.settings import PlannerSettings
from planner.situation import Situation

__all__ = ["Destination", "PlannerSettings", "PlannerStage"]

_STANDSTILL = Motion(0.0, 0.0, 0.0)
_STEERING_SHOWS_MPS = 1.0  # slower than this, the yaw rate says little about the steering
_SAME_SPEED_MPS = 1.0  # were every measured speed the new aim, an error of odometry would add up without end
_MAX_SPEED_MPS = 100.0
_NO_GRID = Grid(np.empty((0, 0), np.int8), 1.0, (0.0, 0.0))


@dataclass(frozen=True, eq=False)
class _Last:
    stamp_ns: int
    odom_from_base: Pose | None
    plan: Plan
    users: Sequence[RoadUser]
    brakes_s: float  # after the stamp, if no scene follows


class PlannerStage:
    """Making one compiles the inner loops, or loads them from Numba's cache."""

    def __init__(self, settings: PlannerSettings, vehicle: Vehicle) -> None:
        self._settings, self._vehicle = settings, vehicle
        self._scorer = Scorer(settings.gates, settings.costs)
        self._model = model_for(settings)
        compile_kernels()
        self._forget()

    def _forget(self) -> None:
        self._tracks, self._deliberation = Tracks(), Deliberation(self._settings, self._vehicle, self._scorer)
        self._last: _Last | None = None
        self._round: Round | None = None
        self._kept_mps = 0.0

    def process(self, scene: Scene, destination: Destination | None = None) -> Trajectory:
        """The plan for this scene. A stamp before the last one starts a new drive."""
        deadline = time.monotonic() + (self._settings.deadline_s or math.inf)
        if self._last and scene.stamp_ns < self._last.stamp_ns:
            self._forget()
        fault, doubt = _odometry_fault(scene), ""
        start = self._start(scene, trusted=not fault)
        if not (_is_placed(scene.drivable) and _is_placed(scene.occupancy)):
            scene, fault = replace(scene, drivable=_NO_GRID, occupancy=None), "a grid has no valid place or resolution"
        self._round = self._deliberate(scene, start, None if fault else destination, deadline)
        if self._round is None:
            fault = fault or "no road in sight"
            plan = self._brake(
                self._among_traffic(self._remembered_goal(scene) or self._held(start), scene.objects), start
            )
        else:
            branch, score = self._round.winner
            goal, plan = branch.course.goal, Plan(Candidates.of([branch]))
            crowd = f"only the nearest {MAX_USERS} road users are heeded" * (len(scene.objects) > MAX_USERS)
            doubt = "; ".join(filter(None, [*score.failed, goal.doubt, crowd]))
            if fault:
                plan = self._brake(self._among_traffic(goal, scene.objects), start)
            elif fault := fault_of(plan.trajectory(scene.stamp_ns, "stop", ""), scene, self._vehicle):
                plan = Plan(stopping(goal, start, self._vehicle, self._settings, hard=True))
        odom_from_base = scene.ego.odom_from_base if is_finite(scene.ego) else None
        self._last = _Last(scene.stamp_ns, odom_from_base, plan, scene.objects, self._settings.timeout_s)
        return plan.trajectory(scene.stamp_ns, "stop" if fault else "degraded" if doubt else "ok", fault or doubt)

    def stop(self, elapsed_s: float, reason: str) -> Trajectory:
        """A stop in the last plan's lane, `elapsed_s` after the last scene.

        It is stamped that much later, and starts from where the car should be by then, having begun to brake at the
        first call or at `timeout_s`. Repeated calls therefore give the rest of one stop. Before any scene, it is a
        standstill.
        """
        if self._last is None:
            return self._brake(None, _STANDSTILL).trajectory(0, "stop", reason)
        elapsed_s = max(elapsed_s, 0.0)
        self._last = replace(self._last, brakes_s=min(elapsed_s, self._last.brakes_s))
        plan = self._brake_from(self._last, *self._followed(self._last, elapsed_s))
        return plan.trajectory(self._last.stamp_ns + round(elapsed_s * 1e9), "stop", reason)

    def explain(self) -> Explanation:
        """Of the last scene's search. It is empty if there was no goal."""
        return self._round.explanation() if self._round else Explanation()

    @property
    def last_round(self) -> Round | None:
        """The last scene's search, to learn from."""
        return self._round

    def _deliberate(
        self, scene: Scene, start: Motion, destination: Destination | None, deadline: float
    ) -> Round | None:
        if self._last is None or abs(start.speed - self._kept_mps) > _SAME_SPEED_MPS:
            self._kept_mps = start.speed
        tracks, last_goal = (
            self._tracks.update(scene.objects, scene.stamp_ns),
            self._last.plan.goal if self._last else None,
        )
        situation = Situation(scene, start, last_goal, self._vehicle, self._settings, tracks, model=self._model)
        target = Target.of(destination, scene.ego.odom_from_base, scene.stamp_ns)
        return self._deliberation.plan(situation, target, self._kept_mps, deadline)

    def _brake(self, goal: Goal | None, start: Motion) -> Plan:
        return Plan(stopping(goal or self._held(start), start, self._vehicle, self._settings))

    def _held(self, start: Motion) -> Goal:
        """Without a lane, the steering is held."""
        return Goal(Reference.arc(start.curvature), self._settings.lane_width_m / 2, 0.0)

    def _among_traffic(self, goal: Goal, users: Sequence[RoadUser]) -> Goal:
        return replace(goal, leaders=leaders(users, goal.reference, goal.known_m, self._vehicle))

    def _brake_from(self, last: _Last, plan: Plan, time_s: float) -> Plan:
        goal = self._among_traffic(plan.goal, last.users) if plan is last.plan else plan.goal
        return self._brake(_moved(goal, plan.pose_at(time_s)), plan.motion_at(time_s))

    def _followed(self, last: _Last, elapsed_s: float) -> tuple[Plan, float]:
        """The plan that the car is on, so long after the last scene, and the time along it."""
        if elapsed_s <= last.brakes_s:
            return last.plan, elapsed_s
        return self._brake_from(last, last.plan, last.brakes_s), elapsed_s - last.brakes_s

    def _start(self, scene: Scene, trusted: bool) -> Motion:
        """What odometry does not give, such as the acceleration, continues from the plan that the car was on."""
        ego = scene.ego
        speed, curvature = 0.0, 0.0
        if is_finite(ego):
            speed = min(max(float(ego.speed_mps), 0.0), _MAX_SPEED_MPS)
            curvature = ego.yaw_rate_radps / speed if speed >= _STEERING_SHOWS_MPS else 0.0
        if self._last is None:
            return Motion(speed, 0.0, curvature)
        plan, time_s = self._followed(self._last, (scene.stamp_ns - self._last.stamp_ns) * 1e-9)
        expected = plan.motion_at(time_s)
        if not trusted:
            return expected
        if scene.odometry_state != "measured" or speed < _STEERING_SHOWS_MPS:
            curvature = expected.curvature
        return Motion(speed, expected.acceleration, curvature)

    def _remembered_goal(self, scene: Scene) -> Goal | None:
        last = self._last
        if last is None:
            return None
        goal = last.plan.goal
        if last.odom_from_base and scene.odometry_state == "measured" and is_finite(scene.ego):
            return _moved(goal, last.odom_from_base.inverse() @ scene.ego.odom_from_base)
        return _moved(goal, last.plan.pose_at((scene.stamp_ns - last.stamp_ns) * 1e-9))


def _moved(goal: Goal, old_from_new: Pose) -> Goal | None:
    reference = goal.reference.moved(old_from_new)
    driven_m = math.hypot(*old_from_new.translation[:2])
    nearer = tuple(replace(leader, touch_m=leader.touch_m - driven_m) for leader in goal.leaders)
    stops = tuple(replace(stop, station_m=stop.station_m - driven_m) for stop in goal.stops)
    known_m = goal.known_m - driven_m if goal.known_m else 0.0
    return replace(goal, reference=reference, leaders=nearer, stops=stops, known_m=known_m) if reference else None


def _is_placed(grid: Grid | None) -> bool:
    if grid is None or not grid.cells.size:
        return True
    return 0.01 <= grid.resolution_m <= 100 and sum(map(abs, grid.origin_m)) < 1e6


def _odometry_fault(scene: Scene) -> str:
    if not is_finite(scene.ego):
        return "odometry is not finite"
    return "odometry is stale" if scene.odometry_state == "stale" else ""
