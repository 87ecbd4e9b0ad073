"""What the cameras, the wheels and the IMU gave, as a rosbag2 in MCAP."""

from collections.abc import Iterable
from pathlib import Path

from rosbags.interfaces import Connection, Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import CompressionFormat, CompressionMode

from lanestack_core.bags.durable_writer import DurableWriter
from lanestack_core.camera import Camera
from lanestack_core.frame import Frame
from lanestack_core.full_scale import to_full_scale
from lanestack_core.graph import Topic, image_topic, topics
from lanestack_core.imu import Imu
from lanestack_core.odometry import Odometry
from lanestack_core.ros import Fields
from lanestack_core.ros.camera_info import camera_info_fields
from lanestack_core.ros.geometry import tf_fields
from lanestack_core.ros.images import image_fields, jpeg_fields
from lanestack_core.ros.imu import imu_fields
from lanestack_core.ros.odometry import odometry_fields
from lanestack_core.ros.typestore import serialise, typestore
from lanestack_core.timeline import Timeline
from lanestack_core.transform_tree import BASE_LINK, ODOM, optical_frame

FORMAT_VERSION = 2  # in version 1, raw samples lay where the sensor put them
_NO_LIMIT = QosTime(9223372036, 854775807)


class SensorBag:
    """Only measured odometry is written as such, so a replay assumes what this run assumed."""

    def __init__(self, path: Path, camera_name: str) -> None:
        self._writer = DurableWriter(path)
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._writer.set_custom_data("lanestack_format_version", str(FORMAT_VERSION))
        self._writer.open()
        self._topics = topics(image_topic(camera_name))
        self._frame_id = optical_frame(camera_name)
        self._connections: dict[str, Connection] = {}
        self._mounted: set[str] = set()
        self._timeline, self._frame_ns = Timeline(), 0

    def add_inputs(self, frame: Frame, camera: Camera, odometry: Iterable[Odometry]) -> None:
        self._timeline.advance(frame.stamp_ns)
        self._frame_ns = frame.stamp_ns
        self._add_mount(frame.stamp_ns, camera, self._frame_id)
        self.add_odometry(odometry)
        self._add_image(frame, camera, self._topics, self._frame_id)

    def add_other_camera(self, frame: Frame, camera: Camera) -> None:
        self._add_mount(frame.stamp_ns, camera, optical_frame(camera.name))
        self._add_image(frame, camera, topics(image_topic(camera.name)), optical_frame(camera.name))

    def add_imu(self, imu: Imu) -> None:
        self._write("imu", imu.stamp_ns, imu_fields(imu))

    def add_odometry(self, samples: Iterable[Odometry]) -> None:
        for sample in samples:
            self._write("odometry", sample.stamp_ns, odometry_fields(sample))
            self._write("tf", sample.stamp_ns, tf_fields(sample.stamp_ns, ODOM, BASE_LINK, sample.odom_from_base))

    def commit(self) -> None:
        """What has been added so far outlasts the process."""
        self._writer.commit()

    def close(self) -> None:
        self._writer.close()

    def _add_mount(self, stamp_ns: int, camera: Camera, frame_id: str) -> None:
        mount = tf_fields(stamp_ns, BASE_LINK, frame_id, camera.base_from_camera)
        if camera.mount_assumed:
            self._write("tf", stamp_ns, mount)
        elif frame_id not in self._mounted:
            self._mounted.add(frame_id)
            self._write("tf_static", stamp_ns, mount)

    def _add_image(self, frame: Frame, camera: Camera, named: dict[str, Topic], frame_id: str) -> None:
        """Raw frames are kept without loss, and pictures as JPEG."""
        stamp_ns = frame.stamp_ns
        self._write("camera_info", stamp_ns, camera_info_fields(stamp_ns, camera), named)
        if frame.bayer_pattern:
            self._write("image", stamp_ns, image_fields(to_full_scale(frame, camera.raw), frame_id), named)
        else:
            self._write("compressed_image", stamp_ns, jpeg_fields(frame, frame_id), named)

    def _write(self, role: str, stamp_ns: int, fields: Fields | bytes, named: dict[str, Topic] | None = None) -> None:
        topic = (named or self._topics)[role]
        if topic.name not in self._connections:
            self._connections[topic.name] = self._writer.add_connection(
                topic.name, topic.type, typestore=typestore(), offered_qos_profiles=[_qos(role == "tf_static")]
            )
        logged_ns = max(stamp_ns + self._timeline.offset_ns, 0)
        data = fields if isinstance(fields, bytes) else serialise(topic.type, fields)
        self._writer.write(self._connections[topic.name], logged_ns, data)


def _qos(latched: bool) -> Qos:
    return Qos(
        history=QosHistory.KEEP_LAST,
        depth=10,
        reliability=QosReliability.RELIABLE,
        durability=QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE,
        deadline=_NO_LIMIT,
        lifespan=_NO_LIMIT,
        liveliness=QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=_NO_LIMIT,
        avoid_ros_namespace_conventions=False,
    )
