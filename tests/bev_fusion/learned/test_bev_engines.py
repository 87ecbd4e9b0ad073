"""The way to a TensorRT engine. A module that runs ONNX Runtime stands in for TensorRT, except in the last test."""

import ctypes
import json
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from typer.testing import CliRunner

from bev_fusion.learned import engine_store, engines
from bev_fusion.learned import runtime as runtimes
from bev_fusion.learned.engine_check import check_engine
from bev_fusion.learned.engine_graph import with_precision
from bev_fusion.learned.engine_scene import drawn_inputs
from bev_fusion.learned.ledger import Instant
from bev_fusion.learned.model_card import STARTER_MODEL
from bev_fusion.learned.model_file import load_model
from bev_fusion.learned.network.step import FOR_THE_HOST, Inputs, Outputs
from bev_fusion.learned.runtime import BevRuntime, gpu_engine
from drive_sim.bev_data.rigs import usual_rig
from lanestack_cli.commands.model import app
from lanestack_core.engines.errors import EngineRefusedError
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame

CPU, CAMERAS = torch.device("cpu"), 2
IMPORT_TENSORRT = "lanestack_core.engines.tensorrt_calls", "bev_fusion.learned.engine_tensorrt"

# Each of these was looked up in the table of operators of TensorRT's ONNX parser, with the types that it takes.
FLOATS, NUMBERS = {"float32", "float16"}, {"float32", "float16", "int32", "int64"}
TENSORRT_READS = {
    name: types
    for names, types in [
        ("Atan AveragePool Clip Conv Cos Exp Gemm GridSample LayerNormalization Log MatMul MaxPool", FLOATS),
        ("Reciprocal Resize Sigmoid Sin Softmax Sqrt Tanh", FLOATS),
        ("Abs Add ArgMax DepthToSpace Div Equal Greater GreaterOrEqual Less Min Mul Neg", NUMBERS),
        ("ReduceMax ReduceMean ReduceSum Relu Sub TopK", NUMBERS),
        ("Cast Concat Constant ConstantOfShape Expand Flatten Gather GatherElements Identity", NUMBERS | {"bool"}),
        ("Reshape Shape Slice Split Squeeze Transpose Unsqueeze Where", NUMBERS | {"bool"}),
        ("And Not", {"bool"}),
    ]
    for name in names.split()
}
AXES_INPUT = {"ReduceSum": 1, "Slice": 3, "Squeeze": 1, "Unsqueeze": 1}  # which has to be a constant


class Plan:
    """TensorRT's engine and its context. It reads and writes at the addresses that it is given."""

    def __init__(self, graph):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self.session, self.arrays = onnxruntime.InferenceSession(graph, options), {}
        self.tensors = {each.name: each for each in [*self.session.get_inputs(), *self.session.get_outputs()]}
        self.num_io_tensors = len(self.tensors)
        self.zeros = {name: np.zeros(self.tensors[name].shape, np.float32) for name in Inputs._fields}
        self.zeros |= zip(Outputs._fields, self.session.run(None, self.zeros), strict=True)

    def create_execution_context(self):
        return self

    def get_tensor_name(self, index):
        return sorted(self.tensors)[index]

    def get_tensor_dtype(self, name):
        return self.tensors[name].type

    def get_tensor_shape(self, name):
        return self.zeros[name].shape

    def set_tensor_address(self, name, address):
        like = self.zeros[name]
        memory = (ctypes.c_char * like.nbytes).from_address(address)
        self.arrays[name] = np.frombuffer(memory, like.dtype).reshape(like.shape)
        return True

    def execute_async_v3(self, stream):
        found = self.session.run(None, {name: self.arrays[name] for name in Inputs._fields})
        for name, array in zip(Outputs._fields, found, strict=True):
            self.arrays[name][:] = array
        return True


