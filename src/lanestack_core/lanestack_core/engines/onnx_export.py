"""A module as an ONNX graph with named inputs and outputs."""

import io
import warnings
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

OPSET = 17  # from opset 20, where its modes were renamed, TensorRT has read bilinear GridSample as nearest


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
