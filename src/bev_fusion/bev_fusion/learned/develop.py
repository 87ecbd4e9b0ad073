"""From a camera's frame to the linear light of its virtual camera, on any device. The network does the rest."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from bev_fusion.learned.layout import Size
from bev_fusion.learned.views import UNSEEN, View, Warp
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.frame import Frame
from lanestack_core.raw import FULL_SCALE, GAMMA, light_table, unpack


def samples_of(frame: Frame, camera: Camera) -> Array:
    """Raw words as int16, which PyTorch can work on, or a picture's bytes."""
    return unpack(frame, camera.raw).pixels.view(np.int16) if frame.bayer_pattern else frame.pixels


def kind_of(frame: Frame, camera: Camera) -> tuple[object, ...]:
    """Frames of one kind can share a `Developer`."""
    return frame.width, frame.height, frame.bayer_pattern, camera.raw, camera.lens


class Developer:
    """Its tensors stay where they are, so that a CUDA graph can hold them."""

    def __init__(self, frame: Frame, camera: Camera, size: Size, device: torch.device) -> None:
        self._pattern, self._size = frame.bayer_pattern, size
        self._warp: Warp | None = None
        table = light_table(camera.raw) / FULL_SCALE if self._pattern else (np.arange(256) / 255) ** GAMMA
        self._table = torch.tensor(table, dtype=torch.float32, device=device)
        self._grid = torch.zeros(1, size.view_height, size.view_width, 2, device=device)
        view, self._cell = View.of(camera), 2 if self._pattern else 1
        finer = camera.lens.fx * view.warp.span_rad / size.view_width / self._cell
        self._binning = int(np.clip(finer + 0.3, 1, max(min(frame.width, frame.height) // 4, 1)))
        self.aim(view)

    def aim(self, view: View) -> None:
        if view.warp is not self._warp:
            self._grid.copy_(_grid(view.warp, self._size, self._cell * self._binning))
            self._warp = view.warp

    def light(self, samples: Tensor) -> Tensor:
        """(3, H, W) BGR from 0 to 1, and UNSEEN beyond the frame. Each Bayer cell is one pixel of the source."""
        light = self._table.index_select(0, samples.flatten().int() & 0xFFFF).view(samples.shape)
        if self._pattern:
            rows, columns = (side // 2 * 2 for side in light.shape)
            sites = [light[site // 2 : rows : 2, site % 2 : columns : 2] for site in range(4)]
            blue, green, other_green, red = (sites[site] for site in sorted(range(4), key=self._pattern.__getitem__))
            planes = torch.stack([blue, (green + other_green) / 2, red])
        else:
            planes = light.permute(2, 0, 1)
        source = F.avg_pool2d(planes[None], self._binning) if self._binning > 1 else planes[None]
        warped = F.grid_sample(source, self._grid, padding_mode="border", align_corners=False)[0]
        return warped.masked_fill(self._grid[..., 0] < -1.5, UNSEEN)


def develop(frame: Frame, camera: Camera, size: Size) -> Tensor:
    """One frame, on the CPU."""
    return Developer(frame, camera, size, torch.device("cpu")).light(torch.tensor(samples_of(frame, camera)))


@lru_cache(maxsize=32)
def _grid(warp: Warp, size: Size, step: int) -> Tensor:
    used = np.array([warp.lens.width, warp.lens.height]) // step * step
    grid = 2 * (warp.pixels(size.view_width, size.view_height) + 0.5) / used - 1
    return torch.tensor(np.nan_to_num(grid, nan=-2)[None], dtype=torch.float32)
