"""The detector node: the frames of the rig's cameras in, road users' boxes out."""

import math
import time

from pydantic import Field

from lane_perception.camera_input import CameraInput
from lane_perception.detector.stage import AUTO, DetectorSettings, DetectorStage, without_detector
from lane_perception.detector.turns import Turns, give_way, lateness
from lanestack_core.errors import InputError
from lanestack_core.graph import DETECTOR, Feed, further_feeds
from lanestack_core.rig import load_rig
from lanestack_core.ros import Message
from lanestack_core.ros.detections import detections_fields, skipped_fields
from lanestack_core.ros.frame_reader import frame_id_of, stamp_of
from lanestack_core.ros.geometry import add_static_tf
from lanestack_core.ros.node import StackNode, run_node
from lanestack_core.ros.parameters import FrameReaderSettings


class Settings(DetectorSettings, FrameReaderSettings):
    rig: str = Field(default="", description="Rig file. Live, its cameras that name a source are all read")


class DetectorNode(StackNode[Settings]):
    """In lockstep, each frame gets an answer, since fusion waits for it. Otherwise nobody waits."""

    def __init__(self) -> None:
        super().__init__(DETECTOR, Settings)
        if self.settings.pacing != "lockstep":
            give_way()
        self._stage = self._open_stage()
        rig = load_rig(self.settings.rig)
        further = further_feeds(rig) if self.settings.pacing == "live" else []
        feeds = [Feed(rig.front.name, self.settings.carrier), *further]
        self._newest_frames: dict[str, Message] = {}
        keep = self._newest_frames.__setitem__
        self._inputs = {feed.camera: CameraInput(self, feed, self.settings.rig, keep) for feed in feeds}
        self._turns = Turns(list(self._inputs))
        self.advertise("detections")
        self.subscribe("tf_static", self._on_tf_static)
        self.publish_diagnostics()

    def spin_once(self, timeout_s: float = math.inf) -> None:
        super().spin_once(0 if self._newest_frames else timeout_s)
        if name := self._turns.take(self._newest_frames):
            message = self._newest_frames.pop(name)
            if not self._look(name, message) and self.settings.pacing == "lockstep":
                self.publish("detections", skipped_fields(stamp_of(message), frame_id_of(message)))

    def _open_stage(self) -> DetectorStage | None:
        try:
            stage = DetectorStage(self.settings)
        except InputError as error:
            if self.settings.model != AUTO:
                raise
            self.report([without_detector(error)])
            return None
        self.facts["detector"] = stage.name
        return stage

    def _look(self, name: str, message: Message) -> bool:
        started_s = time.monotonic()
        if not (self._stage and self._stage.is_due(name, stamp_of(message))):
            return False
        if not (exposure := self._inputs[name].open(message, copy=True)):  # the lane node reports it
            return False
        found = self._stage.process(exposure.shared.frame, exposure.camera)
        self.publish("detections", detections_fields(found, exposure.frame_id))
        self.counts["frames"] += 1
        self.timing.add(took_s := time.monotonic() - started_s)
        if self.settings.pacing != "lockstep" and self.counts["frames"] > 1:  # the first is slow anywhere
            self.report(lateness(took_s))
        return True

    def _on_tf_static(self, message: Message) -> None:
        for each in self._inputs.values():
            add_static_tf(each.calibration.transforms, message)


def main() -> None:
    run_node(DetectorNode)


if __name__ == "__main__":
    main()
