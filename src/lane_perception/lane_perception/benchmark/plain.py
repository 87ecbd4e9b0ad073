"""The baseline: eager float32 PyTorch, with pre-processing and NMS on the host."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from lane_perception.layout import INPUT_HEIGHT, INPUT_WIDTH
from lane_perception.model_card import ModelCard
from lane_perception.model_file import load_model
from lane_perception.pixels import to_lanes
from lane_perception.runtime.lane_nms import keep_lanes
from lane_perception.runtime.preprocess import preprocess
from lanestack_core.camera import Camera
from lanestack_core.frame import Frame
from lanestack_core.lanes import Lane
from lanestack_core.virtual_camera import VirtualCamera


class PlainDetector:
    name = f"PyTorch {torch.__version__}, float32, eager; pre-processing and NMS on the host"

    def __init__(self, model: Path, camera: Camera, device: str) -> None:
        network, self.card = load_model(model)
        self._network, self._camera, self._device = network.to(device), camera, device
        self._view = view_of(camera, self.card)

    @torch.inference_mode()
    def predict(self, frames: Sequence[Frame]) -> torch.Tensor:
        images = network_input(frames, self._camera, self._view).to(self._device)
        return self._network(images.contiguous())  # type: ignore[no-any-return]

    def __call__(self, frames: Sequence[Frame]) -> list[tuple[Lane, ...]]:
        predictions = self.predict(frames).cpu().numpy()
        return [to_lanes(keep_lanes(image, self.card.decoding), self._view) for image in predictions]


def view_of(camera: Camera, card: ModelCard) -> VirtualCamera:
    return VirtualCamera.of(camera, INPUT_WIDTH, INPUT_HEIGHT, card.horizon_row)


def network_input(frames: Sequence[Frame], camera: Camera, view: VirtualCamera) -> torch.Tensor:
    return torch.from_numpy(np.stack([preprocess(frame, camera.raw, view) for frame in frames])).permute(0, 3, 1, 2)
