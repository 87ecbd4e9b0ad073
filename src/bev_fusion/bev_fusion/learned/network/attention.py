"""Spatial attention: queries with a 3D position attend to the image features where the rig projects them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bev_fusion.learned.layout import Size
from bev_fusion.learned.network.blocks import Conv, channels_last
from bev_fusion.learned.views import HORIZON

_CAMERAS, _HEADS, _KEY, _CUES = 2, 2, 4, 4
_LOW_M = 0.4


class Bearings(NamedTuple):
    """Each (B, K, 1, Q), for the K cameras that see each of Q columns best. A view runs from -1 to 1."""

    cameras: Tensor
    across: Tensor
    at_zero: Tensor  # how far down the view a height of 0 is
    per_metre: Tensor
    ranges: Tensor
    sharpness: Tensor


def bearings_of(views: Tensor, covered: Tensor, places: Tensor, aspect: float) -> Bearings:
    """(B, N, 5) views and what they cover, (B × N, 1, h, w), for (Q, 2) places."""
    x, y, z, yaw, span = views.chunk(5, 2)
    east, north = places[:, 0] - x, places[:, 1] - y
    ranges = (east * east + north * north).sqrt().clamp(min=0.2)
    across = torch.atan2(east * yaw.sin() - north * yaw.cos(), east * yaw.cos() + north * yaw.sin() + 1e-6) * 2 / span
    per_metre = 2 * aspect / (span * ranges)
    at_zero = 2 * HORIZON - 1 + z * per_metre

    probes = [torch.stack([across, at_zero - height * per_metre], -1) for height in (_LOW_M, z)]
    shown = F.grid_sample(covered, torch.stack(probes, 2).flatten(0, 1), align_corners=False)[:, 0]
    merit = (8 * shown[:, 0] + 4 * shown[:, 1]).reshape(across.shape) + 1 / span - 0.1 * across.abs().clamp(max=1)
    cameras = merit.topk(min(_CAMERAS, views.shape[1]), 1).indices
    chosen = (each.gather(1, cameras)[:, :, None] for each in (across, at_zero, per_metre, ranges))
    across, at_zero, per_metre, ranges = chosen
    return Bearings(cameras[:, :, None], across, at_zero, per_metre, ranges, (per_metre * ranges).log())


def look(bearings: Bearings, heights: Tensor, count: int, rows: int) -> Tensor:
    """(B, K, Z, Q, 2): where (B, Z, Q) heights show in `count` views of so many rows, stacked one under another."""
    across, down, edge = bearings.across, bearings.at_zero - heights[:, None] * bearings.per_metre, 1 - 1 / rows
    inside = (across.abs() < 1) & (down.abs() < 1)
    stacked = (down.clamp(-edge, edge) + 1 + 2 * bearings.cameras) / count - 1
    return torch.stack([torch.where(inside, across, across * 0 - 2), stacked], -1)


class SpatialAttention(nn.Module):
    """A query stands at each of `heights_m` over every cell, and may also attend to nothing.

    Its scores count how well its range fits the one that the image gives, so features land where they belong.
    """

    places: Tensor
    heights: Tensor

    def __init__(
        self, size: Size, cell_m: float, heights_m: Sequence[float], channels: tuple[int, int, int, int]
    ) -> None:
        """`channels` are those of the images' features, the queries, the values and the result."""
        super().__init__()
        features, queries, values, outputs = channels
        self._cell_m, self._aspect, self._side = cell_m, size.view_width / size.view_height, len(size.axis(cell_m))
        self.register_buffer("places", torch.from_numpy(size.centres(cell_m)).flatten(0, 1), persistent=False)
        self.register_buffer("heights", torch.tensor(heights_m)[:, None], persistent=False)
        self.keys_and_values = nn.Conv2d(features, _HEADS * _KEY + values, 1)
        self.queries = nn.Conv2d(queries, _HEADS * _KEY * len(heights_m), 1)
        # For each head, the worth of a hit, of lying behind what is seen, of a sharp camera, and of attending at all.
        self.worth = nn.Parameter(torch.tensor([[0.0, 0.0, 1.0, 2.0], [4.0, 1.0, 0.0, -2.0]]))
        self.join = Conv((values + _HEADS * _CUES) * len(heights_m), outputs, 1)

    def bearings(self, views: Tensor, covered: Tensor) -> Bearings:
        """All that does not wait for the images' features."""
        return bearings_of(views, covered, self.places, self._aspect)

    def forward(
        self, features: Tensor, cues: Tensor, sight: Bearings, queries: Tensor, ground: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`ground` is (B, 1, X, Y) metres. Returns the cells' features, and 1 for each cell that a camera sees."""
        batch, layers, cues = ground.shape[0], self.heights.shape[0], cues.detach()
        grid = look(sight, ground.detach().flatten(2) + self.heights, cues.shape[0] // batch, cues.shape[2])
        log_range, log_error, covered = _sampled(cues, grid).unbind(1)
        beyond = (sight.ranges.log() - log_range) / (log_error.exp() + 0.7 * self._cell_m / sight.ranges)
        hit, side = (-beyond.square()).exp(), (beyond / 2).tanh()
        depth = ((sight.ranges - log_range.clamp(max=7).exp()) / 4).tanh()
        is_seen = (covered > 0.4).float()

        projected = self.keys_and_values(features)
        keys, values = (
            _sampled(each, grid).reshape(batch, _HEADS, -1, *hit.shape[1:])
            for each in (projected[:, : _HEADS * _KEY], projected[:, _HEADS * _KEY :])
        )
        asked = self.queries(queries).reshape(batch, _HEADS, _KEY, 1, layers, -1)
        for_hit, for_side, for_sharpness, at_all = self.worth.t()[..., None, None, None].unbind(0)
        scores = (asked * keys).sum(2) / _KEY**0.5 + for_hit * hit[:, None] + for_side * side[:, None]
        odds = (scores + for_sharpness * sight.sharpness[:, None] + at_all).clamp(max=20).exp() * is_seen[:, None]
        weights = (odds / (1 + odds.sum(2, keepdim=True)))[:, :, None]

        told = torch.stack([hit, side, depth, is_seen], 1)[:, None]
        gathered = [(weights * each).sum(3).to(projected.dtype) for each in (values, told)]
        cells = torch.cat(gathered, 2).reshape(batch, -1, self._side, self._side)
        return self.join(channels_last(cells)), is_seen.flatten(1, 2).amax(1).reshape(ground.shape)


def _sampled(features: Tensor, grid: Tensor) -> Tensor:
    """(B × N, C, h, w) at (B, K, Z, Q, 2), as float32 (B, C, K, Z, Q)."""
    batch, (_, channels, rows, columns) = grid.shape[0], features.shape
    stacked = features.reshape(batch, -1, channels, rows, columns).transpose(1, 2).reshape(batch, channels, -1, columns)
    found = F.grid_sample(stacked.float(), grid.flatten(1, 2), align_corners=False)
    return found.reshape(batch, channels, *grid.shape[1:4])
