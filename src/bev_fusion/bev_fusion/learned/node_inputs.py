"""The cameras' frames and the route, at the fusion node."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from bev_fusion.learned.lane_graph.navigation import NavigationMap
from lanestack_core.calibration import Calibration
from lanestack_core.camera import Camera
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.frame_ring import RingError
from lanestack_core.ros import Message
from lanestack_core.ros.camera_info import use_camera_info
from lanestack_core.ros.frame_reader import FrameReader, frame_id_of, stamp_of
from lanestack_core.ros.geometry import add_static_tf, read_frame_id, read_time
from lanestack_core.ros.images import UnreadableImageError
from lanestack_core.transform_tree import ODOM

_KEPT = 6  # messages of each camera, since the lanes come a little after their frame
_TOGETHER_NS = 60_000_000
_CARRIERS = ("frame", "image", "compressed_image")


class _Input:
    def __init__(self, node: Any, name: str, carrier: str, is_front: bool) -> None:
        self.name, self.messages, self._is_front = name, deque[Message](maxlen=_KEPT), is_front
        prefix, self._info = "" if is_front else f"{name}/", None
        self._topic = node.subscribe(prefix + carrier, self.messages.append)
        self.calibration = Calibration(self._topic, node.settings.rig, name)
        self.calibration.image_topic, self._reader = self._topic, FrameReader(self.calibration)
        if carrier != "frame" or node.settings.pacing != "live":  # the camera node knows only the rig's lens
            node.subscribe(prefix + "camera_info", self._on_camera_info)

    def shot(self, stamp_ns: int) -> tuple[Frame, Camera]:
        message = min(self.messages, key=lambda each: abs(stamp_of(each) - stamp_ns), default=None)
        if message is None or abs(stamp_of(message) - stamp_ns) > _TOGETHER_NS:
            raise InputError(self._topic, "has no frame near the front camera's")
        if not (shared := self._reader.read(message).copy()).intact():
            raise InputError(self._topic, "frames are overwritten before they are read")
        if self._info:
            use_camera_info(self.calibration, self._info, self._topic)
            self._info = None
        camera = self.calibration.camera(shared.frame, frame_id_of(message))
        if camera.mount_assumed and not self._is_front:
            raise InputError(self._topic, "its mount is not known")
        return shared.frame, camera

    def _on_camera_info(self, message: Message) -> None:
        self._info = message


class NetworkInputs:
    """`node` is a StackNode, whose setting `cameras` names them. Without a BEV model, nothing is subscribed to."""

    def __init__(self, node: Any, navigate: Callable[[NavigationMap], None]) -> None:
        self._waits, self._navigate = node.settings.pacing == "lockstep", navigate
        self._inputs: list[_Input] = []
        self._left_out: list[str] = []
        self._route_fault = ""
        if node.settings.bev_model:
            for name, _, carrier in (each.partition(":") for each in node.settings.cameras.split(",")):
                if carrier not in _CARRIERS:
                    raise InputError(f"{node.name} cameras", f"{name} needs one of :{', :'.join(_CARRIERS)} after it")
                self._inputs.append(_Input(node, name, carrier, not self._inputs))
            node.subscribe("tf_static", self._on_tf_static)
            node.subscribe("route", self._on_route, from_anyone=True)

    @property
    def warnings(self) -> list[str]:
        return self._left_out + [self._route_fault] * bool(self._route_fault)

    def have_come(self, lanes: Message) -> bool:
        """Whether these lanes need not wait for the frames of their time."""
        stamp_ns = read_time(lanes.header.stamp)
        return not self._waits or all(stamp_ns in map(stamp_of, each.messages) for each in self._inputs)

    def shots(self, stamp_ns: int) -> list[tuple[Frame, Camera]]:
        """The network does without a camera that has nothing usable."""
        found, self._left_out = [], []
        for each in self._inputs:
            try:
                found.append(each.shot(stamp_ns))
            except (InputError, RingError, UnreadableImageError) as error:
                self._left_out.append(f"the BEV model does without camera {each.name}: {error}")
        return found

    def _on_tf_static(self, message: Message) -> None:
        for each in self._inputs:
            add_static_tf(each.calibration.transforms, message)

    def _on_route(self, message: Message) -> None:
        points = np.reshape([(each.pose.position.x, each.pose.position.y) for each in message.poses], (-1, 2))
        is_usable = read_frame_id(message.header.frame_id) == ODOM and np.isfinite(points).all()
        self._route_fault = "" if is_usable else f"the route is ignored: it must be finite, and in {ODOM}"
        self._navigate(NavigationMap(points) if is_usable else NavigationMap())
