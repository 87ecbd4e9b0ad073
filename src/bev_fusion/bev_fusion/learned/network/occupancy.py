"""What fills any point, from the features of its column and its height over the ground."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bev_fusion.learned.layout import Size, Voxel, layer_heights
from bev_fusion.learned.network.blocks import Exact, sample

_LEVELS_M = (-3, -1.5, -0.75, -0.4, -0.2, 0, 0.2, 0.4, 0.75, 1.2, 1.6, 2, 2.5, 3.2, 4, 5)
_FLOW_MPS = 5.0


class OccupancyDecoder(nn.Module):
    levels: Tensor
    layers: Tensor

    def __init__(self, size: Size, channels: int) -> None:
        super().__init__()
        self._reach_m = size.reach_m
        self.register_buffer("levels", torch.tensor(_LEVELS_M), persistent=False)
        self.register_buffer("layers", torch.from_numpy(layer_heights()), persistent=False)
        self.column, self.height = nn.Linear(channels, channels), nn.Linear(len(_LEVELS_M), channels)
        self.hidden, self.answer = nn.Linear(channels, channels), Exact(channels, len(Voxel) + 2, bias=(2.0,))
        self.direct = Exact(channels, len(Voxel) + 2)  # most columns hold one class, with one flow

    def at(self, columns: Tensor, ground: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
        """For (B, P, 3) points: the logits of the classes, and the (B, P, 2) flow in m/s over the ground."""
        places = points[:, :, None, :2]
        own = sample(columns, places, self._reach_m)[..., 0].transpose(1, 2)
        return self._decode(own, points[..., 2] - sample(ground.detach(), places, self._reach_m)[:, 0, :, 0])

    def everywhere(self, columns: Tensor, ground: Tensor) -> tuple[Tensor, Tensor]:
        """The same for the (B, X, Y, Z) voxels."""
        return self._decode(columns.permute(0, 2, 3, 1)[..., None, :], self.layers - ground[:, 0, ..., None])

    def _decode(self, columns: Tensor, over_ground: Tensor) -> tuple[Tensor, Tensor]:
        steps = (5 * (over_ground[..., None] - self.levels)).tanh()
        answer = self.answer(F.relu(self.hidden(F.relu(self.column(columns) + self.height(steps))))) + self.direct(
            columns
        )
        return answer[..., : len(Voxel)], answer[..., len(Voxel) :] * _FLOW_MPS
