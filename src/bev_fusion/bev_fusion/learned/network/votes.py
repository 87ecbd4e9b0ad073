"""Each patch of a view that shows a road user votes for its box, and the votes are summed on the grid.

A far car is a patch or two, whose range the attention blurs with that of the ground behind it. A vote is of the road
user alone, and those of all cameras meet at its centre.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from bev_fusion.learned.layout import Size
from bev_fusion.learned.network.blocks import Conv, Exact
from bev_fusion.learned.network.images import ImageFeatures

BEHIND_M = 5.0  # the centre of a truck alongside may lie behind the camera, and still needs a logarithm
_PARTS = 1, 1, 1, 4, 2, 1, 8
_COUNTED, _BLUR_M, _FEW = 1024, 0.8, 0.3


class Votes(NamedTuple):
    """Each (B, V, ...), for the patches of all views. Ahead and left are of the patch's level ray."""

    logits: Tensor  # that it shows a road user
    log_ahead: Tensor  # of the metres to the centre, from BEHIND_M behind the camera
    left_m: Tensor
    headings: Tensor  # cosine and sine of the yaw, and of twice the yaw
    log_sizes: Tensor  # length and width
    log_errors: Tensor  # of `log_ahead`
    features: Tensor
    cameras: Tensor  # x and y in `base_link`
    azimuths: Tensor
    patch_rad: Tensor
    covered: Tensor  # 1 if its camera sees it


def turned(vectors: Tensor, angles: Tensor) -> Tensor:
    """(..., 2) by (..., 1)."""
    x, y = vectors.chunk(2, -1)
    return vectors * angles.cos() + torch.cat([-y, x], -1) * angles.sin()


class Voter(nn.Module):
    axis: Tensor
    lefts: Tensor
    multiples: Tensor

    def __init__(self, size: Size) -> None:
        super().__init__()
        unit, columns, self._farthest_m = size.unit, size.view_width // 8, 1.4 * size.reach_m
        self.register_buffer("axis", torch.from_numpy(size.axis(1)).float(), persistent=False)
        self.register_buffer("lefts", 0.5 - (torch.arange(columns)[:, None] + 0.5) / columns, persistent=False)
        self.register_buffer("multiples", torch.tensor([[1.0], [1.0], [2.0]]), persistent=False)
        self.look = nn.Sequential(Conv(3 * unit, 3 * unit), Conv(3 * unit, 3 * unit, 1))
        self.guess = Exact(3 * unit, sum(_PARTS), bias=(-3.0, math.log(size.reach_m)))
        self.spread = nn.Sequential(Conv(1 + sum(_PARTS[3:]), unit), Conv(unit, 3 * unit, 1, relu=False).faint())

    def forward(self, images: ImageFeatures, views: Tensor) -> tuple[Votes, Tensor]:
        """For (B, N, 5) views. With what the votes add to each cell of 1 m."""
        wide, grid = images.wide, (*views.shape[:2], *images.wide.shape[2:], -1)
        guesses = self.guess(self.look(wide).permute(0, 2, 3, 1)).reshape(grid)
        place, _, yaw, span = torch.split(views[:, :, None, None], [2, 1, 1, 1], 4)
        logits, log_ahead, rest = torch.split(guesses, [1, 1, sum(_PARTS[2:])], 4)
        rays = place, yaw + span * self.lefts, span / len(self.lefts), (images.cues[:, 2] > 0.5).float().reshape(grid)
        spread_out = (each.expand(*logits.shape[:4], -1) for each in rays)
        table = torch.cat([logits, (log_ahead - span.log()).clamp(0, 6), rest, *spread_out], 4).flatten(1, 3)
        votes = _votes(table)

        # A vote weighs as much as its patch covers, so that a near truck does not crowd out the far cars.
        reach_m = votes.log_ahead.exp()
        weights = (votes.covered * votes.logits.sigmoid() * (reach_m * votes.patch_rad).clamp(max=1)).square()
        weights, chosen = (weights * (reach_m < self._farthest_m)).detach().topk(min(_COUNTED, table.shape[1]), 1)
        return votes, self.spread(self._summed(_votes(table.gather(1, chosen.expand(-1, -1, table.shape[2]))), weights))

    def _summed(self, votes: Votes, weights: Tensor) -> Tensor:
        """A Gaussian is separable, so this is a product of matrices. Unlike a scatter, that repeats exactly."""
        pairs = torch.cat([votes.log_ahead.exp() - BEHIND_M, votes.left_m, votes.headings], 2).detach()
        pairs = turned(pairs.reshape(*weights.shape[:2], 3, 2), votes.azimuths[..., None] * self.multiples)
        apart = self.axis - (pairs[:, :, 0] + votes.cameras)[..., None]
        along_x, along_y = (apart.square() * (-0.5 / _BLUR_M**2)).exp().unbind(2)
        told = torch.ones_like(weights), pairs[:, :, 1:].flatten(2), votes.log_sizes.detach(), votes.log_errors.detach()
        values = torch.cat([*told, votes.features], 2) * weights
        sums = along_x.transpose(1, 2) @ (along_y[..., None] * values[:, :, None]).flatten(2)
        sums = sums.reshape(-1, len(self.axis), len(self.axis), values.shape[2])
        return (sums * (_FEW + sums[..., :1].detach()).rsqrt()).permute(0, 3, 1, 2)


def _votes(table: Tensor) -> Votes:
    return Votes(*torch.split(table, [*_PARTS, 2, 1, 1, 1], 2))
