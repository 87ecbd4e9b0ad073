"""Scores for every token of the lane graph's language. `lane_graph.decoding` picks a sentence from them.

A sentence has hundreds of tokens, too many to ask for one by one in a frame's time. So the points come from heat maps,
and one pass of a transformer scores each point's role, and each way on from it with its spline.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bev_fusion.learned.lane_graph.language import ATTRIBUTES, KINDS, ROLES, SIGNAL, USUAL_HANDLE
from bev_fusion.learned.layout import Size
from bev_fusion.learned.network.blocks import (
    POSITION_CHANNELS,
    Conv,
    Exact,
    SetAttention,
    best,
    encode_position,
    pattern,
    peaks,
    perceptron,
    sample,
)

GUESSED = tuple(map(len, ATTRIBUTES[:SIGNAL]))  # the classes of each. A colour is read, or not known
_HALF_WIDTH_M, _PAIR_FACTS = 1.75, 16


class LaneMaps(NamedTuple):
    """(B, C, X, Y). Heats are logits. The others are of the nearest centre line outside a junction."""

    centre_heat: Tensor
    key_heat: Tensor
    junction_heat: Tensor
    offsets: Tensor
    headings: Tensor
    features: Tensor


class LaneScores(NamedTuple):
    """For M points, as logits where they are no lengths."""

    places: Tensor  # (B, M, 2)
    headings: Tensor  # (B, M, 2)
    half_widths: Tensor  # (B, M)
    roles: Tensor  # (B, M, ROLES)
    attributes: Tensor  # (B, M, all that are GUESSED)
    links: Tensor  # (B, M, M, 1 + KINDS), from the first to the second. Class 0 is no link
    handles: Tensor  # (B, M, M, 2)


class LaneDecoder(nn.Module):
    places: Tensor
    lattice: Tensor
    around: Tensor

    def __init__(self, size: Size) -> None:
        super().__init__()
        unit, self._size, self._pair = size.unit, size, 2 * size.unit
        lattice = torch.zeros(size.cells).index_fill(0, torch.from_numpy(size.lattice()), 1)
        self.register_buffer("places", torch.from_numpy(size.centres(1)).permute(2, 0, 1)[None], persistent=False)
        self.register_buffer("lattice", lattice, persistent=False)
        self.register_buffer("around", torch.cat([pattern([0], [0]), pattern([-2, 2], [-2, 2])]), persistent=False)
        self.features, self.dense = Conv(3 * unit, 2 * unit), Exact(2 * unit, 7, bias=(-3.0, -5.0, -4.0))
        self.embed = perceptron(2 * unit * len(self.around) + POSITION_CHANNELS + 8, 4 * unit, 4 * unit)[:-1]
        self.layers, self.norm = nn.ModuleList(SetAttention(4 * unit) for _ in range(2)), nn.LayerNorm(4 * unit)
        self.point = Exact(4 * unit, 5 + len(ROLES) + sum(GUESSED))
        self.ends, self.geometry = nn.Linear(4 * unit, 2 * self._pair), nn.Linear(_PAIR_FACTS, self._pair)
        self.pair, self.link = nn.Linear(self._pair, self._pair), Exact(self._pair, len(KINDS) + 3, bias=(6.0,))

    def maps(self, bev: Tensor) -> LaneMaps:
        features = self.features(bev)
        centre, key, junction, offsets, headings = torch.split(self.dense.map(features), [1, 1, 1, 2, 2], 1)
        return LaneMaps(centre, key, junction, offsets, headings, features)

    def propose(self, maps: LaneMaps) -> tuple[Tensor, Tensor]:
        """(B, M, 2) places and their scores: the key points, and then where centre lines cross the lattice."""
        keys, centres = peaks(maps.key_heat.sigmoid()), maps.centre_heat.sigmoid()
        along_x = maps.headings[:, :1].abs() >= maps.headings[:, 1:].abs()
        crossings = torch.where(
            along_x, peaks(centres, (1, 3)) * self.lattice[:, None], peaks(centres, (3, 1)) * self.lattice
        )
        plain = peaks(crossings * (F.max_pool2d(keys, 5, 1, 2) < 0.25))
        places = self.places.expand_as(maps.offsets)
        found = best(keys, places, self._size.key_points), best(plain, places + maps.offsets, self._size.plain_points)
        return torch.cat([found[0][0], found[1][0]], 1), torch.cat([found[0][1], found[1][1]], 1)

    def forward(self, maps: LaneMaps, places: Tensor, is_key: Tensor, present: Tensor) -> LaneScores:
        seen = sample(maps.features, places[:, :, None] + self.around, self._size.reach_m).transpose(1, 2).flatten(2)
        facts = [seen, encode_position(places), is_key.float()[..., None].expand(-1, -1, 8)]
        points = self.embed(torch.cat(facts, 2))
        for layer in self.layers:
            points = layer(points, present)
        points = self.norm(points)
        shifts, headings, widths, roles, attributes = self.point(points).split([2, 2, 1, len(ROLES), sum(GUESSED)], 2)
        places = places + shifts
        source, target = self.ends(points).chunk(2, 2)
        pairs = source[:, :, None] + target[:, None] + self.geometry(_pair_facts(places.detach(), headings.detach()))
        links, handles = self.link(F.relu(self.pair(F.relu(pairs)))).split([len(KINDS) + 1, 2], 3)
        return LaneScores(
            places, headings, _HALF_WIDTH_M + widths[..., 0], roles, attributes, links, handles + USUAL_HANDLE
        )


def _pair_facts(places: Tensor, headings: Tensor) -> Tensor:
    """How the second point lies from the first, along and across the heading of each, and how far they differ."""
    cos, sin = (headings / headings.square().sum(2, keepdim=True).clamp(min=1e-4).sqrt()).unbind(2)
    x, y = (places[:, None] - places[:, :, None]).unbind(3)
    ends = (cos[:, :, None], sin[:, :, None]), (cos[:, None], sin[:, None])
    along, across = [x * c + y * s for c, s in ends], [y * c - x * s for c, s in ends]
    turn = ends[0][0] * ends[1][0] + ends[0][1] * ends[1][1], ends[0][0] * ends[1][1] - ends[0][1] * ends[1][0]
    off_an_arc, length = across[0] + across[1], (x * x + y * y).sqrt()
    lengths = torch.stack([*along, *across, off_an_arc.abs(), across[0].abs(), length], 3)
    return torch.cat([(lengths / 3).tanh(), (lengths / 15).clamp(-4, 4), torch.stack(turn, 3)], 3)
