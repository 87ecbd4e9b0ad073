"""The stages' settings from a ROS parameter file, without ROS."""

from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from bev_fusion.stage import FusionSettings
from lanestack_core.graph import Parameters
from lanestack_core.yaml_file import load_yaml_model
from planner.control.stage import FollowerSettings
from planner.stage import PlannerSettings

Settings = TypeVar("Settings", bound=BaseModel)


class _Node(BaseModel, Generic[Settings]):
    model_config = ConfigDict(extra="forbid")

    ros__parameters: Settings


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    bev_fusion: _Node[FusionSettings] | None = None
    planner: _Node[PlannerSettings] | None = None
    follower: _Node[FollowerSettings] | None = None


def load_params(path: str) -> dict[str, Parameters]:
    """By node, the values that the file sets. An empty path sets none."""
    given = load_yaml_model(path, _File).model_dump(mode="json", exclude_unset=True) if path else {}
    return {name: node["ros__parameters"] for name, node in given.items() if node}
