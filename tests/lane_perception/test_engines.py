"""Exported graphs, and the store of engines. ONNX Runtime stands in for TensorRT, which test_tensorrt.py runs."""

import shutil
import sys
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest

from lane_perception.model_card import STARTER_MODEL
from lane_perception.runtime import engine_store
from lane_perception.runtime.engine_check import check_engine, draw_road
from lane_perception.runtime.engine_errors import EngineRefusedError, NoEngineError
from lane_perception.runtime.engine_graph import calibrate, with_precision
from lane_perception.runtime.engine_store import EngineStore, Recipe, exported_recipe
from lane_perception.runtime.onnx_export import export_onnx
from lane_perception.runtime.tensorrt_network import TensorRtNetwork

# Each of these was looked up in the table of operators of TensorRT's ONNX parser.
TENSORRT_READS = {
    *("Add", "Cast", "Concat", "Constant", "ConstantOfShape", "Conv", "DequantizeLinear", "Div", "Equal", "Expand"),
    *("Gather", "GridSample", "Identity", "LayerNormalization", "MatMul", "MaxPool", "Mul", "QuantizeLinear"),
    *("Reciprocal", "Relu", "Reshape", "Resize", "Shape", "Slice", "Softmax", "Split", "Sub", "Tan", "Transpose"),
    *("Unsqueeze", "Where"),
}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path


@pytest.fixture(scope="module")
def graphs():
    graph = export_onnx(STARTER_MODEL)
    ranges = calibrate(graph, [draw_road(100, 48)])
    return {precision: with_precision(graph, precision, ranges) for precision in ("float16", "int8")}


def in_onnx_runtime(graph):
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.disable_quant_qdq", "1")  # its int8 sums saturate on a CPU without VNNI
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(graph, options)
    return lambda images: session.run(["predictions"], {"images": images})[0]


@pytest.mark.parametrize(("precision", "batch"), [("float16", 2), ("int8", 1)])
def test_the_graph_is_one_that_tensorrt_reads_and_agrees_with_pytorch(graphs, precision, batch):
    model = onnx.shape_inference.infer_shapes(onnx.load_from_string(graphs[precision]), True, strict_mode=True)
    types = {value.name: value.type.tensor_type.elem_type for value in [*model.graph.value_info, *model.graph.output]}
    weights = {tensor.name for tensor in model.graph.initializer}

    def types_of(operator, module=""):
        nodes = [node for node in model.graph.node if node.op_type == operator and node.name.startswith(module)]
        return {onnx.helper.tensor_dtype_to_np_dtype(types[node.output[0]]).name for node in nodes}

    assert [opset.version for opset in model.opset_import] == [17]
    assert {node.op_type for node in model.graph.node} <= TENSORRT_READS
    assert types_of("Tan") == types_of("GridSample") == types_of("MatMul", "/heads/reg_") == {"float32"}
    assert types["predictions"] == onnx.TensorProto.FLOAT
    assert types_of("Conv", "/heads/") == types_of("Conv", "/backbone/conv1") == {"float16"}
    assert types_of("QuantizeLinear") == ({"int8"} if precision == "int8" else set())
    assert all(node.input[2] in weights for node in model.graph.node if node.op_type == "Conv")
    check_engine(in_onnx_runtime(graphs[precision]), STARTER_MODEL, batch, precision)


def test_an_engine_that_samples_the_nearest_pixel_is_refused_even_as_int8(graphs):
    model = onnx.load_from_string(graphs["float16"])
    for attribute in (attribute for node in model.graph.node for attribute in node.attribute):
        if attribute.s == b"bilinear":
            attribute.s = b"nearest"

    with pytest.raises(EngineRefusedError, match=r"disagrees with PyTorch: lanes by [\d.]+ px"):
        check_engine(in_onnx_runtime(model.SerializeToString()), STARTER_MODEL, 1, "int8")


def test_an_engine_that_gives_nan_is_refused():
    with pytest.raises(EngineRefusedError, match="NaN"):
        check_engine(lambda images: np.full((1, 192, 78), np.nan), STARTER_MODEL, 1, "float16")


