"""The network in half precision, on cuDNN and our own kernels."""

from pathlib import Path

import torch
from torch import Tensor

from lane_perception.model_file import load_model
from lane_perception.runtime.cuda_module import Stream
from lane_perception.runtime.fused_backbone import fused_backbone
from lane_perception.runtime.fused_fpn import FusedFpn
from lane_perception.runtime.fused_head import FusedHead
from lane_perception.runtime.half_precision import fold_batch_norms, to_half_precision


class FusedNetwork:
    name = "float16, fused"
    planar = False

    def __init__(self, model: Path, stream: Stream) -> None:
        network, _ = load_model(model)
        fold_batch_norms(network)
        self._backbone = fused_backbone(network.backbone, stream)
        self._fpn, self._head = FusedFpn(network.neck, stream), FusedHead(network.heads, stream)

    def enqueue(self, images: Tensor, predictions: Tensor, stream: Stream) -> None:
        self._head(self._fpn(self._backbone(images)), predictions)


class PlainNetwork:
    """For GPUs older than Ampere."""

    name = "float16"
    planar = False

    def __init__(self, model: Path) -> None:
        self._network = to_half_precision(load_model(model)[0])

    def enqueue(self, images: Tensor, predictions: Tensor, stream: Stream) -> None:
        predictions.copy_(self._network(images[:, :3].contiguous(memory_format=torch.channels_last)))
