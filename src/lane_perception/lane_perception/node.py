"""The lane node: the frames of the rig's cameras in, lanes out."""

import math
import time

from pydantic import Field

from lane_perception.camera_input import Exposure
from lane_perception.camera_inputs import CameraInputs
from lane_perception.stage import LaneSettings, LaneStage
from lanestack_core.drawing import draw_camera_overlay
from lanestack_core.frame import Frame
from lanestack_core.graph import LANES, Feed, further_feeds
from lanestack_core.lanes import LaneSet
from lanestack_core.raw import picture
from lanestack_core.rig import load_rig
from lanestack_core.ros import Message
from lanestack_core.ros.geometry import tf_fields
from lanestack_core.ros.images import image_fields
from lanestack_core.ros.lanes import lanes_fields
from lanestack_core.ros.node import StackNode, run_node
from lanestack_core.ros.odometry import OdometryReader
from lanestack_core.ros.parameters import FrameReaderSettings
from lanestack_core.transform_tree import BASE_LINK


class Settings(LaneSettings, FrameReaderSettings):
    rig: str = Field(default="", description="Rig file. Live, its cameras that name a source are all read")


class LaneNode(StackNode[Settings]):
    def __init__(self) -> None:
        super().__init__(LANES, Settings)
        rig, live = load_rig(self.settings.rig), self.settings.pacing == "live"
        further = [feed for feed in further_feeds(rig) if live and feed.camera not in rig.without_lanes]
        feeds = [Feed(rig.front.name, self.settings.carrier), *further]
        self._stage = LaneStage(self.settings, cameras=len(feeds))
        self._cameras = CameraInputs(self, feeds, self.settings.rig)
        self.advertise("tf", "overlay", *(feed.prefix + "lanes" for feed in feeds))
        self._odometry = OdometryReader(self._cameras.transforms)
        if self._stage.online:
            self.subscribe("odometry", self._on_odometry)
        self.facts["backend"] = self._stage.backend
        self.ros.get_logger().info(f"lanes run on {self._stage.backend}")
        self.publish_diagnostics()

    def spin_once(self, timeout_s: float = math.inf) -> None:
        super().spin_once(min(timeout_s, self._cameras.wait_s))
        self._process()
        self._stage.calibrate()
        warnings, errors = self._cameras.problems()
        self.report([*self._stage.warnings, *warnings], errors)

    def figures(self) -> dict[str, float]:
        return super().figures() | self._cameras.counts() | (self._stage.online.figures() if self._stage.online else {})

    def close(self) -> None:
        self._stage.close()
        super().close()

    def _on_odometry(self, message: Message) -> None:
        if odometry := self._odometry.read(message):
            self._stage.add_odometry(odometry)

    def _process(self) -> None:
        started_s = time.monotonic()
        if not (batch := self._cameras.take()):
            return
        found = self._stage.process_batch([each.shared.frame for each in batch], [each.camera for each in batch])
        for exposure, lanes in self._cameras.survivors(batch, found):
            prefix = exposure.input.feed.prefix
            if prefix and not self.is_watched(prefix + "lanes"):
                continue
            self.publish(prefix + "lanes", lanes_fields(lanes, exposure.frame_id))
            self._publish_mount(exposure, lanes)
            if not prefix:
                self.timing.add(time.monotonic() - started_s)
                self._publish_overlay(exposure, lanes)

    def _publish_mount(self, exposure: Exposure, lanes: LaneSet) -> None:
        """Where it is the rig's or an estimate, and not on /tf_static."""
        transforms = exposure.input.calibration.transforms
        root, root_from_camera = transforms.root(exposure.frame_id)
        if root != transforms.root(BASE_LINK)[0]:
            base_from_root = lanes.camera.base_from_camera
            if root != exposure.frame_id:
                base_from_root = base_from_root @ root_from_camera.inverse()
            self.publish("tf", tf_fields(lanes.stamp_ns, BASE_LINK, root, base_from_root))

    def _publish_overlay(self, exposure: Exposure, lanes: LaneSet) -> None:
        if self.is_watched("overlay") and (kept := exposure.shared.copy()).intact():
            drawn = draw_camera_overlay(picture(kept.frame, lanes.camera.raw), lanes, None)
            self.publish("overlay", image_fields(Frame(lanes.stamp_ns, drawn), exposure.frame_id))


def main() -> None:
    run_node(LaneNode)


if __name__ == "__main__":
    main()
