"""Small bags in every container."""

import dataclasses
import struct
from pathlib import Path

import lz4.frame
import numpy as np
from rosbags import rosbag1
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from lanestack_core.frame import Frame
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.ros.images import image_fields
from lanestack_core.ros.odometry import odometry_fields
from lanestack_core.ros.typestore import bag_message, serialise, typestore

MS = 10**6
SAMPLES = np.random.default_rng(0).integers(0, 4096, (48, 64), np.uint16)
TF = "tf2_msgs/msg/TFMessage"
ROS1 = get_typestore(Stores.ROS1_NOETIC)
ROS1.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))
CONTAINERS = [
    *("mcap", "mcap storage", "mcap message", "mcap file", "mcap lz4", "mcap unchunked"),
    *("sqlite3", "sqlite3 message", "sqlite3 file", "ros1", "ros1 bz2", "ros1 lz4"),
]


def image(stamp_ms, topic="/cam/image_raw", samples=SAMPLES, **changes):
    fields = image_fields(Frame(stamp_ms * MS, samples, "bayer_rggb16"), "optical")
    return topic, "sensor_msgs/msg/Image", fields | changes


def odometry(stamp_ms, topic="/odom", speed_mps=10):
    return topic, "nav_msgs/msg/Odometry", odometry_fields(Odometry(stamp_ms * MS, Pose(), speed_mps))


def write_bag(path, messages, container="mcap", logged_ms=None, chunk_bytes=30_000):
    """`messages` are (topic, type, fields or bytes), by default logged 10 ms apart. Gives the SOURCE to read."""
    storage, _, compression = container.partition(" ")
    times_ns = [ms * MS for ms in logged_ms or range(10, 10 * len(messages) + 1, 10)]
    types = dict(message[:2] for message in messages)
    if storage == "ros1":
        path, store = path.with_suffix(".bag"), ROS1
        writer = rosbag1.Writer(path)
        writer.chunk_threshold = chunk_bytes
        if compression:
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression.upper()])
    elif compression in ("lz4", "unchunked"):
        return _write_mcap(path.with_suffix(".mcap"), messages, times_ns, compression)
    else:
        writer, store = Writer(path, version=8, storage_plugin=StoragePlugin[storage.upper()]), typestore()
        if compression:
            writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
    with writer:
        connections = {topic: writer.add_connection(topic, types[topic], typestore=store) for topic in types}
        for time_ns, (topic, type_name, fields) in zip(times_ns, messages, strict=True):
            writer.write(connections[topic], time_ns, _serialised(type_name, fields, store))
    return str(path)


def data_file(source):
    path = Path(source)
    return next(file for file in path.iterdir() if file.name != "metadata.yaml") if path.is_dir() else path


def mcap_record(opcode, *parts):
    body = b"".join(struct.pack("<I", len(part)) + part.encode() if isinstance(part, str) else part for part in parts)
    return struct.pack("<BQ", opcode, len(body)) + body


def mcap_chunk(packed, size, compression):
    return mcap_record(6, struct.pack("<QQQI", 0, 0, size, 0), compression, struct.pack("<Q", len(packed)), packed)


def mcap_file(records):
    """Without a summary."""
    magic, end = b"\x89MCAP0\r\n", mcap_record(15, bytes(4)) + mcap_record(2, bytes(20))
    return magic + mcap_record(1, "ros2", "") + b"".join(records) + end + magic


def _write_mcap(path, messages, times_ns, compression):
    keys, records = {}, []
    for time_ns, (topic, type_name, fields) in zip(times_ns, messages, strict=True):
        content = b""
        if topic not in keys:
            key = keys[topic] = struct.pack("<H", len(keys) + 1)
            content = mcap_record(3, key, type_name, "ros2msg", "") + mcap_record(4, key, key, topic, "cdr", "")
        data = _serialised(type_name, fields, typestore())
        content += mcap_record(5, keys[topic], struct.pack("<IQQ", 0, time_ns, time_ns), data)
        records.append(
            mcap_chunk(lz4.frame.compress(content), len(content), "lz4") if compression == "lz4" else content
        )
    path.write_bytes(mcap_file(records))
    return str(path)


def _serialised(type_name, fields, store):
    if isinstance(fields, bytes):
        return fields
    if store is ROS1:
        return bytes(ROS1.serialize_ros1(_in_ros1(bag_message(type_name, fields)), type_name))
    return serialise(type_name, fields)


def _in_ros1(value):
    if not dataclasses.is_dataclass(value):
        return [_in_ros1(item) for item in value] if isinstance(value, list) else value
    names = [name for name, _ in ROS1.fielddefs[value.__msgtype__][1]]
    return ROS1.types[value.__msgtype__](**{name: _in_ros1(getattr(value, name.lower(), 0)) for name in names})
