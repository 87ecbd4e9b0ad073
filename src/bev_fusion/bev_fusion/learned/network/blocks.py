"""Layers that several parts share."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_WAVELENGTHS_M = (12.5, 25.0, 50.0, 200.0)
POSITION_CHANNELS = 4 * len(_WAVELENGTHS_M)


class Conv(nn.Sequential):
    """With a batch norm."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1, groups: int = 1, relu: bool = True
    ) -> None:
        convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
        super().__init__(convolution, nn.BatchNorm2d(outputs), *([nn.ReLU(inplace=True)] if relu else []))

    def faint(self) -> "Conv":
        """As the last of a residual branch, so that a deep network starts as a shallow one."""
        nn.init.constant_(self[1].get_parameter("weight"), 0.1)
        return self


class Exact(nn.Linear):
    """An output layer, in float32 whatever the rest runs in: bfloat16 would round a range to half a metre."""

    def __init__(self, inputs: int, outputs: int, bias: Sequence[float] = ()) -> None:
        super().__init__(inputs, outputs)
        self.weight.data *= 0.1
        self.bias.data = torch.tensor([*bias, *[0.0] * (outputs - len(bias))])

    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast("cuda", enabled=False), torch.autocast("cpu", enabled=False):
            return F.linear(input.float(), self.weight, self.bias)

    def map(self, features: Tensor) -> Tensor:
        """At every place of (B, C, H, W)."""
        return self.forward(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class Residual(nn.Module):
    """The last of the `layers` has no ReLU of its own."""

    def __init__(self, *layers: Conv, shortcut: Conv | None = None) -> None:
        super().__init__()
        self.branch, self.shortcut = nn.Sequential(*layers[:-1], layers[-1].faint()), shortcut or nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.shortcut(x) + self.branch(x), inplace=True)


class Hourglass(nn.Module):
    """A U-Net that keeps its input's shape. Each further width is a level of half the size."""

    def __init__(self, widths: Sequence[int], depths: Sequence[int]) -> None:
        super().__init__()
        entries = [nn.Identity(), *(Conv(finer, coarser, stride=2) for finer, coarser in pairwise(widths))]
        self.down = nn.ModuleList(
            nn.Sequential(entry, *(Residual(Conv(width, width), Conv(width, width, relu=False)) for _ in range(depth)))
            for entry, width, depth in zip(entries, widths, depths, strict=True)
        )
        self.narrow = nn.ModuleList(Conv(coarser, finer, 1) for finer, coarser in pairwise(widths))
        self.up = nn.ModuleList(Conv(finer, finer) for finer in widths[:-1])

    def forward(self, x: Tensor) -> Tensor:
        levels = [x := down(x) for down in self.down]
        for skip, narrow, up in reversed(list(zip(levels[:-1], self.narrow, self.up, strict=True))):
            x = up(skip + enlarged(narrow(x), skip))
        return x


class SetAttention(nn.Module):
    """A transformer layer over (B, M, C) items, of which only those that are `present` are attended to."""

    def __init__(self, channels: int, heads: int = 4) -> None:
        super().__init__()
        self._heads, self._scale = heads, (channels // heads) ** -0.5
        self.split = nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, 3 * channels))
        self.join = nn.Linear(channels, channels)
        self.feed = nn.Sequential(nn.LayerNorm(channels), *perceptron(channels, 2 * channels, channels)[:-1].children())

    def forward(self, items: Tensor, present: Tensor) -> Tensor:
        split = self.split(items).reshape(items.shape[0], items.shape[1], 3, self._heads, -1)
        query, key, value = split.permute(2, 0, 3, 1, 4).unbind(0)
        scores = query @ key.transpose(2, 3) * self._scale + (present.float()[:, None, None] - 1) * 1e4
        items = items + self.join((scores.softmax(-1).to(value.dtype) @ value).transpose(1, 2).flatten(2))
        return items + self.feed(items)  # type: ignore[no-any-return]


def perceptron(*widths: int) -> nn.Sequential:
    """Each layer is followed by a ReLU."""
    return nn.Sequential(*(layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())))


def enlarged(x: Tensor, like: Tensor) -> Tensor:
    """Autocast would do it in float32, and make all that follows float32 too."""
    with torch.autocast("cuda", enabled=False), torch.autocast("cpu", enabled=False):
        return F.interpolate(x, like.shape[-2:])


def channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)


def sample(features: Tensor, places: Tensor, reach_m: float) -> Tensor:
    """(B, C, X, Y) features at (B, P, Q, 2) places in metres, as float32 (B, C, P, Q). They are 0 off the grid."""
    grid = torch.stack([places[..., 1], places[..., 0]], -1) / reach_m
    return F.grid_sample(features.float(), grid, align_corners=False)


def encode_position(places: Tensor) -> Tensor:
    """(..., 2) metres as (..., POSITION_CHANNELS)."""
    phases = torch.cat([places * (math.tau / wavelength) for wavelength in _WAVELENGTHS_M], -1)
    return torch.cat([phases.sin(), phases.cos()], -1)


def peaks(scores: Tensor, window: tuple[int, int] = (3, 3)) -> Tensor:
    """(B, 1, X, Y) scores, with 0 wherever a neighbour's is higher."""
    return scores * (scores >= F.max_pool2d(scores, window, 1, (window[0] // 2, window[1] // 2)))


def best(scores: Tensor, places: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The (B, count, 2) of (B, 2, X, Y) places that have the highest (B, 1, X, Y) scores, and those scores."""
    top, cells = scores.flatten(1).topk(count)
    return places.flatten(2).gather(2, cells[:, None].expand(-1, 2, -1)).transpose(1, 2), top


def pattern(along: Sequence[float], across: Sequence[float]) -> Tensor:
    """(N, 2) offsets in metres."""
    return torch.cartesian_prod(torch.tensor(along), torch.tensor(across)).float()
