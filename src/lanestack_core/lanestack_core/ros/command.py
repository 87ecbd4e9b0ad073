"""A `DriveCommand` as `lanestack_msgs/DriveCommand`."""

import numpy as np

from lanestack_core.command import DriveCommand
from lanestack_core.ros import Fields, Message
from lanestack_core.ros.geometry import header_fields, read_time

_FIELDS = {
    "steering_angle": "steering_rad",
    "steering_angle_velocity": "steering_rate_radps",
    "speed": "speed_mps",
    "acceleration": "acceleration_mps2",
    "jerk": "jerk_mps3",
}


def command_fields(command: DriveCommand) -> Fields:
    """Rounded to the message's float32, so that a command is the same whether or not it has been serialised."""
    drive = {field: float(np.float32(getattr(command, name))) for field, name in _FIELDS.items()}
    return {"header": header_fields(command.stamp_ns), "drive": drive}


def read_command(message: Message) -> DriveCommand:
    values = {name: float(getattr(message.drive, field)) for field, name in _FIELDS.items()}
    return DriveCommand(read_time(message.header.stamp), **values)
