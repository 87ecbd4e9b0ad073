"""The network made ready to run: in ONNX Runtime on a CPU, and with folded batch norms in bfloat16 on a GPU."""

import hashlib
import io
import warnings
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from itertools import pairwise
from pathlib import Path

import torch
from platformdirs import user_cache_path
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from bev_fusion.learned.network.bev import BevNetwork
from bev_fusion.learned.network.blocks import Exact
from bev_fusion.learned.network.step import Inputs, Outputs, Step
from lanestack_core.atomic_file import write_atomically
from lanestack_core.errors import InputError

OPSET = 17  # from opset 20, where its modes were renamed, TensorRT has read bilinear GridSample as nearest

Engine = Callable[[Inputs], Outputs]


def export_onnx(network: BevNetwork, cameras: int) -> bytes:
    """The memory goes in as `queue` and `map`, and comes out as `pushed` and `next_map`."""
    graph, inputs = io.BytesIO(), tuple(Inputs.blank(network.size, cameras))
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracing exporter is deprecated, but its successor needs another package
        names = {"input_names": Inputs._fields, "output_names": Outputs._fields}
        torch.onnx.export(_folded(network), inputs, graph, opset_version=OPSET, dynamo=False, **names)  # type: ignore[arg-type]
    return graph.getvalue()


def onnx_engine(model: Path, network: BevNetwork, cameras: int) -> Engine:
    """The graph is cached by the model's content and the source. It is made again if it is damaged."""
    import onnxruntime

    sources = [path.read_bytes() for path in (model, *sorted(Path(__file__).parent.rglob("*.py")))]
    name = hashlib.sha256(b"".join([torch.__version__.encode(), *sources])).hexdigest()[:20]
    cached, stored = user_cache_path("lanestack") / f"bev-{name}" / f"{cameras}-cameras.graph", b""
    with suppress(OSError):
        stored = cached.read_bytes()
    if hashlib.sha256(graph := stored[32:]).digest() != stored[:32]:
        graph = export_onnx(network, cameras)
        with suppress(InputError):  # a read-only cache only costs time
            write_atomically(cached, hashlib.sha256(graph).digest() + graph)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 3
    options.add_session_config_entry("session.force_spinning_stop", "1")  # the other nodes need the cores
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def run(inputs: Inputs) -> Outputs:
        return Outputs(
            *map(torch.from_numpy, session.run(None, {name: each.numpy() for name, each in inputs._asdict().items()}))
        )

    return run


def plain_engine(network: BevNetwork, device: torch.device) -> Engine:
    step = Step(deepcopy(network)).to(device).eval()
    return lambda inputs: step(*inputs)


def _folded(network: BevNetwork) -> Step:
    step = Step(deepcopy(network)).eval()
    for module in list(step.modules()):
        for (name, layer), (next_name, following) in pairwise(list(module.named_children())):
            if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d):
                module.add_module(name, fuse_conv_bn_eval(layer, following))
                module.add_module(next_name, nn.Identity())
    return step


def half_engine(network: BevNetwork, device: torch.device) -> Engine:
    step = _folded(network)
    for module in step.modules():
        if isinstance(module, nn.Conv2d | nn.Linear) and not isinstance(module, Exact):
            module.bfloat16()
    step.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def run(inputs: Inputs) -> Outputs:
        with torch.autocast(device.type, torch.bfloat16, cache_enabled=False):
            return step(*inputs)  # type: ignore[no-any-return]

    return run


def as_cuda_graph(work: Callable[[], Outputs]) -> Callable[[], Outputs]:
    """`work` must use the same tensors each time, and do no harm when it is repeated."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()  # type: ignore[no-untyped-call]
    stream.wait_stream(torch.cuda.current_stream())
    with torch.backends.cudnn.flags(enabled=True, benchmark=True):
        with torch.cuda.stream(stream):
            work()
            work()
        stream.synchronize()
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            outputs = work()

    def replay() -> Outputs:
        graph.replay()
        return outputs

    return replay
