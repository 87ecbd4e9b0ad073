"""Weights in the order that `kernels/tensor_cores.cuh` reads them."""

from collections.abc import Iterable

import torch
from torch import Tensor


def has_tensor_cores() -> bool:
    """Those of Ampere and later GPUs, which include every Orin."""
    return torch.cuda.get_device_capability() >= (8, 0)


def weight_tiles(matrix: Tensor) -> Tensor:
    """(16 G outputs, 16 S inputs) to (G, S, 256) float16, as the B operands of two `mma.m16n8k16` take a tile."""
    groups, steps = (size // 16 for size in matrix.shape)
    # Output 8 h + n and input 8 k + 2 q + e of a tile belong to thread 4 n + q, as its value 4 h + 2 k + e.
    split = matrix.reshape(groups, 2, 8, steps, 2, 4, 2)
    return split.permute(0, 3, 2, 5, 1, 4, 6).reshape(groups, steps, 256).half()


def sliding_tiles(weight: Tensor) -> Tensor:
    """The tiles of (outputs, channels, taps) weights: for every 16 channels, each tap in turn."""
    return weight_tiles(torch.unflatten(weight, 1, (-1, 16)).transpose(2, 3).flatten(1))


def as_struct(members: Iterable[Tensor]) -> Tensor:
    """The bytes of a C struct with these members, which need no padding but the end's."""
    packed = torch.cat([member.detach().flatten().contiguous().view(torch.uint8) for member in members])
    return torch.nn.functional.pad(packed, (0, -len(packed) % 16))
