"""Frames in, lanes out."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from lane_perception.layout import INPUT_HEIGHT, INPUT_WIDTH
from lane_perception.model_card import STARTER_MODEL, read_card
from lane_perception.mount_estimator import MountEstimator
from lane_perception.pixels import to_lanes
from lane_perception.runtime.choice import Device, open_runtime, uses_cuda
from lane_perception.runtime.preprocess import View
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera, mount
from lanestack_core.frame import Frame
from lanestack_core.lanes import Lane, LaneSet
from lanestack_core.virtual_camera import VirtualCamera

# Rows, as fractions of the height, at which the horizon is sought until lanes give it away.
_HORIZON_GUESSES = (0.47, 0.3, 0.62)


class LaneSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str = Field(default="", description="A lane model file; empty for the starter model")
    device: Device = Field(default="auto", description="auto takes the GPU whenever there is one")

    @property
    def model_path(self) -> Path:
        return Path(self.model).expanduser() if self.model else STARTER_MODEL


def check_settings(settings: LaneSettings) -> None:
    """Refuse a bad model file or an absent GPU, without loading the model."""
    read_card(settings.model_path)
    if settings.device == "cuda":
        uses_cuda(settings.device)


class LaneStage:
    def __init__(self, settings: LaneSettings, cameras: int = 1) -> None:
        self._card = read_card(settings.model_path)
        self._runtime = open_runtime(settings.model_path, settings.device)
        self._estimators: dict[tuple[str, int, int], MountEstimator] = {}
        self._guesses = cycle(_HORIZON_GUESSES)

    @property
    def backend(self) -> str:
        """The path in use, for the log."""
        return self._runtime.name

    def process(self, frame: Frame, camera: Camera) -> LaneSet:
        """Where the camera's mount is assumed, each frame refines it, and the result carries the estimate."""
        if not camera.mount_assumed:
            return self._detect(frame, camera)
        estimator = self._estimators.setdefault((camera.name, frame.width, frame.height), MountEstimator())
        if not estimator.has_estimate:
            return self._first_look(frame, camera, estimator, next(self._guesses))
        found = self._detect(frame, estimator.apply(camera))
        estimator.observe(camera, found.lanes)
        return replace(found, camera=estimator.apply(camera))

    def process_batch(self, frames: Sequence[Frame], cameras: Sequence[Camera]) -> list[LaneSet]:
        """`process` for the frames that several cameras took together."""
        return [self.process(frame, camera) for frame, camera in zip(frames, cameras, strict=True)]

    def detect_still(self, picture: Array) -> tuple[Lane, ...]:
        """The lanes of a lone (H, W, 3) uint8 BGR picture from an unknown camera."""
        frame = Frame(0, picture)
        camera, estimator = Camera.with_assumptions("still", frame.width, frame.height), MountEstimator()
        looks = []
        for guess in _HORIZON_GUESSES:
            looks.append(self._first_look(frame, camera, estimator, guess).lanes)
            if estimator.has_estimate or self._is_native(frame):
                return looks[-1]
        return looks[0]

    def close(self) -> None:
        self._runtime.close()

    def _first_look(self, frame: Frame, camera: Camera, estimator: MountEstimator, horizon: float) -> LaneSet:
        """Look with a guessed horizon and, if the lanes show where it really is, look again."""
        pitch = math.atan((camera.lens.cy - horizon * frame.height) / camera.lens.fy)
        found = self._detect(frame, replace(camera, base_from_camera=mount(0, 0, 0, pitch=pitch)))
        estimator.observe(camera, found.lanes)
        if estimator.has_estimate and not self._is_native(frame):
            found = self._detect(frame, estimator.apply(camera))
            estimator.observe(camera, found.lanes)
        return replace(found, camera=estimator.apply(camera))

    def _detect(self, frame: Frame, camera: Camera) -> LaneSet:
        view = self._view(frame, camera)
        kept = self._runtime.run(frame, camera.raw, view)
        fault = "" if kept.finite else "the lane network gave NaN or infinity"
        return LaneSet(frame.stamp_ns, camera, to_lanes(kept, view), fault)

    def _is_native(self, frame: Frame) -> bool:
        native = self._card.native_image
        return native is not None and frame.pixels.shape == (native.height, native.width, 3)

    def _view(self, frame: Frame, camera: Camera) -> View:
        if self._card.native_image and self._is_native(frame):
            return self._card.native_image
        return VirtualCamera.of(camera, INPUT_WIDTH, INPUT_HEIGHT, self._card.horizon_row)
