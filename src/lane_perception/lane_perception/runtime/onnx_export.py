"""A model's network as an ONNX graph, with one input `images` and one output `predictions`."""

from pathlib import Path

import torch

from lane_perception.layout import INPUT_HEIGHT, INPUT_WIDTH
from lane_perception.model_file import load_model
from lanestack_core.engines.onnx_export import OPSET, to_onnx

__all__ = ["OPSET", "export_onnx", "to_onnx"]


def export_onnx(model: Path) -> bytes:
    """The graph takes a batch of any size."""
    network, _ = load_model(model)
    return to_onnx(network, {"images": torch.zeros(1, 3, INPUT_HEIGHT, INPUT_WIDTH)}, ["predictions"], batched=True)
