"""The fusion node: lanes, odometry and, for a BEV model, frames in; the scene out."""

import math
import time
from collections import deque

from pydantic import Field

from bev_fusion.learned.markers import voxel_markers
from bev_fusion.learned.node_inputs import NetworkInputs
from bev_fusion.markers import scene_markers
from bev_fusion.objects.box_input import BoxInput
from bev_fusion.stage import FusionSettings, FusionStage, open_learned
from lanestack_core.calibration import speed_assumption
from lanestack_core.graph import FUSION
from lanestack_core.health.odometry_guard import unreadable_odometry
from lanestack_core.odometry import Odometry
from lanestack_core.ros import Message
from lanestack_core.ros.geometry import add_static_tf, read_tf, read_time, tf_fields
from lanestack_core.ros.lanes import read_lanes
from lanestack_core.ros.node import StackNode, run_node
from lanestack_core.ros.odometry import OdometryReader, TfOdometry
from lanestack_core.ros.parameters import NodeSettings
from lanestack_core.ros.scene import occupancy_fields, scene_fields
from lanestack_core.transform_tree import BASE_LINK, ODOM, TransformTree

_SILENCE_S = 2.0  # before a topic is named. The planner has stopped the car long before


class Settings(FusionSettings, NodeSettings):
    rig: str = Field(default="", description="Rig file, for a BEV model")
    cameras: str = Field(default="front:image", description="Those of a BEV model, front first, as name:input,...")


class FusionNode(StackNode[Settings]):
    def __init__(self) -> None:
        super().__init__(FUSION, Settings)
        self._stage = FusionStage(self.settings, open_learned(self.settings, self.settings.cameras.count(",") + 1))
        self._frames = NetworkInputs(self, self._stage.navigate)
        self._tree = TransformTree()
        self._odometry, self._tf_odometry = OdometryReader(self._tree), TfOdometry(self._tree)
        self._has_odometry_topic = self._another_publishes_tf = False
        self._own_tf_stamps: deque[int] = deque(maxlen=100)
        self.advertise("scene", "occupancy", "tf", "scene_markers")
        if self._stage.learned:
            self.advertise("voxel_markers")
            self.ros.get_logger().info(f"the BEV model runs on {self._stage.learned.runtime.backend}")
        self._started_s, self._silent_at_s = time.monotonic(), math.inf
        self._boxes = BoxInput(self, self._stage.add_detections)
        self._lanes_topic = self.drive_by(
            "lanes", self._on_lanes, lambda each: self._boxes.has_come(each) and self._frames.have_come(each)
        )
        self.watch(lambda: self._silent_at_s, self._on_silence)
        self._odometry_topic = self.subscribe("odometry", self._on_odometry)
        if self.settings.pacing == "live":  # from a file, the camera node turns /tf into odometry
            self.subscribe("tf_static", lambda message: add_static_tf(self._tree, message))
            self.subscribe("tf", self._on_tf)

    def _on_odometry(self, message: Message) -> None:
        self._has_odometry_topic = True
        stamp_ns = read_time(message.header.stamp)
        self._stage.add_odometry(self._odometry.read(message) or unreadable_odometry(stamp_ns))
        self.acknowledge(stamp_ns)

    def _on_tf(self, message: Message) -> None:
        for stamp_ns, parent, child, pose in read_tf(message):
            if not self._tf_odometry.moves_the_car(parent, child):
                continue
            if stamp_ns in self._own_tf_stamps:
                self._own_tf_stamps.remove(stamp_ns)
                continue
            self._another_publishes_tf = True
            if not self._has_odometry_topic and (odometry := self._tf_odometry.add(stamp_ns, parent, child, pose)):
                self._stage.add_odometry(odometry)

    def _on_lanes(self, message: Message) -> None:
        lanes = read_lanes(message)
        scene = self._stage.process(lanes, self._frames.shots(lanes.stamp_ns))
        self.publish("scene", scene_fields(scene))
        if not self._another_publishes_tf:
            self._publish_tf(scene.ego)
        self.publish_if_watched("occupancy", lambda: occupancy_fields(scene))
        self.publish_if_watched("scene_markers", lambda: scene_markers(scene))
        if (learned := self._stage.learned) and learned.percept:
            self.publish_if_watched("voxel_markers", lambda: voxel_markers(scene.stamp_ns, *learned.runtime.voxels()))
        self._silent_at_s = time.monotonic() + _SILENCE_S
        assumed = self._assumptions(scene.ego) if scene.odometry_state == "assumed" else []
        self.report(assumed + self._stage.warnings + self._frames.warnings, self._stage.errors(self._odometry_topic))

    def _assumptions(self, ego: Odometry) -> list[str]:
        if self.settings.pacing != "live" or time.monotonic() - self._started_s < _SILENCE_S:
            return [speed_assumption(ego.speed_mps)]
        cause = "has no usable sample near the frames' stamps" if self._has_odometry_topic else "is silent"
        return [speed_assumption(ego.speed_mps), f"{self._odometry_topic} {cause}"]

    def _on_silence(self) -> None:
        self._silent_at_s = math.inf
        self.report(errors=[f"{self._lanes_topic} is silent"])

    def _publish_tf(self, ego: Odometry) -> None:
        root, root_from_base = self._tree.root(BASE_LINK)
        self._own_tf_stamps.append(ego.stamp_ns)
        self.publish("tf", tf_fields(ego.stamp_ns, ODOM, root, ego.odom_from_base @ root_from_base.inverse()))


def main() -> None:
    run_node(FusionNode)


if __name__ == "__main__":
    main()
