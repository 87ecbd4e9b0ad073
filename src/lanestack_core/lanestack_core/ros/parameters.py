"""A node's ROS parameters, from the one pydantic model that gives their defaults, checks and descriptions."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from lanestack_core.errors import InputError
from lanestack_core.graph import Carrier, Pacing

_RCLPYS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


class NodeSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    pacing: Pacing = Field(default="live", description="lockstep or realtime while a file is played, else live")
    restarted: str = Field(default="", description="Set by what restarts the node: a warning for its first seconds")


class FrameReaderSettings(NodeSettings):
    ring: bool = Field(default=False, description="Read ~/input/frame in place of ~/input/image")
    compressed: bool = Field(default=False, description="Read ~/input/compressed_image in place of ~/input/image")

    @property
    def carrier(self) -> Carrier:
        return "frame" if self.ring else "compressed_image" if self.compressed else "image"


Settings = TypeVar("Settings", bound=NodeSettings)


def declare_settings(node: Node, model: type[Settings]) -> Settings:
    """Check the overrides, which the node must have declared automatically, and declare every field as read-only."""
    given = {
        name: parameter.value
        for name, parameter in node.get_parameters_by_prefix("").items()
        if not name.startswith(_RCLPYS_OWN)
    }
    try:
        settings = model.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(" ".join([node.get_name(), *map(str, first["loc"])]), first["msg"]) from error
    for name, value in settings.model_dump(mode="json").items():
        if name in given:
            node.undeclare_parameter(name)
        descriptor = ParameterDescriptor(description=model.model_fields[name].description or "", read_only=True)
        node.declare_parameter(name, value, descriptor, ignore_override=True)
    return settings
