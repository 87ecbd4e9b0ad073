"""Divides a network: the wide convolutions and the sampling go to our kernels, and the rest becomes ONNX graphs."""

import operator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, fx, nn
from torch.nn.functional import interpolate, max_pool2d, relu

from lane_perception.layout import ANCHOR, INPUT_HEIGHT, INPUT_WIDTH, PRIORS, ROWS
from lane_perception.model_file import load_model
from lane_perception.network.fpn import CHANNELS
from lane_perception.network.head import Head
from lane_perception.network.roi_gather import SAMPLES, STAGES
from lane_perception.runtime.cpu_kernels.layers import Layer
from lane_perception.runtime.cpu_kernels.task import Kind
from lane_perception.runtime.cpu_plan import Plan
from lane_perception.runtime.half_precision import fold_batch_norms
from lane_perception.runtime.onnx_export import to_onnx

_WIDE = 32  # input channels. The stem, whose convolutions have fewer, is quicker in ONNX Runtime


@torch.no_grad()
def make_plan(model: Path) -> Plan:
    network, _ = load_model(model)
    fold_batch_norms(network)
    plan = Plan(programs=[[] for _ in range(STAGES)])
    levels = _add_trunk(plan, fx.symbolic_trace(nn.Sequential(network.backbone, network.neck)))
    _add_head(plan, network.heads, levels)
    return plan


def _add_trunk(plan: Plan, trunk: fx.GraphModule) -> list[str]:
    """Returns the names of the pyramid's levels."""
    images = torch.zeros(1, 3, INPUT_HEIGHT, INPUT_WIDTH)
    run = fx.Interpreter(trunk, garbage_collect_values=False)
    run.run(images)
    *nodes, output = trunk.graph.nodes
    plan.shapes |= {node.name: _pixels(run.env[node]).shape for node in nodes}
    called = {node: trunk.get_submodule(node.target) if node.op == "call_module" else node.target for node in nodes}
    cut = next(number for number, node in enumerate(nodes) if getattr(called[node], "in_channels", 0) >= _WIDE)
    stem = [node for node in nodes[:cut] if set(node.users) - set(nodes[:cut])]
    names = {node: node.name for node in stem}
    _add_graph(plan, "stem", _prefix(trunk, nodes[:cut], stem), {"images": images}, list(names.values()))

    for node in nodes[cut:]:
        sources = [names[source] for source in node.all_input_nodes]
        names[node] = _add_operation(plan, called[node], sources, node.name)
    levels = [names[node] for node in output.args[0]]
    plan.shared += [*(node.name for node in stem), *levels]
    return levels


def _add_operation(plan: Plan, operation: Any, sources: list[str], name: str) -> str:
    """Returns the map that holds the result. A sum or a ReLU joins the convolution that made its first operand."""
    layers = plan.programs[0]
    if isinstance(operation, nn.Identity):
        return sources[0]
    if operation in (relu, operator.add) or isinstance(operation, nn.ReLU):
        layer = layers.pop([layer.target for layer in layers].index(sources[0]))
        layers.append(replace(layer, other=sources[1]) if operation is operator.add else replace(layer, relu=True))
        return sources[0]
    if isinstance(operation, nn.Conv2d):
        kind = Kind.WINOGRAD if (operation.kernel_size, operation.stride) == ((3, 3), (1, 1)) else Kind.DIRECT
        _add_weights(plan, name, operation.weight.permute(0, 2, 3, 1), operation.bias)
        layers.append(Layer(kind, sources[0], name, weights=name))
    elif operation in (torch.cat, max_pool2d, interpolate):
        for number, source in enumerate(sources):
            layers.append(Layer(Kind.RESAMPLE, source, name, sum(plan.shapes[each][2] for each in sources[:number])))
    else:
        raise NotImplementedError(f"the CPU's kernels have no {operation}")
    return name


