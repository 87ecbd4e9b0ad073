"""The feature pyramid as four launches of `kernels/fpn.cu`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from lane_perception.network.fpn import CHANNELS, Fpn
from lane_perception.runtime.cuda_module import Kernels, Stream
from lane_perception.runtime.tensor_cores import as_struct, sliding_tiles, weight_tiles

_PATCHES = 2 + 8 + 32


class FusedFpn:
    def __init__(self, fpn: Fpn, stream: Stream) -> None:
        self._weights = fpn_weights(fpn).cuda()
        self._kernels = Kernels("fpn", stream, WEIGHTS_BYTES=len(self._weights))

    def __call__(self, features: Sequence[Tensor]) -> list[Tensor]:
        """(B, C, H, W) float16 maps with their channels last, finest first, to (B, H, W, CHANNELS), coarsest first."""
        merged: list[Tensor] = []
        for level, feature in enumerate(reversed(features)):
            batch, _, height, width = feature.shape
            merged.append(feature.new_empty((batch, height, width, CHANNELS)))
            tensors = feature, self._weights, merged[level - 1], merged[level]
            self._kernels.launch("lateral", (-(-batch * height * width // 16),), (128,), *tensors, batch, level)
        pyramid = list(map(torch.empty_like, merged))
        self._kernels.launch("smooth", (_PATCHES, batch), (256,), *merged, self._weights, *pyramid)
        return pyramid


def fpn_weights(fpn: Fpn) -> Tensor:
    """The kernels' `Weights`."""
    modules: Any = fpn
    lateral, smooth = ([block.conv for block in blocks[::-1]] for blocks in (modules.lateral_convs, modules.fpn_convs))
    widest = lateral[0].in_channels
    return as_struct(
        [
            *(weight_tiles(pad(conv.weight.flatten(1), (0, widest - conv.in_channels))) for conv in lateral),
            *(sliding_tiles(conv.weight.flatten(2)) for conv in smooth),
            *(conv.bias for conv in (*lateral, *smooth)),
        ]
    )
