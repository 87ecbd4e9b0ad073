"""Pictures of scenes on the GPU, as PyTorch tensors."""

import numpy as np
import torch

from drive_sim.gpu_compiler import cuda
from drive_sim.records import SCENE
from drive_sim.shading.pixel import pixel
from drive_sim.textures import Textures
from lanestack_core.arrays import Array

_BLOCK = (16, 8, 1)


def _shade(scenes: Array, noise: Array, tiles: Array, rays: int, out: Array) -> None:
    column, row, index = cuda.grid(3)
    if row < out.shape[1] and column < out.shape[2]:
        blue, green, red = pixel(scenes[index], noise, tiles, column, row, rays)
        out[index, row, column, 0], out[index, row, column, 1], out[index, row, column, 2] = blue, green, red


class GpuRenderer:
    def __init__(self, textures: Textures) -> None:
        self._kernel = cuda.jit(fastmath=True, max_registers=128)(_shade)
        self._noise, self._tiles = cuda.to_device(textures.noise), cuda.to_device(textures.tiles)

    def render(self, scenes: Array, width: int, height: int, rays: int = 1) -> torch.Tensor:
        """As `render.render`. Numba and PyTorch both work on the default stream, so the result needs no wait."""
        out = torch.empty((len(scenes), height, width, 3), device="cuda")
        blocks = (-(-width // _BLOCK[0]), -(-height // _BLOCK[1]), len(scenes))
        target = cuda.as_cuda_array(out, sync=False)
        uploaded = cuda.to_device(scenes.view(SCENE, np.ndarray))
        self._kernel[blocks, _BLOCK](uploaded, self._noise, self._tiles, rays, target)
        return out
