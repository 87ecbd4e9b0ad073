"""The planner among faults: a stop when scenes cease, and no plan made of a late scene or of NaN."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lanestack_core.health.heartbeat import Heartbeat
from lanestack_core.health.stamp_order import StampOrder
from lanestack_core.odometry import Odometry
from lanestack_core.odometry_buffer import driven_on
from lanestack_core.pose import Pose
from lanestack_core.scene import UNKNOWN, RoadUser, Scene
from lanestack_core.trajectory import Trajectory
from planner.control.course import is_usable
from planner.explanation import Explanation
from planner.stage import Destination, PlannerStage

_STOP_PERIOD_S = 0.05


class Watchdog:
    """`clock` is a steady one, in seconds. `error` says why the last trajectory is the watchdog's doing, if it is."""

    def __init__(self, stage: PlannerStage, timeout_s: float, clock: Callable[[], float], topic: str) -> None:
        self.error = ""
        self._stage, self._clock, self._silence = stage, clock, f"no fresh scene on {topic}"
        self._heartbeat, self._stamps = Heartbeat(timeout_s), StampOrder()
        self._last: Trajectory | None = None
        self._stopped_s = -math.inf

    @property
    def due_s(self) -> float:
        """When `watch` has its next stop, if no scene comes."""
        return max(self._heartbeat.stale_at_s, self._stopped_s + _STOP_PERIOD_S)

    def expect_scenes(self) -> None:
        """From now on, and not only after the first."""
        self._heartbeat.beat(self._clock())

    def process(self, scene: Scene, destination: Destination | None = None) -> Trajectory:
        """A scene whose stamp is late, or stands still for too long, is no news, and gets the last plan again."""
        order = self._stamps.add(scene.stamp_ns)
        if self._last and (order == "late" or (order == "same" and self.error == self._silence)):
            return _seen_from(self._last, scene.stamp_ns)
        self.error = "" if _is_finite(scene) else "the scene holds NaN or infinity"
        plan = self._stage.process(_without_its_road(scene) if self.error else scene, destination)
        self._last = self._checked(replace(plan, status="stop", reason=self.error) if self.error else plan)
        if order != "same":
            self._heartbeat.beat(self._clock())  # after the work, so that a slow plan is not taken for silence
        return self._last

    def watch(self) -> Trajectory | None:
        """While scenes are stale, the rest of one stop in the lane last seen, 20 times a second."""
        if (now_s := self._clock()) < self.due_s:
            return None
        self._stopped_s, self.error = now_s, self._silence
        self._last = self._checked(self._stage.stop(now_s - (self._heartbeat.heard_s or 0.0), self._silence))
        return self._last

    def explain(self) -> Explanation:
        """Empty if the last trajectory is the watchdog's doing."""
        return Explanation() if self.error else self._stage.explain()

    def problems(self) -> tuple[list[str], list[str]]:
        """The warnings and errors of the last trajectory."""
        said = [f"{self._last.status}: {self._last.reason}"] if self._last and self._last.reason else []
        return ([], said) if self.error else (said, [])

    def _checked(self, plan: Trajectory) -> Trajectory:
        """Given a stop without points, the follower brakes along the path that it has."""
        if is_usable(plan):
            return plan
        self.error = "the plan holds NaN or infinity"
        return Trajectory(plan.stamp_ns, "stop", self.error, *np.zeros((7, 0)))


def _is_finite(scene: Scene) -> bool:
    total = sum(line.points.sum() + line.sigma_m.sum() for line in scene.lines)
    total += sum(lane.centre.sum() + lane.half_width_m.sum() for lane in scene.lanes)
    return math.isfinite(total) and all(map(_is_sound, scene.objects))


def _is_sound(user: RoadUser) -> bool:
    return math.isfinite(user.x + user.y + user.yaw + user.length + user.width + user.vx + user.vy)


def _without_its_road(scene: Scene) -> Scene:
    unknown = replace(scene.drivable, cells=np.full_like(scene.drivable.cells, UNKNOWN))  # or it would be driven across
    return replace(
        scene, lines=(), lanes=(), route=(), drivable=unknown, objects=tuple(filter(_is_sound, scene.objects))
    )


def _seen_from(plan: Trajectory, stamp_ns: int) -> Trajectory:
    """The same path at the same times, from where the car was at an earlier stamp."""
    if plan.status == "ok":
        plan = replace(plan, status="degraded", reason="scenes come out of order")
    if not len(plan.t):
        return replace(plan, stamp_ns=stamp_ns)
    now = Odometry(plan.stamp_ns, Pose(), plan.speed[0], plan.speed[0] * plan.curvature[0])
    then_from_now = driven_on(now, stamp_ns).odom_from_base.inverse()
    x, y, _ = then_from_now.apply(np.column_stack([plan.x, plan.y, 0 * plan.x])).T
    later_s = (plan.stamp_ns - stamp_ns) * 1e-9
    return replace(plan, stamp_ns=stamp_ns, t=plan.t + later_s, x=x, y=y, yaw=plan.yaw + then_from_now.yaw)
