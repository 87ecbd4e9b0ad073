"""From each view's linear light to its features: an input stage in place of an ISP, a backbone and a BiFPN."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bev_fusion.learned.layout import Size
from bev_fusion.learned.network.backbones import BACKBONES, IMAGE_CHANNELS
from bev_fusion.learned.network.blocks import Conv, Exact, channels_last, enlarged
from bev_fusion.learned.views import HORIZON

_DARKEST = 1e-3  # of the sensor's range; a darker view is not brightened further
_FLATTEST = 0.015  # the tangent below the horizon from which flat ground gives a first guess of the range


class ImageFeatures(NamedTuple):
    """For the views of all rigs, end to end. `cues` and `wide` are at stride 8, and `finest` at stride 4."""

    wide: Tensor
    finest: Tensor  # the backbone's own
    cues: Tensor  # the log of the level range, the log of its relative error, and the share that the camera covers


def metered(light: Tensor) -> Tensor:
    """(N, 3, 1, 1): the mean root of each colour, over what the camera covers of the lower half."""
    lower = light[:, :, light.shape[2] // 2 :: 4, ::4]
    covered = (lower >= 0).float().mean((2, 3), keepdim=True).clamp(min=1e-3)
    return (lower.clamp(min=0).sqrt().mean((2, 3), keepdim=True) / covered).clamp(min=_DARKEST**0.5)


def coverage(light: Tensor) -> Tensor:
    """(N, 1, H / 8, W / 8): the share that the camera covers."""
    return F.avg_pool2d((light[:, :1] >= 0).float(), 8)


class InputStage(nn.Module):
    """Meters each colour on the lower half. A learned mix of curves then stands for a tone curve and a colour matrix.

    It gives eight channels, since tensor cores are slow on three. The first three start as a picture.
    """

    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Conv2d(IMAGE_CHANNELS, IMAGE_CHANNELS, 1, bias=False)
        self.mix.weight.data = torch.eye(IMAGE_CHANNELS)[..., None, None].clone()

    def forward(self, light: Tensor) -> tuple[Tensor, Tensor]:
        """The image, and at stride 8 its reddest, greenest and yellowest: lamps are too small to learn from soon."""
        roots = light.clamp(min=0).sqrt() / metered(light)
        blue, green, red = roots.chunk(3, 1)
        colours = torch.cat([red - green, green - red, torch.minimum(red, green) - blue], 1)
        curves = [
            2 * (roots.clamp(max=2.5) - 1),
            (roots + 0.1).log(),
            colours[:, :1].tanh(),
            (light[:, :1] < 0).float(),
        ]
        return self.mix(channels_last(torch.cat(curves, 1))), F.max_pool2d(colours, 8).tanh()


class _Fusion(nn.Module):
    def __init__(self, channels: int, inputs: int) -> None:
        super().__init__()
        self.shares, self.mix = nn.Parameter(torch.ones(inputs)), Conv(channels, channels)

    def forward(self, first: Tensor, *others: Tensor) -> Tensor:
        positive = F.relu(self.shares)
        own, *shares = (positive / (positive.sum() + 1e-4)).to(first.dtype).unbind(0)
        total = own * first
        for share, other in zip(shares, others, strict=True):
            total = total + share * other
        return self.mix(total)  # type: ignore[no-any-return]


class BiFpn(nn.Module):
    """Tan et al., 2020, over three levels: down, up, and down again to the finest, which is all that is sampled."""

    def __init__(self, widths: Sequence[int], channels: int) -> None:
        super().__init__()
        self.lateral = nn.ModuleList(Conv(width, channels, 1) for width in widths)
        self.nodes = nn.ModuleList(_Fusion(channels, inputs) for inputs in (2, 2, 3, 2, 2, 2))

    def forward(self, levels: Sequence[Tensor], extra: Tensor) -> Tensor:
        """`extra` is added to the finest level."""
        fine, middle, coarse = (lateral(level) for lateral, level in zip(self.lateral, levels, strict=True))
        between = self.nodes[0](middle, enlarged(coarse, middle))
        fine = self.nodes[1](fine + extra, enlarged(between, fine))
        middle = self.nodes[2](middle, between, F.max_pool2d(fine, 2))
        coarse = self.nodes[3](coarse, F.max_pool2d(middle, 2))
        middle = self.nodes[4](middle, enlarged(coarse, middle))
        return self.nodes[5](fine, enlarged(middle, fine))  # type: ignore[no-any-return]


class ImageEncoder(nn.Module):
    rows: Tensor

    def __init__(self, size: Size) -> None:
        super().__init__()
        unit = size.unit
        self.input_stage, self.backbone = InputStage(), BACKBONES[size.backbone](unit)
        self.geometry, self.pyramid = Conv(8, 3 * unit, 1), BiFpn(self.backbone.widths[1:], 3 * unit)
        self.detail, self.narrow, self.sharpen = (
            Conv(self.backbone.widths[0], unit, 1),
            Conv(3 * unit, unit, 1),
            Conv(unit, unit),
        )
        self.ranges = Exact(3 * unit, 3, bias=(3.0, -1.0, 0.5))
        rows = (torch.arange(4.0, size.view_height, 8) - HORIZON * size.view_height) / size.view_width
        self.register_buffer("rows", rows[:, None].repeat(1, size.view_width // 8), persistent=False)

    def forward(self, light: Tensor, views: Tensor) -> ImageFeatures:
        """(N, 3, H, W) light, and (N, 5) views."""
        light, height, span = light.float(), views[:, 2, None, None, None], views[:, 4, None, None, None]
        covered, down = coverage(light), self.rows * span
        on_the_flat = (height.clamp(min=0.1) / down.clamp(min=_FLATTEST)).log() - 3
        geometry = torch.broadcast_tensors(covered, 3 * down, on_the_flat, height, span.log())  # type: ignore[no-untyped-call]
        image, vivid = self.input_stage(light)
        finest, *levels = self.backbone(image)
        wide = self.pyramid(levels, self.geometry(channels_last(torch.cat([*geometry, vivid], 1))))
        log_range, log_error, flatness = self.ranges.map(wide).chunk(3, 1)
        cues = torch.cat([log_range + flatness * on_the_flat, log_error.clamp(-5, 1), covered], 1)
        return ImageFeatures(wide, finest, cues)

    def sharp(self, images: ImageFeatures) -> Tensor:
        """Features at stride 4, for which the lanes need not wait."""
        context = enlarged(self.narrow(images.wide), images.finest)
        return self.sharpen(self.detail(images.finest) + context)  # type: ignore[no-any-return]
