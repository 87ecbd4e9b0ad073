"""The files in `kernels/`, compiled and launched through PyCUDA. Use these with a CUDA context current."""

from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from lane_perception.layout import INPUT_HEIGHT, INPUT_WIDTH, PRIORS, ROWS
from lane_perception.model_card import MAX_LANES
from lane_perception.runtime.gpu_shot import SHOT
from lanestack_core import raw

Stream = Any  # pycuda.driver.Stream
SOURCES = Path(__file__).parent / "kernels"
_CONSTANTS = {
    "WIDTH": INPUT_WIDTH,
    "HEIGHT": INPUT_HEIGHT,
    "PRIORS": PRIORS,
    "ROWS": ROWS,
    "MAX_LANES": MAX_LANES,
    "SHOT_BYTES": SHOT.itemsize,
    "FULL_SCALE": raw.FULL_SCALE,
    **{name: f"{getattr(raw, name)}f" for name in ("GAMMA", "MIDDLE_GREY", "MAX_GAIN", "MAX_COLOUR_GAIN")},
}


def compiler_options(**constants: int) -> list[str]:
    return ["-std=c++17", f"-I{SOURCES}", *(f"-D{name}={value}" for name, value in (_CONSTANTS | constants).items())]


class Kernels:
    def __init__(self, file: str, stream: Stream, **constants: int) -> None:
        from pycuda.compiler import SourceModule

        source = (SOURCES / f"{file}.cu").read_text(encoding="utf-8")
        self._module = SourceModule(source, options=compiler_options(**constants), no_extern_c=True)
        self._stream = stream

    def allow_shared_memory(self, kernel: str, size_bytes: int) -> None:
        """A block gets more than 48 KiB only on request."""
        from pycuda.driver import function_attribute

        self._module.get_function(kernel).set_attribute(function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES, size_bytes)

    def launch(
        self, kernel: str, grid: tuple[int, ...], block: tuple[int, ...], *arguments: object, shared_bytes: int = 0
    ) -> None:
        """Tensors, in GPU or pinned memory, are passed as pointers; Python's numbers as `int` and `float`."""
        self._module.get_function(kernel)(
            *map(_as_c, arguments), grid=grid, block=(*block, 1, 1)[:3], stream=self._stream, shared=shared_bytes
        )


def _as_c(argument: object) -> object:
    if isinstance(argument, Tensor):
        return np.uintp(argument.data_ptr())
    if isinstance(argument, float):
        return np.float32(argument)
    return np.int32(argument) if isinstance(argument, int) else argument
