"""The graph that a TensorRT engine is built from. It states each tensor's precision."""

import onnx
from onnx import NodeProto, TensorProto

from lanestack_core.engines.precision import Precision, Rewriter

# The exporter names each node after its module. These are the pyramid, and the layers that are run for every voxel and
# for every pair of lane points.
_FEATURES = ("/images/pyramid/", "/column/", "/height/", "/hidden/", "/lanes/ends/", "/lanes/geometry/", "/lanes/pair/")
# These stay in float16 if they are given nothing else. A place or a range comes from an `Exact` layer, so never is.
_FOLLOWERS = {"Add", "Concat", "DepthToSpace", "MaxPool", "Relu", "Reshape", "Resize", "Shape", "Slice", "Unsqueeze"}


def with_precision(graph: bytes, precision: Precision) -> bytes:
    """From the float32 graph. Geometry, sampling, attention, and all inputs and outputs keep their types."""
    model = onnx.load_from_string(graph)
    rewriter, outputs = Rewriter(model), {value.name for value in model.graph.output}
    for node in model.graph.node:
        is_half = precision != "float32" and outputs.isdisjoint(node.output) and _is_feature(node, rewriter)
        rewriter.add(node, TensorProto.FLOAT16 if is_half else TensorProto.FLOAT)
    return rewriter.finish("bev")


def _is_feature(node: NodeProto, rewriter: Rewriter) -> bool:
    if node.op_type == "Conv" or node.name.startswith(_FEATURES):
        return True
    return node.op_type in _FOLLOWERS and rewriter.has_half_inputs(node)