class TensorRt:
    """The module, and also its builder, parser and runtime. A plan is the graph, after `spoil`."""

    __version__, float32, int32, num_errors = "10.3.0", "tensor(float)", "tensor(int32)", 0
    ILogger = type("ILogger", (), {"Severity": int})
    NetworkDefinitionCreationFlag, BuilderFlag = SimpleNamespace(STRONGLY_TYPED=1), SimpleNamespace(TF32=6)

    def __init__(self):
        self.builds, self.spoil = 0, lambda graph: graph
        self.Builder = self.Runtime = self.OnnxParser = lambda *_: self
        self.create_network = self.create_builder_config = self.clear_flag = lambda *_: self
        self.deserialize_cuda_engine = Plan

    def parse(self, graph):
        self.graph = graph
        return True

    def build_serialized_network(self, network, config):
        self.builds += 1
        return self.spoil(self.graph)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path


@pytest.fixture(scope="module")
def network(model):
    return load_model(model)[0]


@pytest.fixture(scope="module")
def graph(network):
    return engines.export_onnx(network, CAMERAS)


@pytest.fixture
def tensorrt(monkeypatch, graph):
    """And a CPU that passes for a GPU. The network is traced only once."""
    monkeypatch.setitem(sys.modules, "tensorrt", stand_in := TensorRt())
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Orin")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (8, 7))
    monkeypatch.setattr(runtimes, "torch_device", lambda name: CPU)
    for module in (engines, engine_store):
        monkeypatch.setattr(module, "export_onnx", lambda *_: graph)
    for name in IMPORT_TENSORRT:
        monkeypatch.delitem(sys.modules, name, raising=False)
    yield stand_in
    for name in IMPORT_TENSORRT:
        sys.modules.pop(name, None)


def export(model, *arguments):
    command = ["export", str(model), "--cameras", str(CAMERAS), "--json", *map(str, arguments)]
    return json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout)


def test_the_graph_is_one_that_tensorrt_reads(graph):
    typed = onnx.load_from_string(with_precision(graph, "float16"))
    inferred = onnx.shape_inference.infer_shapes(typed, True, strict_mode=True, data_prop=True).graph
    values = {each.name: each.type.tensor_type for each in [*inferred.input, *inferred.value_info, *inferred.output]}
    types = {name: onnx.helper.tensor_dtype_to_np_dtype(each.elem_type).name for name, each in values.items()}
    weights = {each.name for each in inferred.initializer}
    constants = weights | {node.output[0] for node in inferred.node if node.op_type == "Constant"}

    for node in inferred.node:
        settings = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
        first = (node.input or node.output)[0]
        assert types.get(first, "float32") in TENSORRT_READS[node.op_type] or first in weights, node.name
        if at := AXES_INPUT.get(node.op_type):
            assert set(node.input[at : at + 1]) <= constants, node.name
        if node.op_type == "Conv":
            assert (types[first], set(node.input[1:]) <= weights) == ("float16", True), node.name
        if node.op_type in ("TopK", "ArgMax") and settings["axis"] >= 0 and values[first].HasField("shape"):
            assert len(values[first].shape.dim) - settings["axis"] <= 4, node.name
        if node.op_type in ("GridSample", "TopK", "Softmax", "Atan", "Log", "Exp", "Sqrt"):
            assert types[first] == "float32", node.name
    in_half = {node.name for node in inferred.node if node.op_type == "MatMul" and types[node.output[0]] == "float16"}
    assert {name.split("/")[-2] for name in in_half} == {"column", "height", "hidden", "ends", "geometry", "pair"}
    assert {types[name] for name in Inputs._fields + Outputs._fields if name != "voxels"} == {"float32"}
    assert [opset.version for opset in typed.opset_import] == [17]


def test_an_exported_model_runs_on_its_engine_which_is_built_once(model, network, tensorrt):
    assert gpu_engine(model, network, CAMERAS, CPU)[1:] == ("cuDNN in one CUDA graph, float16", [])

    assert len(export(model)["engines"]) == 1

    engine, name, warnings = gpu_engine(model, network, CAMERAS, CPU)
    assert (name, warnings, tensorrt.builds) == ("TensorRT 10.3.0 in one CUDA graph, float16", [], 1)
    inputs, told = drawn_inputs(network.size, CAMERAS), {}
    inputs = inputs._replace(map=torch.rand_like(inputs.map).bfloat16(), facts=torch.ones_like(inputs.facts))
    found, expected = engine(inputs, told.__setitem__), engines.plain_engine(network, CPU)(inputs, lambda *_: None)
    assert tuple(told) == FOR_THE_HOST
    assert (found.next_map - expected.next_map).abs().mean() < 0.01


