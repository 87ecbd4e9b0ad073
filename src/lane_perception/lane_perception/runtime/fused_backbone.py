"""The backbone on cuDNN, with each bias, shortcut and ReLU inside its convolution."""

import operator
from typing import Any

import torch
from torch import Tensor, fx, nn
from torch.nn.functional import max_pool2d, pad, relu

from lane_perception.network.resnet import ResNet
from lane_perception.runtime.cuda_module import Stream
from lane_perception.runtime.fused_stem import FusedStem
from lanestack_core.engines.conv_relu import ConvRelu

INPUT_CHANNELS = 4  # tensor cores take no fewer


class _Halve(nn.Module):
    """2×2 max pooling. PyTorch's own also finds the indices, and takes several times as long."""

    def forward(self, x: Tensor) -> Tensor:
        rows = torch.maximum(x[:, :, ::2], x[:, :, 1::2])
        return torch.maximum(rows[..., ::2], rows[..., 1::2])


class _Tracer(fx.Tracer):
    def is_leaf_module(self, m: nn.Module, module_qualified_name: str) -> bool:
        return isinstance(m, nn.Conv2d)


def fused_backbone(backbone: nn.Module, stream: Stream) -> nn.Module:
    """For float16 images of INPUT_CHANNELS, channels last. It takes over `backbone`, whose batch norms are folded."""
    fused = fx.GraphModule(backbone, _Tracer().trace(backbone))
    images, first, *_ = fused.graph.nodes
    conv = _conv(fused, first)
    conv.weight.data = pad(conv.weight.data, (0, 0, 0, 0, 0, INPUT_CHANNELS - conv.in_channels))
    conv.in_channels = INPUT_CHANNELS
    if isinstance(backbone, ResNet):
        _replace(fused, first.next.next, FusedStem(conv, stream), images)
    for node in list(fused.graph.nodes):
        if node.target is relu and node.users:
            _fuse(fused, node)
        elif node.target is max_pool2d and node.args[1] == 2:
            _replace(fused, node, _Halve(), node.args[0])
    fused.graph.eliminate_dead_code()
    fused.recompile()
    return fused.requires_grad_(False).to("cuda", torch.half, memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]


def _fuse(fused: fx.GraphModule, activation: Any) -> None:
    source = activation.args[0]
    convolved, *shortcut = source.args if source.target is operator.add else [source]
    conv = _conv(fused, convolved)
    if projection := shortcut and _conv(fused, shortcut[0]):
        conv.bias.data += projection.bias
        projection.bias = None
    _replace(fused, activation, ConvRelu(conv), *convolved.args, *shortcut)


def _conv(fused: fx.GraphModule, node: Any) -> Any:
    module = fused.get_submodule(node.target) if node.op == "call_module" else None
    return module if isinstance(module, nn.Conv2d) else None


def _replace(fused: fx.GraphModule, node: fx.Node, module: nn.Module, *inputs: fx.Node) -> None:
    fused.add_submodule(f"fused_{node.name}", module)
    with fused.graph.inserting_after(node):
        node.replace_all_uses_with(fused.graph.call_module(f"fused_{node.name}", inputs))
    fused.graph.erase_node(node)
