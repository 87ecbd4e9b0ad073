"""Writes each tensor's precision into a float32 ONNX graph, so that TensorRT has none to choose."""

from typing import Literal

import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from lanestack_core.arrays import Array

Precision = Literal["float32", "float16", "int8"]


class Rewriter:
    """Takes nodes in order, and puts before each what turns its inputs into the type that it is to work in."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self._model = model
        self.nodes: list[NodeProto] = []
        self.initializers: list[TensorProto] = []
        inferred = onnx.shape_inference.infer_shapes(model).graph
        self._weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
        values = [*inferred.input, *inferred.value_info, *inferred.output]
        self._types = {value.name: value.type.tensor_type.elem_type for value in values}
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

    def has_half_inputs(self, node: NodeProto) -> bool:
        """Whether it takes float16 and no float32, from the nodes that have been added."""
        kinds = {self._types.get(name) for name in node.input}
        return TensorProto.FLOAT16 in kinds and TensorProto.FLOAT not in kinds

    def finish(self, name: str) -> bytes:
        graph = self._model.graph
        graph.CopyFrom(helper.make_graph(self.nodes, name, graph.input, graph.output, self.initializers))
        return bytes(self._model.SerializeToString())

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
