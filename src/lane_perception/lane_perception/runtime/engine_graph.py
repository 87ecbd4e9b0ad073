"""The graph that an engine is built from. It states each tensor's precision, so TensorRT has none to choose."""

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np
import onnx
import onnxruntime
from onnx import NodeProto, TensorProto, helper, numpy_helper

from lanestack_core.arrays import Array

Precision = Literal["float32", "float16", "int8"]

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
    rewriter = _Rewriter(model)
    for node in model.graph.node:
        if node.name in quantised:
            rewriter.add_quantised(node, ranges)
        else:
            rewriter.add(node, TensorProto.FLOAT16 if node.name.startswith(_FEATURES) else TensorProto.FLOAT)
    rewritten = helper.make_graph(rewriter.nodes, "lanes", model.graph.input, model.graph.output, rewriter.initializers)
    model.graph.CopyFrom(rewritten)
    return bytes(model.SerializeToString())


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


class _Rewriter:
    """Takes nodes in order, and puts before each what turns its inputs into the type that it is to work in."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.nodes: list[NodeProto] = []
        self.initializers: list[TensorProto] = []
        inferred = onnx.shape_inference.infer_shapes(model).graph
        self._weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
        self._types = {
            value.name: value.type.tensor_type.elem_type for value in [*inferred.input, *inferred.value_info]
        }
        self._types |= {tensor.name: tensor.data_type for tensor in model.graph.initializer}
        self._made: set[str] = set()

    def add(self, node: NodeProto, kind: int) -> None:
        if node.op_type == "Identity" and node.input[0] in self._weights:  # how the exporter stores equal weights
            self._weights[node.output[0]] = self._weights[node.input[0]]
            return
        # The scales of a Resize are float32 whatever it resizes.
        kinds = [
            TensorProto.FLOAT if node.op_type == "Resize" and number else kind for number in range(len(node.input))
        ]
        self._append(node, list(map(self._as_type, node.input, kinds)), kind)

    def add_quantised(self, node: NodeProto, ranges: Mapping[str, float]) -> None:
        """At this opset, quantisation is written in float32. TensorRT fuses it into int8 kernels."""
        inputs = [self._as_type(name, TensorProto.FLOAT) for name in node.input]
        if name := _quantised_input(node):
            number = list(node.input).index(name)
            inputs[number] = self._quantise(inputs[number], np.array(ranges[name]))
        if node.op_type == "Conv":
            inputs[1] = self._quantise(inputs[1], np.abs(self._weights[node.input[1]]).max((1, 2, 3)))
        self._append(node, inputs, TensorProto.FLOAT)

    def _append(self, node: NodeProto, inputs: list[str], kind: int) -> None:
        node.input[:] = inputs
        self.nodes.append(node)
        if node.op_type not in ("Constant", "ConstantOfShape", "Cast"):  # whose attributes give their type
            self._types |= {name: kind for name in node.output if self._types.get(name) == TensorProto.FLOAT}

    def _as_type(self, name: str, kind: int) -> str:
        if self._types.get(name) not in (TensorProto.FLOAT, TensorProto.FLOAT16):
            return self._constant(name, self._weights[name]) if name in self._weights else name
        dtype = helper.tensor_dtype_to_np_dtype(kind)
        if name in self._weights:
            return self._constant(f"{name}:{dtype}", self._weights[name].astype(dtype))
        return name if self._types[name] == kind else self._node("Cast", [name], f"{name}:{dtype}", to=kind)

    def _quantise(self, name: str, peak: Array) -> str:
        scale = self._constant(f"{name}:scale", np.asarray(np.maximum(peak, _SMALLEST_RANGE) / 127, np.float32))
        zero = self._constant(f"{name}:zero", np.zeros(peak.shape, np.int8))
        integers = self._node("QuantizeLinear", [name, scale, zero], f"{name}:int8", axis=0)
        return self._node("DequantizeLinear", [integers, scale, zero], f"{name}:rounded", axis=0)

    def _constant(self, name: str, value: Array) -> str:
        if name not in self._made:
            self._made.add(name)
            self.initializers.append(numpy_helper.from_array(value, name))
        return name

    def _node(self, operator: str, inputs: list[str], name: str, **attributes: int) -> str:
        if name not in self._made:
            self._made.add(name)
            self.nodes.append(helper.make_node(operator, inputs, [name], name, None, None, None, **attributes))
        return name