def test_a_wrong_engine_is_refused_and_a_start_falls_back_with_the_reason(model, network, tensorrt, cache):
    def sample_the_nearest(graph):
        spoiled = onnx.load_from_string(graph)
        for attribute in (each for node in spoiled.graph.node for each in node.attribute if each.s == b"bilinear"):
            attribute.s = b"nearest"
        return spoiled.SerializeToString()

    tensorrt.spoil = sample_the_nearest
    with pytest.raises(InputError, match="disagrees with PyTorch: features by"):
        export(model)
    assert not [*cache.rglob("*.engine"), *cache.rglob("export.json")]

    (engines.model_folder(model) / "export.json").write_text("{}")
    _, name, [warning] = gpu_engine(model, network, CAMERAS, CPU)
    assert (name.split()[0], tensorrt.builds) == ("cuDNN", 1)
    assert "in place of TensorRT: the engine disagrees" in warning


def test_without_tensorrt_the_graph_is_still_written(model, tensorrt, monkeypatch, cache):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    result = export(model, "--precision", "float32", "--out", out := cache / "bev.onnx")
    written = onnx.load(out).graph
    assert result == {"onnx": str(out), "precision": "float32", "engines": []}
    assert tuple(each.name for each in [*written.input, *written.output]) == Inputs._fields + Outputs._fields
    assert onnx.TensorProto.FLOAT16 not in {each.data_type for each in written.initializer}


@pytest.mark.parametrize(
    ("output", "spoil", "cause"),
    [
        ("flow", lambda flow: flow * torch.nan, "NaN"),
        ("voxels", lambda voxels: voxels + 1, "PyTorch: voxels by"),
        ("points", lambda points: points + 0.5, "PyTorch: lanes by"),
        ("links", lambda links: links + 0.5, "PyTorch: lanes by"),
        ("objects", lambda objects: objects + 0.5, "PyTorch: objects by"),
    ],
)
def test_the_check_sees_a_fault_in_one_output(network, output, spoil, cause):
    plain = engines.plain_engine(network, CPU)

    def engine(inputs, ready):
        outputs = plain(inputs, ready)
        return outputs._replace(**{output: spoil(getattr(outputs, output))})

    with pytest.raises(EngineRefusedError, match=cause):
        check_engine(engine, network, 1, CPU)


def test_an_engine_that_ignores_the_memory_is_refused(network):
    plain = engines.plain_engine(network, CPU)
    with pytest.raises(EngineRefusedError, match="features by"):
        check_engine(lambda inputs, ready: plain(inputs._replace(map=0 * inputs.map), ready), network, 1, CPU)


@pytest.mark.gpu
@pytest.mark.skipif(find_spec("tensorrt") is None, reason="needs TensorRT")
def test_a_real_engine_gives_pytorchs_surface_inside_the_cuda_graph():
    assert len(export("starter")["engines"]) == 1
    built, plain = BevRuntime(STARTER_MODEL, "cuda", CAMERAS), BevRuntime(STARTER_MODEL, "cpu", CAMERAS, plain=True)
    assert (built.backend.split()[0], built.warnings) == ("TensorRT", [])
    dice = np.random.default_rng(0)
    for at in range(3):  # the second camera starts late, so the engine is captured twice
        shots = [
            (Frame(0, dice.integers(256, size=(each.lens.height, each.lens.width, 3), dtype=np.uint8)), each)
            for each in usual_rig()[: min(at + 1, CAMERAS)]
        ]
        found, expected = (each.process(shots, Instant(0.2 * at, 2.0 * at, 0, 0, 10, 0, 0)) for each in (built, plain))
        assert np.abs(found.drivable - expected.drivable).mean() < 0.02
        assert np.abs(found.ground_m - expected.ground_m).mean() < 0.05
