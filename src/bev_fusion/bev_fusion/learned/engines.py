"""The network made ready to run: in ONNX Runtime on a CPU, and with folded batch norms in float16 on a GPU."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import partial
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from bev_fusion.learned.cuda_graph import side_by_side
from bev_fusion.learned.network.bev import BevNetwork
from bev_fusion.learned.network.blocks import Conv, Exact, Residual, channels_last
from bev_fusion.learned.network.step import FOR_THE_HOST, Inputs, Outputs, Ready, Step
from lanestack_core.engines.cache import cache_folder, digest_of_sources, read_checked, write_checked
from lanestack_core.engines.conv_relu import ConvRelu
from lanestack_core.engines.onnx_export import to_onnx
from lanestack_core.errors import InputError

_SOURCES = "network/*.py", "engine*.py", "layout.py", "ledger.py", "views.py", "model_file.py", "lane_graph/language.py"

Engine = Callable[[Inputs, Ready], Outputs]


def model_folder(model: Path) -> Path:
    return cache_folder("bev", model)


def source_digest() -> str:
    """Changes with PyTorch, and with all that a graph or an engine is made from."""
    return digest_of_sources(Path(__file__).parent, *_SOURCES)


def export_onnx(network: BevNetwork, cameras: int) -> bytes:
    """The memory goes in as `queue` and `map`, and comes out as `pushed` and `next_map`."""
    with torch.no_grad():
        return to_onnx(_folded(network), Inputs.blank(network.size, cameras)._asdict(), Outputs._fields)


def onnx_engine(model: Path, network: BevNetwork, cameras: int) -> Engine:
    """The graph is cached by the model's content and the source. It is made again if it is damaged."""
    import onnxruntime

    cached = model_folder(model) / f"cpu-{source_digest()}-batch{cameras}.graph"
    if (graph := read_checked(cached)) is None:
        graph = export_onnx(network, cameras)
        with suppress(InputError):  # a read-only cache only costs time
            write_checked(cached, graph)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 3
    options.add_session_config_entry("session.force_spinning_stop", "1")  # the other nodes need the cores
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def run(inputs: Inputs, ready: Ready) -> Outputs:
        arrays = session.run(None, {name: each.numpy() for name, each in inputs._asdict().items()})
        outputs = Outputs(*map(torch.from_numpy, arrays))
        for name in FOR_THE_HOST:
            ready(name, getattr(outputs, name))
        return outputs

    return run


def plain_engine(network: BevNetwork, device: torch.device) -> Engine:
    return Step(deepcopy(network)).to(device).eval().run


def _folded(network: BevNetwork) -> Step:
    step = Step(deepcopy(network)).eval()
    for module in list(step.modules()):
        for (name, layer), (next_name, following) in pairwise(list(module.named_children())):
            if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d):
                module.add_module(name, fuse_conv_bn_eval(layer, following))
                module.add_module(next_name, nn.Identity())
    return step


class _AsHalf(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return channels_last(x.half())


class _FusedResidual(nn.Module):
    def __init__(self, block: Residual) -> None:
        super().__init__()
        *first, last = block.branch
        self.half_input, self.first, self.shortcut = _AsHalf(), nn.Sequential(*first), block.shortcut
        self.last = ConvRelu(last.get_submodule("0"))  # type: ignore[arg-type]

    def forward(self, x: Tensor) -> Tensor:
        x = self.half_input(x)
        return self.last(self.first(x), self.shortcut(x))  # type: ignore[no-any-return]


def half_engine(network: BevNetwork, device: torch.device) -> Engine:
    step = _folded(network)
    for module in list(step.modules()):
        if isinstance(module, nn.Conv2d | nn.Linear) and not isinstance(module, Exact):
            module.half()
    if device.type == "cuda":
        _fuse(step)
    step.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if device.type == "cuda":
        step.network.together = partial(side_by_side, streams=[torch.cuda.Stream() for _ in range(2)])  # type: ignore[no-untyped-call]

    def run(inputs: Inputs, ready: Ready) -> Outputs:
        with torch.autocast(device.type, torch.float16, cache_enabled=False):
            return step.run(inputs, ready)

    return run


def _fuse(module: nn.Module) -> None:
    for name, child in module.named_children():
        _fuse(child)
        if isinstance(child, Residual):
            module.add_module(name, _FusedResidual(child))
        elif isinstance(child, Conv):
            conv, *_, last = child
            if isinstance(conv, nn.Conv2d) and isinstance(last, nn.ReLU) and _suits_cudnn(conv):
                module.add_module(name, nn.Sequential(_AsHalf(), ConvRelu(conv)))


def _suits_cudnn(conv: nn.Conv2d) -> bool:
    return conv.groups == 1 and conv.in_channels % 8 == 0
