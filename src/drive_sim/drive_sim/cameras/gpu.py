"""Kernels on the GPU. PyTorch owns the memory, and both it and Numba work on the default stream."""

from functools import cache
from importlib.util import find_spec
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import DTypeLike

from drive_sim.cameras.devices import Extent, Kernel, bound
from drive_sim.gpu_compiler import cuda
from lanestack_core.arrays import Array

_BLOCK = (8, 16, 1)  # a warp is 8×4 pixels, whose rays mostly meet the same things


def obstacle() -> str:
    """Why the GPU cannot be used, or nothing."""
    if not torch.cuda.is_available():
        return f"PyTorch {torch.__version__} finds no GPU"
    return "" if find_spec("numba_cuda") else "numba-cuda is not installed (it is in the `train` extra)"


class Gpu:
    name = "cuda"

    def put(self, *arrays: Array) -> Array:
        """Through pinned memory, so that the host need not wait for the GPU."""
        pinned = torch.empty(sum(array.nbytes for array in arrays), dtype=torch.uint8, pin_memory=True)
        np.concatenate([array.reshape(-1).view(np.uint8) for array in arrays], out=pinned.numpy())
        memory = pinned.to("cuda", non_blocking=True)
        return _as_array(memory, (sum(map(len, arrays)), *arrays[0].shape[1:]), arrays[0].dtype)

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        return _as_array(torch.zeros(size, dtype=torch.uint8, device="cuda"), shape, np.dtype(dtype))

    def get(self, array: Array) -> Array:
        source = torch.as_tensor(array, device="cuda")
        return torch.empty_like(source, device="cpu", pin_memory=True).copy_(source).numpy()

    def run(self, kernel: Kernel, extent: Extent, *arguments: object) -> None:
        if all(extent):
            blocks = tuple(-(-size // block) for size, block in zip(extent, _BLOCK, strict=True))
            _gpu_kernel(kernel)[blocks, _BLOCK](extent, arguments)


def _as_array(memory: torch.Tensor, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    interface = {"shape": shape, "typestr": dtype, "data": (memory.data_ptr(), False), "version": 3}
    return cast(Array, cuda.from_cuda_array_interface(interface, owner=memory, sync=False))


kernel: Kernel


def _threads(extent: Extent, arguments: tuple[object, ...]) -> None:
    column, row, index = cuda.grid(3)
    if column < extent[0] and row < extent[1]:
        kernel(np.int64(column), np.int64(row), np.int64(index), *arguments)  # noqa: F821


@cache
def _gpu_kernel(kernel: Kernel) -> Any:
    return cuda.jit(bound(_threads, kernel), fastmath=True, max_registers=96, cache=True)
