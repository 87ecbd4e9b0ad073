"""All that a map needs of one drive."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from data_engine.archive import load_archive, save_archive
from data_engine.drive import Drive
from data_engine.mapping.passage import Passage, spaced, trace_passage
from data_engine.mapping.ribbon import Ribbon
from data_engine.mapping.sightings import Sightings
from data_engine.mapping.spine import Spine
from data_engine.mapping.surface import Surface
from data_engine.odometry.estimate import Motion
from data_engine.odometry.pose_track import PoseTrack
from data_engine.odometry.views import views_at
from lane_perception.stage import LaneSettings, LaneStage
from lanestack_core.lanes import LaneSet
from lanestack_core.pose import Pose

FORMAT_VERSION = 1
RECONSTRUCTION_FILE = "reconstruction.npz"
_LANES_EVERY_M = 2.0
_MOUNT_FRAMES, _MOUNT_STRIDE = 40, 5


class ReconstructSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    lanes: LaneSettings = LaneSettings(online_calibration=False)
    without: tuple[Literal["imu", "wheels"], ...] = Field(default=(), description="Sensors that are not read")


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """In the frame of the drive's start. `build_map` of this one alone gives its lines in 3D."""

    name: str
    passage: Passage
    sightings: Sightings

    def save(self, path: Path) -> None:
        save_archive(path, self, FORMAT_VERSION)

    @classmethod
    def load(cls, path: Path) -> Reconstruction:
        parts = Passage, Motion, PoseTrack, Pose, Surface, Ribbon, Spine, Sightings
        return load_archive(path, cls, parts, FORMAT_VERSION, "a reconstruction")


def reconstruct(drive: Drive, settings: ReconstructSettings | None = None) -> Reconstruction:
    settings = settings or ReconstructSettings()
    passage = trace_passage(drive, settings.without, estimated_mount(drive, settings))
    return Reconstruction(drive.name, passage, Sightings.of(_lanes(drive, passage, settings)))


def estimated_mount(drive: Drive, settings: ReconstructSettings) -> Pose | None:
    """The front camera's, from the lanes of the first frames. None if it is calibrated."""
    with closing(drive.captures()) as captures:
        if not (camera := next(captures).camera).mount_assumed:
            return None
    with closing(LaneStage(settings.lanes)) as stage, closing(drive.captures()) as captures:
        for capture in islice(captures, 0, _MOUNT_FRAMES * _MOUNT_STRIDE, _MOUNT_STRIDE):
            camera = stage.process(capture.frame, capture.camera).camera
    return camera.base_from_camera


def _lanes(drive: Drive, passage: Passage, settings: ReconstructSettings) -> Iterator[tuple[int, float, LaneSet]]:
    chosen, motion = spaced(passage.stations_m, _LANES_EVERY_M), passage.motion
    shares_m = np.abs(np.gradient(passage.stations_m[chosen])) if len(chosen) > 1 else np.full(1, _LANES_EVERY_M)
    with closing(LaneStage(settings.lanes)) as stage:
        for index, view in views_at(drive, drive.cameras[0], motion.mount, motion.keyframes.stamps_ns[chosen]):
            camera = replace(view.source, mount_assumed=False)
            yield int(chosen[index]), float(shares_m[index]), stage.process(view.frame, camera)
        drive.warnings += stage.warnings
