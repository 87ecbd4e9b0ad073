"""Frames in, lanes out."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from lane_perception.layout import INPUT_HEIGHT, INPUT_WIDTH
from lane_perception.model_card import STARTER_MODEL, read_card
from lane_perception.mount_estimator import MountEstimator
from lane_perception.online_calibration import OnlineCalibration
from lane_perception.runtime.base import Engine, Shot
from lane_perception.runtime.choice import Device, open_runtime, uses_cuda
from lane_perception.runtime.preprocess import View
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera, mount
from lanestack_core.frame import Frame
from lanestack_core.lanes import Lane, LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.virtual_camera import VirtualCamera

# Rows, as fractions of the height, at which the horizon is sought until lanes give it away.
_HORIZON_GUESSES = (0.47, 0.3, 0.62)
_NOT_FINITE = "the lane network gave NaN or infinity"


class LaneSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str = Field(default="", description="A lane model file; empty for the starter model")
    device: Device = Field(default="auto", description="auto takes the GPU whenever there is one")
    engine: Engine = Field(default="auto", description="On the GPU, auto takes TensorRT if the model was exported")
    online_calibration: bool = Field(default=True, description="Correct mounts while driving, and report knocks")

    @property
    def model_path(self) -> Path:
        return Path(self.model).expanduser() if self.model else STARTER_MODEL


def check_settings(settings: LaneSettings) -> None:
    """Refuse a bad model file or an absent GPU, without loading the model."""
    read_card(settings.model_path)
    if settings.device == "cuda":
        uses_cuda(settings.device)


class LaneStage:
    """`cameras` is how many frames the GPU takes as one batch. `online` watches their mounts, unless it is off."""

    def __init__(self, settings: LaneSettings, cameras: int = 1) -> None:
        self._card = read_card(settings.model_path)
        self._runtime = open_runtime(settings.model_path, settings.device, cameras, settings.engine)
        self._estimators: dict[tuple[str, int, int], MountEstimator] = defaultdict(MountEstimator)
        self._guesses: dict[str, Iterator[float]] = defaultdict(lambda: cycle(_HORIZON_GUESSES))
        self.online = OnlineCalibration() if settings.online_calibration else None
        self._calibration_due = False

    @property
    def backend(self) -> str:
        """The path in use, for the log."""
        return self._runtime.name

    @property
    def warnings(self) -> list[str]:
        """Why the path in use is not the one that was asked for, and which cameras have turned."""
        return [*self._runtime.warnings, *(self.online.warnings() if self.online else ())]

    def add_odometry(self, odometry: Odometry) -> None:
        """Optional. It makes online calibration quicker and more exact."""
        if self.online:
            self.online.add_odometry(odometry)

    def process(self, frame: Frame, camera: Camera) -> LaneSet:
        """The result carries the camera's mount as it is estimated, if it is assumed or has been found wrong."""
        return self.process_batch([frame], [camera])[0]

    def process_batch(self, frames: Sequence[Frame], cameras: Sequence[Camera]) -> list[LaneSet]:
        """`process` for the frames that several cameras took together."""
        self.calibrate()
        if self.online:
            cameras = list(map(self.online.corrected, frames, cameras))
        found = self._detect(frames, list(map(self._best_guess, frames, cameras)))
        found = [
            self._refine(frame, camera, self._estimator(frame, camera), lanes) if camera.mount_assumed else lanes
            for frame, camera, lanes in zip(frames, cameras, found, strict=True)
        ]
        if self.online:
            self._calibration_due = True
            for frame, lanes in zip(frames, found, strict=True):
                self.online.see(frame, lanes)
        return found

    def calibrate(self) -> None:
        """The last batch's slow share of online calibration. Call it once the lanes are out, or the next batch will."""
        if self.online and self._calibration_due:
            self._calibration_due = False
            knocked = self.online.measure()
            for (name, _, _), estimator in self._estimators.items():
                if name == knocked:
                    estimator.forget()

    def detect_still(self, picture: Array) -> tuple[Lane, ...]:
        """The lanes of a lone (H, W, 3) uint8 BGR picture from an unknown camera."""
        frame = Frame(0, picture)
        camera, estimator = Camera.with_assumptions("still", frame.width, frame.height), MountEstimator()
        looks = []
        for guess in _HORIZON_GUESSES:
            [found] = self._detect([frame], [_with_horizon(camera, guess * frame.height)])
            looks.append(self._refine(frame, camera, estimator, found).lanes)
            if estimator.has_estimate or self._is_native(frame):
                return looks[-1]
        return looks[0]

    def close(self) -> None:
        self._runtime.close()

    def _estimator(self, frame: Frame, camera: Camera) -> MountEstimator:
        return self._estimators[camera.name, frame.width, frame.height]

    def _best_guess(self, frame: Frame, camera: Camera) -> Camera:
        if not camera.mount_assumed:
            return camera
        if (estimator := self._estimator(frame, camera)).has_estimate:
            return estimator.apply(camera)
        return _with_horizon(camera, next(self._guesses[camera.name]) * frame.height)

    def _refine(self, frame: Frame, camera: Camera, estimator: MountEstimator, found: LaneSet) -> LaneSet:
        """If the horizon was only guessed, and the lanes show where it really is, look again."""
        guessed = not estimator.has_estimate
        estimator.observe(camera, found.lanes)
        if guessed and estimator.has_estimate and not self._is_native(frame):
            [found] = self._detect([frame], [estimator.apply(camera)])
            estimator.observe(camera, found.lanes)
        return replace(found, camera=estimator.apply(camera))

    def _detect(self, frames: Sequence[Frame], cameras: Sequence[Camera]) -> list[LaneSet]:
        views = list(zip(frames, cameras, strict=True))
        found = self._runtime.detect([Shot(frame, camera.raw, self._view(frame, camera)) for frame, camera in views])
        return [
            LaneSet(frame.stamp_ns, camera, lanes or (), _NOT_FINITE if lanes is None else "")
            for (frame, camera), lanes in zip(views, found, strict=True)
        ]

    def _is_native(self, frame: Frame) -> bool:
        native = self._card.native_image
        return native is not None and frame.pixels.shape == (native.height, native.width, 3)

    def _view(self, frame: Frame, camera: Camera) -> View:
        if self._card.native_image and self._is_native(frame):
            return self._card.native_image
        return VirtualCamera.of(camera, INPUT_WIDTH, INPUT_HEIGHT, self._card.horizon_row)


def _with_horizon(camera: Camera, row: float) -> Camera:
    return replace(camera, base_from_camera=mount(0, 0, 0, pitch=math.atan((camera.lens.cy - row) / camera.lens.fy)))
