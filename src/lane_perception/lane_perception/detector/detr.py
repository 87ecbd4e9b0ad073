"""DETR (Carion et al., 2020) for inference, as functions of a checkpoint in the model hub's layout.

It is here so that the default detector needs neither transformers nor torchvision, whose wheels would replace
JetPack's PyTorch.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import count, takewhile
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

_BACKBONE = "model.backbone.conv_encoder.model"
_NORM_EPSILON = 1e-5
_LONGEST_WAVE = 10_000.0
_PLAIN = {"model_type": "detr", "position_embedding_type": "sine", "activation_function": "relu", "dilation": False}


def is_plain_detr(config: Mapping[str, Any], names: list[str]) -> bool:
    """With a ResNet of bottleneck blocks, such as ResNet-50 or ResNet-101. `names` are the checkpoint's tensors."""
    is_as_published = all(config.get(key) == value for key, value in _PLAIN.items())
    return is_as_published and {f"{_BACKBONE}.layer1.0.conv3.weight", "bbox_predictor.layers.2.weight"} <= set(names)


class Detr:
    """The backbone, which is nine tenths of the work, runs in `features_type`, and the rest in float32."""

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Tensor], features_type: torch.dtype) -> None:
        self._heads = {part: int(config[f"{part}_attention_heads"]) for part in ("encoder", "decoder")}
        self._weights = {name: each.float() for name, each in weights.items() if not name.startswith(_BACKBONE)}
        self._features_type = features_type
        for name in weights:
            if name.startswith(_BACKBONE) and weights[name].ndim == 4:
                self._weights |= _with_its_norm(weights, name.removesuffix(".weight"), features_type)

    def __call__(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """(1, 3, H, W) normalised RGB to (Q, classes) probabilities and (Q, 4) centres and sizes from 0 to 1."""
        features = self._convolve(self._backbone(image).float(), "model.input_projection")[0]
        places = _sine_places(*features.shape).to(features)
        memory = features.flatten(1).T
        for layer in self._numbered("model.encoder.layers", "fc1"):
            memory = self._attend(f"{layer}.self_attn", "encoder", memory, places, memory, places)
            memory = self._feed_forward(layer, memory)
        queries = self._weights["model.query_position_embeddings.weight"]
        found = torch.zeros_like(queries)
        for layer in self._numbered("model.decoder.layers", "fc1"):
            found = self._attend(f"{layer}.self_attn", "decoder", found, queries, found, queries)
            found = self._attend(f"{layer}.encoder_attn", "decoder", found, queries, memory, places)
            found = self._feed_forward(layer, found)
        found = self._norm(found, "model.decoder.layernorm")
        hidden = self._linear(self._linear(found, "bbox_predictor.layers.0").relu(), "bbox_predictor.layers.1").relu()
        probabilities = self._linear(found, "class_labels_classifier").softmax(-1)[:, :-1]  # the last is "nothing"
        return probabilities, self._linear(hidden, "bbox_predictor.layers.2").sigmoid()

    def _backbone(self, image: Tensor) -> Tensor:
        x = image.to(self._features_type).contiguous(memory_format=torch.channels_last)
        x = F.max_pool2d(self._convolve(x, f"{_BACKBONE}.conv1", 2).relu_(), 3, 2, 1)
        for stage in range(1, 5):
            for index, block in enumerate(self._numbered(f"{_BACKBONE}.layer{stage}", "conv1")):
                stride = 2 if index == 0 and stage > 1 else 1
                shortcut = x if index else self._convolve(x, f"{block}.downsample.0", stride)
                x = self._convolve(self._convolve(x, f"{block}.conv1").relu_(), f"{block}.conv2", stride).relu_()
                x = self._convolve(x, f"{block}.conv3").add_(shortcut).relu_()
        return x

    def _attend(self, name: str, part: str, x: Tensor, x_places: Tensor, source: Tensor, places: Tensor) -> Tensor:
        query, key, value = (
            self._linear(each, f"{name}.{kind}_proj").view(len(each), self._heads[part], -1).transpose(0, 1)[None]
            for kind, each in zip("qkv", (x + x_places, source + places, source), strict=True)
        )
        gathered = F.scaled_dot_product_attention(query, key, value)[0].transpose(0, 1).flatten(1)
        return self._norm(x + self._linear(gathered, f"{name}.out_proj"), f"{name}_layer_norm")

    def _feed_forward(self, layer: str, x: Tensor) -> Tensor:
        change = self._linear(self._linear(x, f"{layer}.fc1").relu_(), f"{layer}.fc2")
        return self._norm(x + change, f"{layer}.final_layer_norm")

    def _numbered(self, prefix: str, member: str) -> Iterator[str]:
        names = (f"{prefix}.{index}" for index in count())
        return takewhile(lambda name: f"{name}.{member}.weight" in self._weights, names)

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _convolve(self, x: Tensor, name: str, stride: int = 1) -> Tensor:
        weight, bias = self._pair(name)
        return F.conv2d(x, weight, bias, stride, weight.shape[-1] // 2)

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return F.linear(x, *self._pair(name))

    def _norm(self, x: Tensor, name: str) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], *self._pair(name), _NORM_EPSILON)


def _with_its_norm(weights: Mapping[str, Tensor], convolution: str, dtype: torch.dtype) -> dict[str, Tensor]:
    """One convolution that does the work of the batch norm after it too."""
    block, _, own = convolution.rpartition(".")
    norm = f"{block}.{'1' if own == '0' else own.replace('conv', 'bn')}"
    gain, bias, mean, variance = (
        weights[f"{norm}.{name}"].float() for name in ("weight", "bias", "running_mean", "running_var")
    )
    scale = gain / (variance + _NORM_EPSILON).sqrt()
    weight = weights[f"{convolution}.weight"] * scale[:, None, None, None]
    return {
        f"{convolution}.weight": weight.to(dtype).contiguous(memory_format=torch.channels_last),
        f"{convolution}.bias": (bias - mean * scale).to(dtype),
    }


def _sine_places(channels: int, rows: int, columns: int) -> Tensor:
    """(rows × columns, channels): sines and cosines of the row in turn, then those of the column."""
    waves = _LONGEST_WAVE ** (torch.arange(channels // 4) / (channels // 4))

    def along(size: int) -> Tensor:
        angles = (torch.arange(1, size + 1) / size * math.tau)[:, None] / waves
        return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)

    return torch.cat([along(rows).repeat_interleave(columns, 0), along(columns).repeat(rows, 1)], 1)
