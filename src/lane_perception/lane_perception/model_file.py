"""Lane models on disk: safetensors, with a `ModelCard` as metadata."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor

from lane_perception.model_card import METADATA_KEY, ModelCard, read_card
from lane_perception.network.clrnet import ClrNet
from lanestack_core.atomic_file import write_atomically
from lanestack_core.errors import InputError

_SCALE = ":scale"
_SMALLEST_QUANTISED = 30_000  # smaller tensors save little, and the output layers among them need their digits


def save_model(path: Path, network: ClrNet, card: ModelCard, *, eight_bit: bool = False) -> None:
    """With `eight_bit`, large weights are stored as int8 with a scale per output channel: a quarter of the size."""
    tensors = {}
    for name, weight in network.state_dict().items():
        weight = weight.cpu().contiguous()
        if eight_bit and weight.numel() >= _SMALLEST_QUANTISED:
            scale = weight.abs().amax(tuple(range(1, weight.ndim)), keepdim=True).clamp(min=1e-12) / 127
            tensors[name + _SCALE] = scale
            weight = (weight / scale).round().to(torch.int8)
        tensors[name] = weight
    write_atomically(path, save(tensors, {METADATA_KEY: card.model_dump_json()}))


def load_model(path: Path) -> tuple[ClrNet, ModelCard]:
    """The network in float32 on the CPU, ready for inference."""
    card = read_card(path)
    stored = load_file(path)
    weights = {name: _scaled(stored, name, path) for name in stored if not name.endswith(_SCALE)}
    network = ClrNet(card.backbone)
    load_weights(network, weights, path)
    if extra := weights.keys() - network.state_dict().keys():  # ResNet-34 has all the tensors of ResNet-18
        raise InputError(path, f"tensor {min(extra)} is no part of CLRNet on {card.backbone}")
    return network.eval(), card


def _scaled(stored: Mapping[str, Tensor], name: str, path: Path) -> Tensor:
    value, scale = stored[name], stored.get(name + _SCALE)
    if scale is None:
        return value
    if scale.shape != (*value.shape[:1], *[1] * (value.ndim - 1)):  # any other could be broadcast to a vast product
        raise InputError(path, f"tensor {name}{_SCALE} has shape {list(scale.shape)}, not one value for each channel")
    return value * scale


def load_weights(module: torch.nn.Module, weights: Mapping[str, Tensor], source: Path | str) -> None:
    """Fill `module`, refusing by name the first tensor that is missing, misshapen or not finite."""
    wanted = module.state_dict()
    for name, expected in wanted.items():
        if name not in weights:
            if name.endswith("num_batches_tracked"):
                continue
            raise InputError(source, f"tensor {name} is missing")
        if weights[name].shape != expected.shape:
            raise InputError(source, f"tensor {name} has shape {list(weights[name].shape)}, not {list(expected.shape)}")
        if not weights[name].isfinite().all():
            raise InputError(source, f"tensor {name} holds NaN or infinity")
    module.load_state_dict({name: weights.get(name, initial) for name, initial in wanted.items()})
