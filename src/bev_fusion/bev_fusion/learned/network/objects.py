"""Objects, in two steps: a heat map finds them, and heavier layers then look at those few places alone."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from bev_fusion.learned.layout import OBJECT_LABELS, PATH_STEP_S, PATH_STEPS, PATHS, VOXEL_M, Size
from bev_fusion.learned.network.blocks import (
    POSITION_CHANNELS,
    Exact,
    SetAttention,
    best,
    encode_position,
    pattern,
    peaks,
    perceptron,
    sample,
)

_SPEED_MPS = 5.0


class ObjectScores(NamedTuple):
    """Each (B, M, ...), along the axes of `base_link`."""

    classes: Tensor  # logits of nothing, and then of OBJECT_LABELS
    centres: Tensor  # x and y
    log_sizes: Tensor  # length, width and height
    headings: Tensor  # cosine and sine of the yaw, and of twice the yaw, which is known where front and rear are not
    velocities: Tensor
    paths: Tensor  # (B, M, PATHS, PATH_STEPS, 2) from where it is now
    path_logits: Tensor
    times: Tensor  # (PATH_STEPS, 1) seconds


class ObjectHeads(nn.Module):
    places: Tensor
    near: Tensor
    around: Tensor
    times: Tensor

    def __init__(self, size: Size, column_channels: int) -> None:
        super().__init__()
        unit, self._size = size.unit, size
        self.register_buffer("places", torch.from_numpy(size.centres(VOXEL_M)).permute(2, 0, 1)[None], persistent=False)
        self.register_buffer("near", pattern([-1, 0, 1], [-1, 0, 1]), persistent=False)
        self.register_buffer("around", torch.cat([pattern([0], [-3, 0, 3]), pattern([-3, 3], [0])]), persistent=False)
        self.register_buffer("times", PATH_STEP_S * torch.arange(1.0, PATH_STEPS + 1)[:, None], persistent=False)
        inputs = column_channels * len(self.near) + 3 * unit * len(self.around) + POSITION_CHANNELS
        self.embed, self.others = perceptron(inputs, 4 * unit, 4 * unit), SetAttention(4 * unit)
        self._parts = [1 + len(OBJECT_LABELS), 2, 3, 4, 2]
        self.box = nn.Sequential(nn.LayerNorm(4 * unit), Exact(4 * unit, sum(self._parts)))
        self.paths = nn.Sequential(perceptron(4 * unit, 4 * unit), Exact(4 * unit, PATHS * (2 * PATH_STEPS + 1)))

    def propose(self, heat: Tensor) -> tuple[Tensor, Tensor]:
        return best(peaks(heat.sigmoid()), self.places.expand(heat.shape[0], -1, -1, -1), self._size.objects)

    def forward(self, bev: Tensor, columns: Tensor, places: Tensor, present: Tensor) -> ObjectScores:
        seen = [
            sample(features, places[:, :, None] + offsets, self._size.reach_m).transpose(1, 2).flatten(2)
            for features, offsets in ((columns, self.near), (bev, self.around))
        ]
        objects = self.others(self.embed(torch.cat([*seen, encode_position(places)], 2)), present)
        classes, shifts, log_sizes, headings, velocities = self.box(objects).split(self._parts, 2)
        velocities = velocities * _SPEED_MPS
        guesses = self.paths(objects).reshape(places.shape[0], places.shape[1], PATHS, -1)
        changes = guesses[..., 1:].reshape(places.shape[0], places.shape[1], PATHS, PATH_STEPS, 2)
        paths = (velocities.detach()[:, :, None, None] + changes) * self.times
        return ObjectScores(
            classes, places + shifts, log_sizes, headings, velocities, paths, guesses[..., 0], self.times
        )
