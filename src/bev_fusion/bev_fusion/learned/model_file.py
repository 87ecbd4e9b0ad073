"""BEV models on disk: safetensors, with a `BevCard` as metadata."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn import functional as F

from bev_fusion.learned.model_card import METADATA_KEY, BevCard, read_card
from bev_fusion.learned.network.backbones import IMAGE_CHANNELS
from bev_fusion.learned.network.bev import BevNetwork
from lanestack_core.atomic_file import write_atomically
from lanestack_core.errors import InputError

_SCALE = ":scale"
_SMALLEST_QUANTISED = 8_000  # the output layers are smaller, and need their digits


def save_model(path: Path, network: BevNetwork, card: BevCard) -> None:
    """Large weights are stored as int8, with a scale for each output channel."""
    tensors = {}
    for name, weight in network.state_dict().items():
        weight = weight.cpu().contiguous()
        if weight.numel() >= _SMALLEST_QUANTISED:
            scale = weight.abs().amax(tuple(range(1, weight.ndim)), keepdim=True).clamp(min=1e-12) / 127
            tensors[name + _SCALE], weight = scale, (weight / scale).round().to(torch.int8)
        if not name.endswith("num_batches_tracked"):
            tensors[name] = weight
    write_atomically(path, save(tensors, {METADATA_KEY: card.model_dump_json()}))


def load_model(path: Path) -> tuple[BevNetwork, BevCard]:
    """The network in float32 on the CPU, ready for inference."""
    card = read_card(path)
    network = BevNetwork(card.size)
    _fill(network, _tensors(path), path)
    return network.eval(), card


def start_from_imagenet(network: BevNetwork, path: Path) -> None:
    """From ResNet-18's weights in timm's layout. The fourth stage and the classifier may be left out of the file."""
    backbone = network.images.backbone
    fresh = {name: tensor for name, tensor in backbone.state_dict().items() if name.startswith("last.")}
    stored = _tensors(path)
    if (stem := stored.get("conv1.weight")) is not None and stem.ndim == 4:  # ImageNet's models take RGB alone
        stored["conv1.weight"] = F.pad(stem.flip(1), (0, 0, 0, 0, 0, IMAGE_CHANNELS - 3))
    _fill(backbone, stored | fresh, path)
    for weight in backbone.parameters():
        if weight.ndim == 4:  # a batch norm follows, so the scale only sets how fast it changes
            weight.data *= 0.1 / weight.data.std()


def _tensors(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (SafetensorError, OSError) as error:
        raise InputError(path, "not a readable safetensors file") from error


def _fill(module: nn.Module, stored: Mapping[str, Tensor], path: Path) -> None:
    for name, wanted in module.state_dict().items():
        if name.endswith("num_batches_tracked"):
            continue
        if name not in stored:
            raise InputError(path, f"tensor {name} is missing")
        value, scale = stored[name], stored.get(name + _SCALE)
        if value.shape != wanted.shape:
            raise InputError(path, f"tensor {name} has shape {list(value.shape)}, not {list(wanted.shape)}")
        if scale is not None and scale.shape != (len(value), *[1] * (value.ndim - 1)):
            raise InputError(path, f"tensor {name}{_SCALE} does not have one value for each channel")
        if not wanted.copy_(value if scale is None else value * scale).isfinite().all():
            raise InputError(path, f"tensor {name} holds NaN or infinity")
