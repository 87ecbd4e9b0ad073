"""A drive's `bev.json`. It holds geometry rather than grids, so that it serves a network of any size.

Each line of the folder's list is the path of such a file and the number of an instant to train on.
"""

from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from lanestack_core.lane_graph import Marking, Turn
from lanestack_core.lens import Lens
from lanestack_core.pose import Pose

LIST_FILE, DRIVE_FILE = "list/bev.txt", "bev.json"
MOVING, STANDING = 255, 128  # in a mask

Point = tuple[float, float, float]
Positive = Annotated[float, Field(gt=0)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class StoredPose(_Record):
    translation_m: Point
    xyzw: tuple[float, float, float, float]

    @classmethod
    def of(cls, pose: Pose) -> "StoredPose":
        return cls(translation_m=pose.translation.round(4).tolist(), xyzw=pose.quaternion.round(7).tolist())

    def pose(self) -> Pose:
        return Pose.from_quaternion(np.array(self.translation_m), np.array(self.xyzw))


class Shot(_Record):
    """Its files lie relative to the drive's. `base_from_camera` allows for the car's motion since the instant."""

    camera: str
    picture: str
    mask: str | None
    lens: Lens
    base_from_camera: StoredPose


class TrackedBox(_Record):
    """In the map's frame. The size is length, width and height."""

    track: int
    label: str
    centre_m: tuple[float, float]
    size_m: tuple[Positive, Positive, Positive]
    yaw: float
    velocity_mps: tuple[float, float]
    confidence: float
    source: Literal["detector", "track"]


class LabelledInstant(_Record):
    """`boxes` are None if no detector looked."""

    number: int
    stamp_ns: int
    map_from_base: StoredPose
    shots: list[Shot] = Field(min_length=1)
    boxes: list[TrackedBox] | None


class MappedLane(_Record):
    """`left` and `right` are facing points of its borders, in the direction of travel."""

    id: int
    left: list[Point] = Field(min_length=2)
    right: list[Point]
    successors: tuple[int, ...]
    left_marking: Marking
    right_marking: Marking
    turn: Turn
    confidence: float
    source: Literal["map"] = "map"

    @model_validator(mode="after")
    def _borders_face(self) -> "MappedLane":
        if len(self.left) != len(self.right):
            raise ValueError("its borders have different numbers of points")
        return self


class LabelledDrive(_Record):
    format_version: Literal[1] = 1
    labels: Literal["model-labelled"] = "model-labelled"
    lanes: list[MappedLane]
    instants: list[LabelledInstant]
