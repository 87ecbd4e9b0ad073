"""The rig file: what is known of each camera. A section that is left out comes from the source, or is assumed."""

from __future__ import annotations

import math
import re
from itertools import pairwise
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from scipy.spatial.transform import Rotation

from lanestack_core.camera import BODY_FROM_OPTICAL, mount
from lanestack_core.limits import MAX_CAMERAS
from lanestack_core.pose import Pose
from lanestack_core.raw import RawFormat
from lanestack_core.rig_lens import RigLens as RigLens
from lanestack_core.source_kind import is_pipeline, is_v4l2_device
from lanestack_core.yaml_file import FirstVersion

FRONT = "front"
MIN_HEIGHT_M, MAX_HEIGHT_M = 0.02, 10
MAX_NAME_LENGTH = 100


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class RigMount(_Section):
    """The camera in `base_link`. Zero angles look straight ahead; positive pitch looks down, positive yaw left."""

    x_m: float = Field(ge=-30, le=30)
    y_m: float = Field(default=0, ge=-5, le=5)
    z_m: float = Field(ge=MIN_HEIGHT_M, le=MAX_HEIGHT_M)
    roll_deg: float = Field(default=0, ge=-180, le=180)
    pitch_deg: float = Field(default=0, ge=-90, le=90)
    yaw_deg: float = Field(default=0, ge=-360, le=360)

    @classmethod
    def of(cls, base_from_camera: Pose) -> RigMount:
        """To the millimetre and the thousandth of a degree."""
        body = base_from_camera @ BODY_FROM_OPTICAL.inverse()
        values = [*body.translation, *Rotation.from_matrix(body.rotation).as_euler("xyz", degrees=True)]
        return cls(**{key: round(float(value), 3) + 0.0 for key, value in zip(cls.model_fields, values, strict=True)})

    def base_from_camera(self) -> Pose:
        return mount(self.x_m, self.y_m, self.z_m, *map(math.radians, (self.roll_deg, self.pitch_deg, self.yaw_deg)))


class RigRaw(_Section):
    """`pattern`, or `mono` for a sensor without colours, is for image files. Messages name their own."""

    pattern: Literal["rggb", "bggr", "gbrg", "grbg"] | None = None
    mono: bool = False
    bits: int = Field(default=12, ge=8, le=16)
    alignment: Literal["low", "high"] = "low"
    black_level: int = Field(default=0, ge=0)
    knees: tuple[tuple[int, int], ...] = ()

    @field_validator("pattern", mode="before")
    @classmethod
    def _also_as_data_sheets_write_it(cls, pattern: object) -> object:
        return pattern.lower() if isinstance(pattern, str) else pattern

    @field_validator("knees", mode="before")
    @classmethod
    def _also_as_a_table_or_from_the_origin(cls, knees: object) -> object:
        knees = list(knees.items()) if isinstance(knees, dict) else knees
        return [knee for knee in knees if knee not in ([0, 0], (0, 0))] if isinstance(knees, list) else knees

    @model_validator(mode="after")
    def _curve_rises_above_black(self) -> RigRaw:
        if any(a[0] >= b[0] or a[1] >= b[1] for a, b in pairwise([(0, 0), *self.knees])):
            raise ValueError("knees must rise from (0, 0), in both sample and light")
        white = self.knees[-1][1] if self.knees else 2**self.bits - 1
        if self.black_level >= white:
            raise ValueError(f"black_level must be below white, which is {white}")
        return self

    def format(self) -> RawFormat:
        return RawFormat(self.bits, self.alignment, self.black_level, self.knees)


class RigCapture(_Section):
    """What a V4L2 device is asked for. `format` is a four-character code, and the size is by default the lens's.

    `stamp_offset_s` is added to the stamps of a device or a pipeline.
    """

    format: str | None = None
    width: int | None = Field(default=None, ge=16, le=65535)
    height: int | None = Field(default=None, ge=16, le=65535)
    stamp_offset_s: float = Field(default=0, ge=-1, le=1)

    @model_validator(mode="after")
    def _size_is_whole(self) -> RigCapture:
        if (self.width is None) != (self.height is None):
            raise ValueError("give both width and height, or neither")
        return self


class RigCamera(_Section):
    """`name` becomes part of topic and frame names. `rate_hz` is asked of a device, and times the images of a folder.

    `source` is a V4L2 device, a GStreamer pipeline or a driver's image topic. `rectified` is the lens of the same
    camera's rectified images.
    """

    name: str = Field(default=FRONT, max_length=MAX_NAME_LENGTH)
    source: str = ""
    capture: RigCapture = RigCapture()
    lanes: bool = Field(
        default=True, description="Whether to look for lanes in it. The front camera's are always sought"
    )
    rate_hz: float | None = Field(default=None, ge=0.01, le=1000)
    lens: RigLens | None = None
    rectified: RigLens | None = None
    mount: RigMount | None = None
    raw: RigRaw = RigRaw()

    @field_validator("capture", "raw", mode="before")
    @classmethod
    def _an_empty_section_has_its_defaults(cls, section: object) -> object:
        return {} if section is None else section

    @field_validator("name")
    @classmethod
    def _fits_in_a_topic(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name):
            raise ValueError("a ROS name is an ASCII letter, then letters, digits and single underscores")
        return name

    @field_validator("source", mode="before")
    @classmethod
    def _is_a_camera(cls, source: object) -> str:
        text = "" if source is None else str(source).strip()
        if text and not text.startswith("/") and not is_pipeline(text):
            raise ValueError("expected a device such as /dev/video0, a GStreamer pipeline, or a topic with its first /")
        return text

    @model_validator(mode="after")
    def _capture_fits_the_lens(self) -> RigCamera:
        lens, capture = self.lens, self.capture
        if lens and lens.width and capture.width and (capture.width, capture.height) != lens.size:
            raise ValueError(
                f"the lens is for {lens.width}×{lens.height}, but capture asks for {capture.width}×{capture.height}"
            )
        return self


class Rig(_Section):
    format_version: FirstVersion = 1
    cameras: tuple[RigCamera, ...] = Field(min_length=1, max_length=MAX_CAMERAS)

    @model_validator(mode="after")
    def _names_differ(self) -> Rig:
        names = [camera.name for camera in self.cameras]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two cameras are named {twice[0]}")
        return self

    @model_validator(mode="after")
    def _devices_differ(self) -> Rig:
        devices = [camera.source for camera in self.cameras if is_v4l2_device(camera.source)]
        if twice := [device for device in devices if devices.count(device) > 1]:
            raise ValueError(f"two cameras have the source {twice[0]}")
        return self

    @property
    def without_lanes(self) -> set[str]:
        return {camera.name for camera in self.cameras if not camera.lanes} - {self.front.name}

    @property
    def front(self) -> RigCamera:
        """The camera that lanes are found in: the one named `front`, or else the first."""
        return next((camera for camera in self.cameras if camera.name == FRONT), self.cameras[0])


def load_rig(path: str | Path) -> Rig:
    """A rig file, or another tool's calibration. An empty path gives one front camera of which nothing is known."""
    from lanestack_core.calibration_files import read_rig  # which builds on this module

    return read_rig(path)[0]
