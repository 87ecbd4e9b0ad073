"""Signs and signals, read at the few key points that face the car.

A lamp is a few pixels, which the BEV features blur, and it may change at any frame, which a memory learns to ignore. So
the reader looks at the light itself, of this frame alone, on a board that stands across the lane beyond its stop line.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bev_fusion.learned.lane_graph.language import CONTROLS, LAMPS_BEYOND_M, LAMPS_SHOW, SIGNALS
from bev_fusion.learned.layout import Size
from bev_fusion.learned.network.blocks import Conv, Exact, channels_last, perceptron, sample
from bev_fusion.learned.network.images import metered
from bev_fusion.learned.views import HORIZON

_BOARDS = 4
_LEFT_M, _TOP_M, _PIXEL_M, _COLUMNS, _ROWS = 2.6, 6.6, 0.08, 144, 96
_NEVER = 1e3


class Readings(NamedTuple):
    """Each (B, K, ...). `controls` and `signals` are logits."""

    slots: Tensor  # among the points
    is_read: Tensor
    controls: Tensor
    signals: Tensor


class SignReader(nn.Module):
    lefts: Tensor
    ups: Tensor

    def __init__(self, size: Size) -> None:
        super().__init__()
        self._reach_m, self._aspect, unit = size.reach_m, size.view_width / size.view_height, size.unit
        self.register_buffer("lefts", _LEFT_M - _PIXEL_M * torch.arange(_COLUMNS), persistent=False)
        self.register_buffer("ups", _TOP_M - _PIXEL_M * torch.arange(_ROWS)[:, None], persistent=False)
        self.features = nn.Sequential(
            Conv(8, unit // 2, stride=2),
            Conv(unit // 2, unit, stride=2),
            Conv(unit, unit),
            Conv(unit, 2 * unit, stride=2),
        )
        self.where = nn.Parameter(torch.zeros(2 * unit, _ROWS // 8, _COLUMNS // 8))
        self.nearness, self.mix = nn.Linear(1, 2 * unit), Conv(2 * unit, 2 * unit)
        self.answer = nn.Sequential(perceptron(2 * unit, 2 * unit), Exact(2 * unit, len(CONTROLS) + len(SIGNALS)))

    def forward(
        self, light: Tensor, views: Tensor, ground: Tensor, places: Tensor, headings: Tensor, is_key: Tensor
    ) -> Readings:
        """Of (B, M) points, those nearest to straight ahead. `ground` is a (B, 1, X, Y) map of heights."""
        headings = headings / headings.square().sum(2, keepdim=True).clamp(min=1e-4).sqrt()
        lamps = places + LAMPS_BEYOND_M * headings
        faces_us = (lamps * headings).sum(2) > LAMPS_SHOW * lamps.square().sum(2).sqrt()
        is_ahead = is_key & faces_us & (places[..., 0] > 0) & (headings[..., 0] > 0.5)
        remoteness = places[..., 0] + 3 * places[..., 1].abs() + _NEVER * (1 - is_ahead.float())
        remoteness, slots = remoteness.topk(_BOARDS, largest=False)
        places, headings = (each.gather(1, slots[..., None].expand(-1, -1, 2)) for each in (places, headings))
        feet = torch.cat([places, sample(ground, places[:, :, None], self._reach_m)[:, 0]], 2)
        logits = self.read(self.boards(light, views, feet, headings), feet)
        return Readings(slots, remoteness < _NEVER / 2, *torch.split(logits, [len(CONTROLS), len(SIGNALS)], 2))

    def boards(self, light: Tensor, views: Tensor, feet: Tensor, headings: Tensor) -> Tensor:
        """(B, K, 3, rows, columns) of metered roots, each pixel from the sharpest view that has it, or below 0."""
        (batch, count), (cos, sin) = views.shape[:2], headings[:, None, :, None, None].unbind(5)
        x, y, z = (feet[:, None] - views[:, :, None, :3])[:, :, :, None, None].unbind(5)
        yaw, span = views[:, :, None, None, None, 3], views[:, :, None, None, None, 4]
        east, north = x + LAMPS_BEYOND_M * cos - self.lefts * sin, y + LAMPS_BEYOND_M * sin + self.lefts * cos
        across = (
            torch.atan2(east * yaw.sin() - north * yaw.cos(), east * yaw.cos() + north * yaw.sin() + 1e-6) * 2 / span
        )
        down = (
            2 * HORIZON - 1 - (z + self.ups) * (2 * self._aspect / span / (east * east + north * north + 1e-2).sqrt())
        )
        grid = torch.stack([across.expand_as(down), down], 5).reshape(batch * count, -1, _COLUMNS, 2)
        light = light.flatten(0, 1).float()
        found = F.grid_sample(light, grid, align_corners=False, padding_mode="border")
        shows = (found[:, :1] >= 0) & (grid.abs().amax(3) < 1)[:, None]
        roots = (found.clamp(min=0).sqrt() / metered(light)).masked_fill(~shows, -1)
        merits = shows.reshape(batch, count, 1, -1, _COLUMNS) / span
        chosen = merits.argmax(1, keepdim=True).expand(-1, -1, 3, -1, -1)
        boards = roots.reshape(batch, count, 3, -1, _COLUMNS).gather(1, chosen)
        return boards.reshape(batch, 3, -1, _ROWS, _COLUMNS).transpose(1, 2)

    def read(self, boards: Tensor, feet: Tensor) -> Tensor:
        """The (B, K, ...) logits of the controls and then of the signals."""
        roots = boards.flatten(0, 1)
        tones = (roots.clamp(min=0) + 0.1).log()
        blue, green, red = tones.chunk(3, 1)
        colours = [4 * (red - green), 4 * (green - blue), (roots[:, :1] < 0).float()]
        features = self.features(channels_last(torch.cat([tones, *colours, roots[:, 1:].clamp(0, 2)], 1)))
        nearness = self.nearness(10 / (feet[..., :1].flatten(0, 1).abs() + 10))[..., None, None]
        logits: Tensor = self.answer(self.mix(features + self.where.to(features.dtype) + nearness).amax((2, 3)))
        return logits.reshape(*boards.shape[:2], -1)
