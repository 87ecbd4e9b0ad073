"""Messages for rclpy."""

import array
from functools import cache
from importlib import import_module

import numpy as np

from lanestack_core.ros import Fields, Message

_SCALARS = {float, int, str, bool, bytes}


@cache
def message_class(type_name: str) -> Message:
    """From `package/msg/Name` or `package/Name`."""
    package, *_, name = type_name.split("/")
    return getattr(import_module(f"{package}.msg"), name)


def build_message(type_name: str, fields: Fields) -> Message:
    return _fill(message_class(type_name)(), fields)


def _fill(message: Message, fields: Fields) -> Message:
    for name, value in fields.items():
        default = getattr(message, name)
        kind = type(default)
        if kind in _SCALARS:  # Jazzy does not check types, and would read an int's bits as a float's
            setattr(message, name, kind(value))
        elif kind is array.array:  # any other sequence would be copied item by item
            default.frombytes(np.ascontiguousarray(value, default.typecode).view(np.uint8).data)
        elif kind is np.ndarray:
            default[:] = value
        elif kind is list:
            item_type = message.get_fields_and_field_types()[name].removeprefix("sequence<").removesuffix(">")
            default.extend(build_message(item_type, item) for item in value)
        else:
            _fill(default, value)
    return message
