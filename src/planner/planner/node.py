"""The planner node: scenes in, trajectories out, and a stop when the scenes cease."""

import time

from pydantic import Field

from lanestack_core.graph import PLANNER
from lanestack_core.ros import Message
from lanestack_core.ros.exposure_latency import ExposureLatency
from lanestack_core.ros.node import StackNode, run_node
from lanestack_core.ros.parameters import NodeSettings
from lanestack_core.ros.scene import read_scene
from lanestack_core.ros.trajectory import path_fields, trajectory_fields
from lanestack_core.trajectory import Trajectory
from lanestack_core.vehicle import Vehicle, load_vehicle
from planner.markers import trajectory_markers
from planner.stage import PlannerSettings, PlannerStage
from planner.watchdog import Watchdog


class Settings(PlannerSettings, NodeSettings):
    vehicle: str = Field(default="", description="Vehicle file")


class PlannerNode(StackNode[Settings]):
    def __init__(self) -> None:
        super().__init__(PLANNER, Settings)
        self._vehicle = load_vehicle(self.settings.vehicle) if self.settings.vehicle else Vehicle()
        self._stage = PlannerStage(self.settings, self._vehicle)
        self._since_exposure = ExposureLatency(self)
        self.advertise("trajectory", "path", "trajectory_markers")
        topic = self.drive_by("scene", self._on_scene)
        self._watchdog = Watchdog(self._stage, self.settings.timeout_s, time.monotonic, topic)
        if self.settings.pacing == "live":
            self._watchdog.expect_scenes()
        self.watch(lambda: self._watchdog.due_s, self._watch)

    def figures(self) -> dict[str, float]:
        return super().figures() | self._since_exposure.figures()

    def _on_scene(self, message: Message) -> None:
        plan = self._watchdog.process(read_scene(message))
        self._publish(plan)
        self._since_exposure.add(plan.stamp_ns)
        self.acknowledge(plan.stamp_ns)

    def _watch(self) -> None:
        if plan := self._watchdog.watch():
            self._publish(plan)

    def _publish(self, plan: Trajectory) -> None:
        self.publish("trajectory", trajectory_fields(plan, self._vehicle.wheelbase_m))
        self.publish_if_watched("path", lambda: path_fields(plan))
        self.publish_if_watched("trajectory_markers", lambda: trajectory_markers(plan, self._vehicle))
        self.report(*self._watchdog.problems())


def main() -> None:
    run_node(PlannerNode)


if __name__ == "__main__":
    main()
