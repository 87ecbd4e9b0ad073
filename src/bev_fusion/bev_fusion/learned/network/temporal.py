"""The present joined with the feature queue, and the spatial recurrent map. `learned.memory` keeps both."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from bev_fusion.learned.layout import Size
from bev_fusion.learned.ledger import FACTS, TAPS
from bev_fusion.learned.network.blocks import Conv, Hourglass, channels_last, perceptron, sample


class Recalled(NamedTuple):
    """The memory as it was stored. The map comes after the queue's entries in `then_from_now` and in `facts`."""

    queue: Tensor  # (B, TAPS, unit, X, Y)
    map: Tensor  # (B, 3 × unit, X, Y)
    then_from_now: Tensor  # (B, TAPS + 1, 3): x, y and yaw
    facts: Tensor  # (B, FACTS): which entries there are, then their ages, and then the car's motion


class Aligned(NamedTuple):
    """The memory as it lies from here, and what the car's motion says about it."""

    queue: Tensor
    map: Tensor
    gain: Tensor
    bias: Tensor


class Temporal(nn.Module):
    """All that the heads get passes through the map, so it learns to hold what they need without unrolling."""

    places: Tensor

    def __init__(self, size: Size) -> None:
        super().__init__()
        unit, self._reach_m = size.unit, size.reach_m
        self.register_buffer("places", torch.from_numpy(size.centres(1)), persistent=False)
        self.join = Conv((3 + TAPS + 3) * unit, 3 * unit, 1)
        self.motion = perceptron(FACTS, 2 * unit, 6 * unit)[:-1]
        self.think = Hourglass((3 * unit, 4 * unit, 6 * unit), (1, 2, 2))
        self.update = nn.Conv2d(3 * unit, 6 * unit, 1)

    def aligned(self, recalled: Recalled) -> Aligned:
        """All that does not wait for the present."""
        x, y, yaw = recalled.then_from_now[..., None, None].unbind(2)
        ahead, left = self.places.unbind(2)
        then = torch.stack([x + ahead * yaw.cos() - left * yaw.sin(), y + ahead * yaw.sin() + left * yaw.cos()], -1)
        then = then + 1e4 * (1 - recalled.facts[:, : TAPS + 1, None, None, None])  # a missing entry is off the grid
        gain, bias = self.motion(recalled.facts)[..., None, None].chunk(2, 1)
        queue = sample(recalled.queue.flatten(0, 1), then[:, :TAPS].flatten(0, 1), self._reach_m).to(gain.dtype)
        old = channels_last(sample(recalled.map, then[:, TAPS], self._reach_m).to(gain.dtype))
        return Aligned(channels_last(queue.reshape(old.shape[0], -1, *old.shape[2:])), old, gain, bias)

    def forward(self, present: Tensor, in_view: Tensor, aligned: Aligned) -> Tensor:
        """The new map. Where no camera looks, it is the old one, moved."""
        past, old, gain, bias = aligned
        joined = self.join(torch.cat([present, past, old], 1)) * (1 + gain) + bias
        gate, new = self.update(self.think(joined)).chunk(2, 1)
        return old + (gate + 1).sigmoid() * in_view.to(old.dtype) * (new.tanh() - old)  # type: ignore[no-any-return]
