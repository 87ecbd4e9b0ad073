"""Messages for bags, through rosbags and without ROS."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from lanestack_core.graph import SHARED_TOPICS
from lanestack_core.ros import Fields, Message

_SCALARS = {"string": str, "bool": bool, "float32": float, "float64": float}  # all others are integers


@cache
def typestore() -> Typestore:
    """Humble's types, which for these topics are also Jazzy's, and ours."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    for path in (Path(__file__).parent / "msg").glob("*.msg"):
        store.register(get_types_from_msg(path.read_text(encoding="utf-8"), f"lanestack_msgs/msg/{path.stem}"))
    return store


@cache
def _ros1_typestore() -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC)
    store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))
    return store


def deserialise(type_name: str, data: bytes, encoding: str = "cdr") -> Message | None:
    """None if the bytes, in `cdr` or `ros1`, are no such message."""
    decode = _ros1_typestore().deserialize_ros1 if encoding == "ros1" else typestore().deserialize_cdr
    try:
        return decode(data, type_name)
    except Exception:  # rosbags' generated code fails with assertions, and the errors of struct, NumPy and Unicode
        return None


def serialise(type_name: str, fields: Fields) -> bytes:
    """CDR bytes."""
    return bytes(typestore().serialize_cdr(bag_message(type_name, fields), type_name))


def as_sent(role: str, fields: Fields) -> Message:
    """The message that a node would get on one of the shared topics."""
    return bag_message(SHARED_TOPICS[role].type, fields)


def bag_message(type_name: str, fields: Fields) -> Message:
    """A field that is left out is zero or empty."""
    _, definition = typestore().fielddefs[type_name]
    values = {name: _value(kind, detail, fields.get(name)) for name, (kind, detail) in definition}
    return typestore().types[type_name](**(fields | values))  # an unknown field is then an error


def _value(kind: Nodetype, detail: Any, value: Any) -> Any:
    if kind == Nodetype.NAME:
        return bag_message(detail, value or {})
    if kind == Nodetype.BASE:
        scalar = _SCALARS.get(detail[0], int)
        return scalar() if value is None else scalar(value)
    (item_kind, item_detail), length = detail
    if value is None:
        value = [0] * length if kind == Nodetype.ARRAY else []
    if item_kind == Nodetype.NAME:
        return [bag_message(item_detail, item) for item in value]
    return np.ascontiguousarray(value, item_detail[0]).reshape(-1)