class Builder:
    """Its plans are text. `fault` is the step that fails."""

    def __init__(self, identity="Orin with 10.3", fault=""):
        self.identity, self.fault, self.built = identity, fault, []

    def build(self, graph, batch):
        self.built.append(batch)
        self.step("build")
        return f"{self.identity}, batch {batch}".encode()

    def load(self, plan, batch):
        if not self.built:
            self.step("load")
        return SimpleNamespace(plan=plan.decode(), infer=lambda: self.step("check"))

    def step(self, name):
        if name == self.fault:
            raise EngineRefusedError(f"{name} failed")


@pytest.fixture
def store(monkeypatch):
    monkeypatch.setattr(engine_store, "export_onnx", lambda model: b"")
    monkeypatch.setattr(engine_store, "with_precision", lambda *_: b"")
    monkeypatch.setattr(engine_store, "check_engine", lambda infer, *_: infer())
    return lambda builder, model=STARTER_MODEL, **recipe: EngineStore(model, Recipe(**recipe), builder)


def test_exported_engines_are_found_again_wherever_the_model_moves(store, cache):
    recipe = {"precision": "int8", "ranges": {"a": 0.1}}
    store(Builder(), **recipe).export({1, 8})
    moved, builder = cache / "moved", Builder()
    shutil.copy(STARTER_MODEL, moved)

    engine = store(builder, moved, **exported_recipe(moved).model_dump()).open(8)

    assert (engine.plan, builder.built) == ("Orin with 10.3, batch 8", [])


@pytest.mark.parametrize("change", ["version", "model", "ranges", "cut off", "empty", "changed", "unloadable"])
def test_a_stale_or_damaged_engine_is_built_again(store, cache, change):
    [path] = store(Builder()).export({1})
    content, other = path.read_bytes(), cache / "other"
    other.write_bytes(b"other weights")
    path.write_bytes({"cut off": content[:-3], "empty": b"", "changed": content[:-1] + b"2"}.get(change, content))
    builder = Builder("Orin with 10.7" if change == "version" else "Orin with 10.3", "load" * (change == "unloadable"))
    arguments = {"model": {"model": other}, "ranges": {"ranges": {"a": 1}}}.get(change, {})

    plans = [store(builder, **arguments).open(1).plan for _ in range(2)]

    assert (plans, builder.built) == ([f"{builder.identity}, batch 1"] * 2, [1])


@pytest.mark.parametrize("fault", ["build", "check"])
def test_a_refusal_stands_until_the_next_export(store, cache, fault):
    builder = Builder(fault=fault)
    for _ in range(2):
        with pytest.raises(EngineRefusedError, match=f"{fault} failed"):
            store(builder).open(1)
    assert (builder.built, list(cache.rglob("*.engine"))) == ([1], [])

    store(Builder()).export({1})

    assert store(builder).open(1).plan.endswith("batch 1")


def test_a_refused_export_leaves_the_earlier_one_in_use(store):
    store(Builder()).export({1})

    with pytest.raises(EngineRefusedError):
        store(Builder(fault="check"), precision="int8").export({1})

    assert exported_recipe(STARTER_MODEL).precision == "float16"


def test_without_tensorrt_only_a_model_that_wants_it_is_refused(store, cache, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    for name in ("lane_perception.runtime.tensorrt_engine", "lanestack_core.engines.tensorrt_calls"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    with pytest.raises(NoEngineError):
        TensorRtNetwork(STARTER_MODEL, 1, build=False)
    with pytest.raises(EngineRefusedError, match="TensorRT cannot be imported"):
        TensorRtNetwork(STARTER_MODEL, 1, build=True)

    store(Builder()).export({1})

    with pytest.raises(EngineRefusedError, match="TensorRT cannot be imported"):
        TensorRtNetwork(STARTER_MODEL, 1, build=False)
    next(cache.rglob("export.json")).write_text('{"format_version": 2}')
    with pytest.raises(EngineRefusedError, match=r"export\.json cannot be read"):
        TensorRtNetwork(STARTER_MODEL, 1, build=False)
