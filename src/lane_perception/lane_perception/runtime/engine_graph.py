"""The graph that an engine is built from. It states each tensor's precision, so TensorRT has none to choose."""

from collections.abc import Iterable, Mapping

import numpy as np
import onnx
import onnxruntime
from onnx import NodeProto, TensorProto, helper

from lanestack_core.arrays import Array
from lanestack_core.engines.precision import Precision, Rewriter

__all__ = ["Precision", "calibrate", "with_precision"]

# The exporter names each node after its module. All else is lane geometry, and stays in float32.
_FEATURES = ("/backbone/", "/neck/", "/heads/roi_gather")
_QUANTISED = ("/backbone/", "/neck/lateral_convs")
_SMALLEST_RANGE = 1e-6  # TensorRT refuses a scale of zero


def with_precision(graph: bytes, precision: Precision, ranges: Mapping[str, float]) -> bytes:
    """From the float32 graph. `int8` takes the `ranges` that `calibrate` gives, and is float16 outside the backbone."""
    if precision == "float32":
        return graph
    model = onnx.load_from_string(graph)
    quantised = {node.name for node in _quantised_nodes(model)} if precision == "int8" else set()
    rewriter = _Quantiser(model)
    for node in model.graph.node:
        if node.name in quantised:
            rewriter.add_quantised(node, ranges)
        else:
            rewriter.add(node, TensorProto.FLOAT16 if node.name.startswith(_FEATURES) else TensorProto.FLOAT)
    return rewriter.finish("lanes")


def calibrate(graph: bytes, images: Iterable[Array]) -> dict[str, float]:
    """For each tensor that `int8` quantises, the mean over (3, H, W) images of its largest magnitude."""
    model = onnx.load_from_string(graph)
    names = sorted({_quantised_input(node) for node in _quantised_nodes(model)} - {""})
    model.graph.output.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names)
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    peaks = [[np.abs(value).max() for value in session.run(names, {"images": image[None]})] for image in images]
    return dict(zip(names, np.mean(peaks, 0).tolist(), strict=True))


def _quantised_nodes(model: onnx.ModelProto) -> list[NodeProto]:
    """They begin at the second convolution, since 7 bits are too few for the picture itself."""
    nodes = [node for node in model.graph.node if node.name.startswith(_QUANTISED)]
    return nodes[[number for number, node in enumerate(nodes) if node.op_type == "Conv"][1] :]


def _quantised_input(node: NodeProto) -> str:
    """A shortcut is quantised too, so that TensorRT can fuse the sum into the convolution before it."""
    return str(node.input[0] if node.op_type == "Conv" else node.input[1] if node.op_type == "Add" else "")


class _Quantiser(Rewriter):
    def add_quantised(self, node: NodeProto, ranges: Mapping[str, float]) -> None:
        """At this opset, quantisation is written in float32. TensorRT fuses it into int8 kernels."""
        inputs = [self._as_type(name, TensorProto.FLOAT) for name in node.input]
        if name := _quantised_input(node):
            number = list(node.input).index(name)
            inputs[number] = self._quantise(inputs[number], np.array(ranges[name]))
        if node.op_type == "Conv":
            inputs[1] = self._quantise(inputs[1], np.abs(self._weights[node.input[1]]).max((1, 2, 3)))
        self._append(node, inputs, TensorProto.FLOAT)

    def _quantise(self, name: str, peak: Array) -> str:
        scale = self._constant(f"{name}:scale", np.asarray(np.maximum(peak, _SMALLEST_RANGE) / 127, np.float32))
        zero = self._constant(f"{name}:zero", np.zeros(peak.shape, np.int8))
        integers = self._node("QuantizeLinear", [name, scale, zero], f"{name}:int8", axis=0)
        return self._node("DequantizeLinear", [integers, scale, zero], f"{name}:rounded", axis=0)
