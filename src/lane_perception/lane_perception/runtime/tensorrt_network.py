"""The network as a TensorRT engine, between our two kernels."""

from pathlib import Path

import pycuda.driver as cuda
from torch import Tensor

from lane_perception.runtime.engine_errors import NoEngineError


class TensorRtNetwork:
    planar = True
    name: str

    def __init__(self, model: Path, cameras: int, build: bool) -> None:
        raise NoEngineError(model)

    def enqueue(self, images: Tensor, predictions: Tensor, stream: cuda.Stream) -> None:
        raise NotImplementedError