def _add_head(plan: Plan, head: Head, levels: list[str]) -> None:
    gather: Any = head.roi_gather
    plan.shapes |= {
        "points": (PRIORS, SAMPLES, 2),
        "pooled": (PRIORS, SAMPLES, CHANNELS),
        "along": (PRIORS, SAMPLES, STAGES * CHANNELS),
        "merged": (PRIORS, SAMPLES, CHANNELS),
        "roi": (PRIORS, 1, CHANNELS),
    }
    plan.shared += ["points", "roi"]
    anchors = head.priors[:, ANCHOR].contiguous()
    plan.tensors |= {"anchors": anchors.numpy(), "points": _points(head, head.priors_on_featmap).numpy()}
    fc = gather.fc.weight.view(CHANNELS, 1, CHANNELS, SAMPLES).transpose(2, 3)
    _add_weights(plan, "fc", fc.reshape(CHANNELS, 1, 1, -1), gather.fc.bias)
    for stage, level in enumerate(levels):
        along, merge = gather.convs[stage].conv, gather.catconv[stage].conv
        _add_weights(plan, f"along{stage}", along.weight.permute(0, 3, 2, 1), along.bias)
        _add_weights(plan, f"merge{stage}", merge.weight.permute(0, 3, 2, 1), merge.bias)
        plan.programs[stage] += [
            Layer(Kind.SAMPLE, level, "pooled", other="points"),
            Layer(Kind.ALONG, "pooled", "along", stage * along.out_channels, weights=f"along{stage}", relu=True),
            Layer(Kind.ALONG, "along", "merged", weights=f"merge{stage}", relu=True),
            # A 1×1 convolution, whose inputs run on through all the samples of a prior.
            Layer(Kind.DIRECT, "merged", "roi", weights="fc"),
        ]
        inputs = {name: torch.zeros(plan.shapes[name]) for name in (level, "roi")} | {"anchors": anchors}
        _add_graph(plan, f"stage{stage}", _Refinement(head, stage), inputs, ["predictions", "points"])


class _Refinement(nn.Module):
    """One stage of the head from the output of `RoiGather.fc` on, and the points that the next stage samples."""

    def __init__(self, head: Head, stage: int) -> None:
        super().__init__()
        self.head, self.step = head, 2**stage

    def forward(self, level: Tensor, roi: Tensor, anchors: Tensor) -> tuple[Tensor, Tensor]:
        head, gather = self.head, self.head.roi_gather
        roi = relu(gather.fc_norm(roi[:, 0]))
        coarse = level[None, :: self.step, :: self.step].permute(0, 3, 1, 2)
        keys, values = gather.f_key(coarse)[0].flatten(1), gather.f_value(coarse)[0].flatten(1)
        roi = roi + gather.W((gather.f_query(roi) @ keys * CHANNELS**-0.5).softmax(-1) @ values.T)
        shift, length, offsets = head.reg_layers(head.reg_modules(roi)).split([3, 1, ROWS], -1)
        line = head._line(anchors + shift)
        predictions = torch.cat([head.cls_layers(head.cls_modules(roi)), anchors + shift, length, line + offsets], -1)
        return predictions, _points(head, line.index_select(-1, head.sample_x_indexs))


def _points(head: Head, xs: Tensor) -> Tensor:
    return torch.stack([xs.flip(-1), head.prior_feat_ys.expand(PRIORS, -1)], -1)


def _pixels(image: Tensor) -> Tensor:
    return image.permute(0, 2, 3, 1).squeeze(0)


def _prefix(trunk: fx.GraphModule, nodes: list[fx.Node], outputs: list[fx.Node]) -> nn.Module:
    graph = fx.Graph()
    copies: dict[fx.Node, fx.Node] = {}
    for node in nodes:
        copies[node] = graph.node_copy(node, copies.__getitem__)
    graph.output([graph.call_function(_pixels, (copies[node],)) for node in outputs])
    return fx.GraphModule(trunk, graph)


def _add_weights(plan: Plan, name: str, weight: Tensor, bias: Any) -> None:
    plan.tensors |= {f"{name}.weight": weight.detach().contiguous().numpy(), f"{name}.bias": bias.detach().numpy()}


def _add_graph(plan: Plan, name: str, module: nn.Module, inputs: dict[str, Tensor], outputs: list[str]) -> None:
    plan.tensors[name] = np.frombuffer(to_onnx(module, inputs, outputs), np.uint8)
