"""What the camera node publishes of one camera."""

from typing import Any

from lanestack_core.camera import Camera
from lanestack_core.frame import Frame
from lanestack_core.frame_ring import RingWriter
from lanestack_core.full_scale import to_full_scale
from lanestack_core.graph import Feed
from lanestack_core.raw import RawFormat
from lanestack_core.ros.camera_info import camera_info_fields
from lanestack_core.ros.frame_refs import Announcement
from lanestack_core.ros.geometry import tf_fields
from lanestack_core.ros.images import image_fields
from lanestack_core.ros.node import StackNode
from lanestack_core.transform_tree import BASE_LINK, optical_frame


class CameraOutputs:
    """`share` puts a frame into the camera's ring. The standard messages are for when their topics are watched."""

    def __init__(self, node: StackNode[Any], feed: Feed, ring_slots: int) -> None:
        self._node, self._prefix, self._frame_id = node, feed.prefix, optical_frame(feed.camera)
        self._ring = RingWriter(feed.camera, ring_slots)
        node.advertise(*(feed.prefix + role for role in ("frame", "image", "camera_info")))

    def share(self, frame: Frame, raw: RawFormat, exposed_ns: int) -> None:
        ref = self._ring.write(frame)
        self._node.announce(
            self._prefix + "frame", Announcement(ref, self._frame_id, raw.bits, raw.alignment, exposed_ns)
        )

    def is_watched(self, role: str) -> bool:
        return self._node.is_watched(self._prefix + role)

    def publish_image(self, frame: Frame, raw: RawFormat) -> None:
        self._node.publish(self._prefix + "image", image_fields(to_full_scale(frame, raw), self._frame_id))

    def publish_info(self, stamp_ns: int, camera: Camera) -> None:
        self._node.publish(self._prefix + "camera_info", camera_info_fields(stamp_ns, camera))

    def publish_mount(self, stamp_ns: int, camera: Camera) -> None:
        self._node.publish("tf_static", tf_fields(stamp_ns, BASE_LINK, self._frame_id, camera.base_from_camera))

    def close(self) -> None:
        self._ring.close()
