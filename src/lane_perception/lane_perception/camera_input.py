"""One camera at the lane node: its messages, its calibration, and what became of its frames."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lanestack_core.calibration import Calibration, camera_assumptions
from lanestack_core.camera import Camera
from lanestack_core.errors import InputError
from lanestack_core.frame_ring import RingError, SharedFrame
from lanestack_core.graph import Feed
from lanestack_core.health.picture_check import PictureCheck
from lanestack_core.lanes import LaneSet
from lanestack_core.ros import Message
from lanestack_core.ros.camera_info import use_camera_info
from lanestack_core.ros.frame_reader import FrameReader, frame_id_of
from lanestack_core.ros.geometry import read_time
from lanestack_core.ros.images import UnreadableImageError
from lanestack_core.ros.node import StackNode
from lanestack_core.transform_tree import optical_frame


@dataclass(frozen=True, eq=False)
class Exposure:
    input: "CameraInput"
    shared: SharedFrame
    camera: Camera
    frame_id: str


class CameraInput:
    """`lanes` are the latest found. Bad input ends the node only if it is the front camera's."""

    def __init__(self, node: StackNode[Any], feed: Feed, rig: str, on_frame: Callable[[str, Message], None]) -> None:
        self.feed, self._error = feed, ""
        self.lanes: LaneSet | None = None
        self.picture_check = PictureCheck()
        self.counts = Counter(frames=0, dropped=0, overwritten=0, unreadable=0)
        # Taking an image copies it, and seven drivers' stale ones would leave no time for the lanes.
        depth = 1 if feed.prefix and feed.carrier != "frame" else 0
        self.topic = node.subscribe(feed.prefix + feed.carrier, self._on_frame, depth)
        self.calibration = Calibration(self.topic, rig, feed.camera)
        self.calibration.image_topic = feed.driver_topic or self.topic
        self._node, self._pass_on = node, on_frame
        self._reader = FrameReader(self.calibration)
        self._last_ref = ("", 0)
        self._info: Message | None = None
        if feed.carrier != "frame" or node.settings.pacing != "live":  # the camera node knows only the rig's lens
            node.subscribe(feed.prefix + "camera_info", self._on_camera_info)

    def open(self, message: Message, copy: bool) -> Exposure | None:
        """None if the frame is left out. With `copy`, the frame is taken out of its ring."""
        frame_id = frame_id_of(message)
        try:
            shared = self._reader.read(message)
            if copy and self.feed.carrier == "frame":
                shared = shared.copy()
            if not shared.intact():
                self.count_overwritten()
                return None
            if self._info:
                use_camera_info(self.calibration, self._info, self.topic)
                self._info = None
            camera = self.calibration.camera(shared.frame, frame_id)
        except (UnreadableImageError, RingError, InputError) as error:
            self._leave_out(error)
            return None
        self._error = ""
        return Exposure(self, shared, camera, frame_id or optical_frame(camera.name))

    def count_overwritten(self) -> None:
        self.counts.update(("overwritten", "dropped"))

    def problems(self) -> tuple[list[str], list[str]]:
        """The warnings and errors of the latest frame."""
        if not self.lanes:
            return [], list(filter(None, [self._error]))
        # From a file, the camera node has said what is wrong with the calibration.
        warnings = self.calibration.warnings if self._node.settings.pacing == "live" else []
        errors = filter(None, [self._error, self.lanes.fault])
        return [*warnings, *camera_assumptions(self.lanes.camera).values()], list(errors)

    def _leave_out(self, error: Exception) -> None:
        if isinstance(error, InputError) and not self.feed.prefix:
            raise error
        if isinstance(error, RingError) and self._node.settings.pacing != "live" and not self.counts["frames"]:
            raise InputError(self.topic, str(error))  # the camera node would wait for ever
        self.counts["unreadable"] += 1
        self._error = (
            str(error) if isinstance(error, InputError) else f"{self.topic}: frames are left out where {error}"
        )

    def _on_frame(self, message: Message) -> None:
        if self.feed.carrier == "frame":
            ring, sequence = self._last_ref
            self.counts["dropped"] += max(message.ref.sequence - sequence - 1, 0) if message.ref.ring == ring else 0
            self._last_ref = (message.ref.ring, message.ref.sequence)
        self._pass_on(self.feed.camera, message)

    def _on_camera_info(self, message: Message) -> None:
        self._info = message
        self._node.acknowledge(read_time(message.header.stamp))
