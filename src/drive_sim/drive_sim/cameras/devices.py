"""Where kernels run. A kernel is a function of (column, row, index, *arguments) that fills one element."""

import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, Literal, Protocol

import numba
import numpy as np
from numpy.typing import DTypeLike

from lanestack_core.arrays import Array
from lanestack_core.errors import InputError

DeviceName = Literal["auto", "cpu", "cuda"]
Kernel = Callable[..., None]
Extent = tuple[int, int, int]

_PACKAGE = Path(__file__).parents[1]
_COMPILED_SOURCES = ("cameras/kernels/*.py", "cameras/records.py", "shading/basics.py", "world/tile.py")


class Device(Protocol):
    """Its arrays can be sliced and reshaped on the host, and read by kernels alone."""

    name: str

    def put(self, *arrays: Array) -> Array:
        """The arrays, end to end."""

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array: ...

    def get(self, array: Array) -> Array:
        """On the host, for the caller to keep."""

    def run(self, kernel: Kernel, extent: Extent, *arguments: object) -> None: ...


def open_device(name: DeviceName) -> Device:
    if name != "cpu":
        from drive_sim.cameras.gpu import Gpu, obstacle

        if not (cause := obstacle()):
            return Gpu()
        if name == "cuda":
            raise InputError("--device cuda", cause)
    return Cpu()


class Cpu:
    """It uses as many threads as `numba.set_num_threads` allows."""

    name = "cpu"

    def put(self, *arrays: Array) -> Array:
        return arrays[0] if len(arrays) == 1 else joined(*arrays)

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return np.zeros(shape, dtype)

    def get(self, array: Array) -> Array:
        return array

    def run(self, kernel: Kernel, extent: Extent, *arguments: object) -> None:
        # Numba's own parallel loops would double the time to compile.
        loop, threads = _cpu_loop(kernel), min(numba.get_num_threads(), extent[1])
        with ThreadPoolExecutor(threads) as pool:
            others = [pool.submit(loop, first, threads, extent, arguments) for first in range(1, threads)]
            loop(0, threads, extent, arguments)
            for other in others:
                other.result()


def joined(*arrays: Array) -> Array:
    """`np.concatenate`, which copies records field by field unless they are shown to it as bytes."""
    return np.concatenate([array.view(np.uint8) for array in arrays]).view(arrays[0].dtype)


def bound(template: Callable[..., None], kernel: Any) -> Callable[..., None]:
    """The template, with `kernel` for the global of that name.

    Numba keeps compiled code on disk by a function's name, and notices changes to that function's file alone. So the
    name holds a checksum of the kernels' sources.
    """
    function = FunctionType(template.__code__, template.__globals__ | {"kernel": kernel})
    function.__qualname__ = f"{kernel.__name__}_{_checksum(Path(kernel.py_func.__code__.co_filename).parent):08x}"
    return function


@cache
def _checksum(folder: Path) -> int:
    paths = sorted({*folder.glob("*.py"), *(path for shared in _COMPILED_SOURCES for path in _PACKAGE.glob(shared))})
    return zlib.crc32(b"".join(path.read_bytes() for path in paths))


kernel: Kernel


def _rows(first_row: int, row_step: int, extent: Extent, arguments: tuple[object, ...]) -> None:
    for index in range(extent[2]):
        for row in range(first_row, extent[1], row_step):
            for column in range(extent[0]):
                kernel(column, row, index, *arguments)  # noqa: F821


@cache
def _cpu_loop(kernel: Kernel) -> Any:
    options = {"fastmath": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    return numba.njit(bound(_rows, kernel), nogil=True, cache=True, **options)
