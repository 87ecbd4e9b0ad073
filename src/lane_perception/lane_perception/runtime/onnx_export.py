"""A model's network as an ONNX graph, with one input `images` and one output `predictions`."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from lane_perception.layout import INPUT_HEIGHT, INPUT_WIDTH
from lane_perception.model_file import load_model

OPSET = 17  # from opset 20, where its modes were renamed, TensorRT has read bilinear GridSample as nearest


def export_onnx(model: Path) -> bytes:
    """The graph takes a batch of any size."""
    network, _ = load_model(model)
    return to_onnx(network, {"images": torch.zeros(1, 3, INPUT_HEIGHT, INPUT_WIDTH)}, ["predictions"], batched=True)


def to_onnx(module: nn.Module, inputs: Mapping[str, Tensor], outputs: Sequence[str], batched: bool = False) -> bytes:
    graph = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor needs another package and several times as long.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in [*inputs, *outputs]} if batched else None,
            opset_version=OPSET,
            dynamo=False,
        )
    return graph.getvalue()
