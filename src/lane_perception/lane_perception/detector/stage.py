"""Frames in, road users' boxes out."""

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from lane_perception.detector.model_folder import DEFAULT_MODEL, find_model
from lane_perception.runtime.choice import Device
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.detections import Detection, DetectionSet
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.raw import picture

AUTO = "auto"
_JITTER = 0.9  # of the period: at 10 Hz, a frame that is a little early still counts as the second


class DetectorSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    model: str = Field(
        default=AUTO, description=f"A folder or a name on the model hub. auto takes {DEFAULT_MODEL} if it can be had"
    )
    device: Device = Field(default="auto", description="auto takes the GPU whenever there is one")
    rate_hz: float = Field(default=5.0, gt=0, le=1000, description="Frames of each camera a second, at most, by stamp")
    min_score: float = Field(default=0.4, ge=0, le=1, description="Boxes that score less are left out")

    @property
    def model_name(self) -> str:
        return DEFAULT_MODEL if self.model == AUTO else self.model


def without_detector(error: InputError) -> str:
    """What is said when the default cannot be had."""
    return f"no vehicles or people are detected: {error}. Pass --detector FOLDER, or --detector none"


class DetectorStage:
    """Raises InputError if the model cannot be had. `name` says what runs and where."""

    def __init__(self, settings: DetectorSettings) -> None:
        model = find_model(settings.model_name)
        import torch

        from lane_perception.detector.networks import open_network

        on_gpu = settings.device != "cpu" and torch.cuda.is_available()
        if settings.device == "cuda" and not on_gpu:
            raise InputError("--device cuda", f"PyTorch {torch.__version__} finds no GPU")
        self.name = f"{settings.model_name} on the {'GPU' if on_gpu else 'CPU'}"
        self._network = open_network(model, torch.device("cuda" if on_gpu else "cpu"))
        self._labels, self._settings = model.labels, settings
        self._looked_ns: dict[str, int] = {}

    def is_due(self, camera_name: str, stamp_ns: int) -> bool:
        """By the stamps alone, so that a file gives the same frames on any machine."""
        last_ns = self._looked_ns.get(camera_name)
        return last_ns is None or not 0 <= (stamp_ns - last_ns) * 1e-9 * self._settings.rate_hz < _JITTER

    def process(self, frame: Frame, camera: Camera) -> DetectionSet:
        self._looked_ns[camera.name] = frame.stamp_ns
        return DetectionSet(frame.stamp_ns, camera, self.detect_still(picture(frame, camera.raw)))

    def detect_still(self, bgr: Array) -> tuple[Detection, ...]:
        """The road users in an (H, W, 3) uint8 picture, surest first."""
        classes, scores, boxes = self._network(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
        size = np.tile(bgr.shape[1::-1], 2)
        pixels = (boxes.clip(0, 1) * size - 0.5).clip(0, size - 1)
        return tuple(
            Detection(self._labels[classes[index]], float(scores[index]), tuple(pixels[index].tolist()))
            for index in np.argsort(-scores, kind="stable")
            if classes[index] in self._labels and scores[index] >= self._settings.min_score
        )
