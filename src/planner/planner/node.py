"""The planner node: scenes in, trajectories out, and a stop when the scenes cease."""

import time
from typing import Any

from pydantic import Field, model_validator

from lanestack_core.graph import PLANNER
from lanestack_core.ros import Message
from lanestack_core.ros.exposure_latency import ExposureLatency
from lanestack_core.ros.geometry import read_frame_id, read_pose
from lanestack_core.ros.node import StackNode, run_node
from lanestack_core.ros.parameters import NodeSettings
from lanestack_core.ros.scene import read_scene
from lanestack_core.ros.trajectory import path_fields, trajectory_fields
from lanestack_core.trajectory import Trajectory
from lanestack_core.vehicle import Vehicle, load_vehicle
from planner.goal_pose import GoalPose
from planner.markers import explanation_markers, trajectory_markers
from planner.settings import paced_defaults
from planner.stage import PlannerSettings, PlannerStage
from planner.watchdog import Watchdog


class Settings(PlannerSettings, NodeSettings):
    vehicle: str = Field(default="", description="Vehicle file")

    @model_validator(mode="before")
    @classmethod
    def _defaults_suit_the_pacing(cls, given: dict[str, Any]) -> dict[str, Any]:
        return paced_defaults(given.get("pacing", cls.model_fields["pacing"].default)) | given


class PlannerNode(StackNode[Settings]):
    def __init__(self) -> None:
        super().__init__(PLANNER, Settings)
        self._vehicle = load_vehicle(self.settings.vehicle) if self.settings.vehicle else Vehicle()
        self._stage = PlannerStage(self.settings, self._vehicle)
        self._since_exposure = ExposureLatency(self)
        self.advertise("trajectory", "path", "trajectory_markers", "explanation")
        self._goal, self._explained = GoalPose(), False
        self.subscribe("goal", self._on_goal)
        topic = self.drive_by("scene", self._on_scene)
        self._watchdog = Watchdog(self._stage, self.settings.timeout_s, time.monotonic, topic)
        if self.settings.pacing == "live":
            self._watchdog.expect_scenes()
        self.watch(lambda: self._watchdog.due_s, self._watch)

    def figures(self) -> dict[str, float]:
        return super().figures() | self._since_exposure.figures()

    def _on_scene(self, message: Message) -> None:
        scene = read_scene(message)
        plan = self._watchdog.process(scene, self._goal.destination(scene))
        self._publish(plan)
        self._since_exposure.add(plan.stamp_ns)
        self.acknowledge(plan.stamp_ns)

    def _on_goal(self, message: Message) -> None:
        pose = read_pose(message.pose.position, message.pose.orientation)
        self._goal.set(read_frame_id(message.header.frame_id), pose)
        self._report()

    def _watch(self) -> None:
        if plan := self._watchdog.watch():
            self._publish(plan)

    def _publish(self, plan: Trajectory) -> None:
        self.publish("trajectory", trajectory_fields(plan, self._vehicle.wheelbase_m))
        self.publish_if_watched("path", lambda: path_fields(plan))
        self.publish_if_watched("trajectory_markers", lambda: trajectory_markers(plan, self._vehicle))
        if self.is_watched("explanation"):
            self._explain(plan.stamp_ns)
        self._report()

    def _explain(self, stamp_ns: int) -> None:
        """An empty explanation is sent once, to clear the last."""
        explanation = self._watchdog.explain()
        if explanation.options or self._explained:
            self.publish("explanation", explanation_markers(explanation, stamp_ns))
        self._explained = bool(explanation.options)

    def _report(self) -> None:
        warnings, errors = self._watchdog.problems()
        self.report(warnings + self._goal.warnings, errors)


def main() -> None:
    run_node(PlannerNode)


if __name__ == "__main__":
    main()
