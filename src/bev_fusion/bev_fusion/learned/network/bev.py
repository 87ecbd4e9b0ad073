"""The whole network, as far as the features that its heads share."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bev_fusion.learned.layout import PIXEL_CLASSES, VOXEL_M, Size
from bev_fusion.learned.network.attention import Bearings, SpatialAttention
from bev_fusion.learned.network.blocks import (
    POSITION_CHANNELS,
    Conv,
    Exact,
    Hourglass,
    channels_last,
    encode_position,
    enlarged,
)
from bev_fusion.learned.network.images import ImageEncoder, ImageFeatures, coverage
from bev_fusion.learned.network.lanes import LaneDecoder
from bev_fusion.learned.network.objects import ObjectHeads
from bev_fusion.learned.network.occupancy import OccupancyDecoder
from bev_fusion.learned.network.signs import SignReader
from bev_fusion.learned.network.temporal import Aligned, Recalled, Temporal
from bev_fusion.learned.network.votes import Voter, Votes

_SEARCH_M = (-2.5, -1.2, -0.4, 0.4, 1.2, 2.5)  # over the car's own plane, to find the ground
_OVER_GROUND_M = (0.0, 0.6, 1.4, 2.8, 5.6)  # the last two are where signals hang
_ON_GROUND_M = (0.0, 0.7)
_RISE_M = 2.0
LEAST_LANE_HEAT, LEAST_OBJECT_HEAT = 0.1, 0.05  # of a proposal


class Coarse(NamedTuple):
    """Maps are (B, C, X, Y), in cells of 1 m, and `rough_ground` of 2 m."""

    images: ImageFeatures
    votes: Votes
    rough_ground: Tensor
    pushed: Tensor  # for the queue
    map: Tensor
    bev: Tensor
    in_view: Tensor


class Fine(NamedTuple):
    """In cells of VOXEL_M."""

    columns: Tensor
    ground: Tensor
    drivable: Tensor  # logits, as are the next two
    vehicles: Tensor
    object_heat: Tensor
    sharp: Tensor  # the images' features, at stride 4


def _in_turn(works: Sequence[Callable[[], Any]]) -> list[Any]:
    return [work() for work in works]


class BevNetwork(nn.Module):
    """`together` does branches that do not depend on each other. An engine may have it do them side by side."""

    position: Tensor

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.together: Callable[[Sequence[Callable[[], Any]]], list[Any]] = _in_turn
        self.size, unit, columns = size, size.unit, 3 * size.unit // 2
        position = encode_position(torch.from_numpy(size.centres(1))).permute(2, 0, 1)[None]
        self.register_buffer("position", position, persistent=False)
        self.images, self.pixel_classes = ImageEncoder(size), Exact(unit, PIXEL_CLASSES)

        self.search = SpatialAttention(size, 2.0, _SEARCH_M, (3 * unit, POSITION_CHANNELS, unit, 2 * unit))
        self.rough_position, self.rough = (
            nn.Conv2d(POSITION_CHANNELS, 2 * unit, 1),
            Hourglass([2 * unit] * 3, (0, 0, 1)),
        )
        self.rough_ground, self.rough_out = Exact(2 * unit, 1), Conv(2 * unit, 3 * unit, 1)
        self.attention = SpatialAttention(size, 1.0, _OVER_GROUND_M, (3 * unit, 3 * unit, 2 * unit, 3 * unit))
        self.own_position, self.present = nn.Conv2d(POSITION_CHANNELS, 3 * unit, 1), Conv(3 * unit, 3 * unit)
        self.voter = Voter(size)

        self.temporal, self.navigation = Temporal(size), nn.Conv2d(2, 3 * unit, 5, padding=2, bias=False)
        self.decoder = Hourglass((3 * unit, 4 * unit, 5 * unit), (0, 1, 1))

        self.finer = Conv(3 * unit, 4 * unit, 1)
        self.detail = SpatialAttention(size, VOXEL_M, _ON_GROUND_M, (unit, unit, unit // 2, unit // 2))
        self.columns = nn.Sequential(Conv(unit + unit // 2, columns), Conv(columns, columns))
        self.surface = Exact(columns, 4, bias=(0.0, -1.0, -4.0, -5.0))
        self.occupancy, self.lanes = OccupancyDecoder(size, columns), LaneDecoder(size)
        self.objects, self.signs = ObjectHeads(size, columns), SignReader(size)

    def coarse(self, light: Tensor, views: Tensor, navigation: Tensor, recalled: Recalled) -> Coarse:
        """(B, N, 3, H, W) light with its (B, N, 5) views, and the (B, 2, X / 2, Y / 2) roads and route."""
        light = light.flatten(0, 1)
        images, (aligned, bearings) = self.together(
            [partial(self.images, light, views.flatten(0, 1)), partial(self._prepare, light, views, recalled)]
        )
        (found, in_view, rough_ground), (votes, voted) = self.together(
            [partial(self._attend, images, *bearings), partial(self.voter, images, views)]
        )
        present = self.present(found + voted)
        memory = self.temporal(present, in_view, aligned)
        bev = self.decoder(memory + enlarged(self.navigation(channels_last(navigation)), memory))
        return Coarse(images, votes, rough_ground, present[:, : self.size.unit], memory, bev, in_view)

    def _prepare(self, light: Tensor, views: Tensor, recalled: Recalled) -> tuple[Aligned, list[Bearings]]:
        covered = coverage(light)
        return self.temporal.aligned(recalled), [
            each.bearings(views, covered) for each in (self.search, self.attention)
        ]

    def _attend(self, images: ImageFeatures, to_search: Bearings, to_cells: Bearings) -> tuple[Tensor, Tensor, Tensor]:
        """The cells' features, which of them are in view, and the rough ground."""
        position = F.avg_pool2d(self.position, 2).expand(to_search.cameras.shape[0], -1, -1, -1)
        found, _ = self.search(images.wide, images.cues, to_search, position, position[:, :1] * 0)
        rough = self.rough(found + self.rough_position(position[:1]))
        rough_ground = self.rough_ground.map(rough) * _RISE_M

        queries = enlarged(self.rough_out(rough), self.position) + self.own_position(self.position)
        found, in_view = self.attention(images.wide, images.cues, to_cells, queries, _smoothly(rough_ground, 2))
        return found + queries, in_view, rough_ground

    def fine(self, coarse: Coarse, views: Tensor) -> Fine:
        finer, ground = channels_last(F.pixel_shuffle(self.finer(coarse.bev), 2)), _smoothly(coarse.rough_ground, 4)
        sharp = self.images.sharp(coarse.images)
        cues = coarse.images.cues
        detail, _ = self.detail(sharp, cues, self.detail.bearings(views, cues[:, 2:].detach()), finer, ground)
        columns = self.columns(torch.cat([finer, detail], 1))
        rise, drivable, vehicles, heat = self.surface.map(columns).chunk(4, 1)
        return Fine(columns, ground + rise, drivable, vehicles, heat, sharp)


def _smoothly(ground: Tensor, times: float) -> Tensor:
    return F.interpolate(ground.detach(), scale_factor=times, mode="bilinear")
