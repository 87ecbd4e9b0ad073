"""The follower node: trajectories and odometry in, commands out, and braking when either ceases."""

import time

from pydantic import Field

from lanestack_core.command import DriveCommand
from lanestack_core.graph import FOLLOWER
from lanestack_core.health.odometry_guard import unreadable_odometry
from lanestack_core.ros import Message
from lanestack_core.ros.command import command_fields
from lanestack_core.ros.geometry import add_static_tf, read_time
from lanestack_core.ros.node import StackNode, run_node
from lanestack_core.ros.odometry import OdometryReader
from lanestack_core.ros.parameters import NodeSettings
from lanestack_core.ros.trajectory import read_trajectory
from lanestack_core.transform_tree import TransformTree
from lanestack_core.vehicle import Vehicle, load_vehicle
from planner.control.stage import FollowerSettings, FollowerStage


class Settings(FollowerSettings, NodeSettings):
    vehicle: str = Field(default="", description="Vehicle file")


class FollowerNode(StackNode[Settings]):
    def __init__(self) -> None:
        super().__init__(FOLLOWER, Settings)
        vehicle = load_vehicle(self.settings.vehicle) if self.settings.vehicle else Vehicle()
        self._stage, self._tree = FollowerStage(self.settings, vehicle), TransformTree()
        self._odometry = OdometryReader(self._tree)
        self.advertise("command")
        self.subscribe("trajectory", self._on_trajectory, from_anyone=True)
        self.subscribe("tf_static", lambda message: add_static_tf(self._tree, message))
        self._topic = self.drive_by("odometry", self._on_odometry)
        self.watch(lambda: self._stage.due_s, self._watch)

    def _on_trajectory(self, message: Message) -> None:
        plan = read_trajectory(message)
        self._stage.add_trajectory(plan)
        self.acknowledge(plan.stamp_ns)

    def _on_odometry(self, message: Message) -> None:
        odometry = self._odometry.read(message) or unreadable_odometry(read_time(message.header.stamp))
        self._publish(self._stage.process(odometry, None if self.settings.pacing == "lockstep" else time.monotonic()))

    def _watch(self) -> None:
        if command := self._stage.watch(time.monotonic()):
            self._publish(command)

    def _publish(self, command: DriveCommand) -> None:
        self.publish("command", command_fields(command))
        starting = self.settings.pacing == "lockstep" and not self.counts["frames"]  # no frame has been sent yet
        self.report(self._stage.warnings, [] if starting else self._stage.errors(self._topic))


def main() -> None:
    run_node(FollowerNode)


if __name__ == "__main__":
    main()
