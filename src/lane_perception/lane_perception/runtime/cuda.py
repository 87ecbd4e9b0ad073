"""The GPU path: one CUDA graph takes frames from pinned memory and leaves their lanes there."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import pycuda.driver as cuda
import torch
from torch import Tensor

from lane_perception.layout import COLUMNS, INPUT_HEIGHT, INPUT_WIDTH, PRIORS
from lane_perception.model_card import read_card
from lane_perception.runtime.base import Engine, Found, Runtime, Shot
from lane_perception.runtime.cuda_context import current, torch_context
from lane_perception.runtime.cuda_module import Stream
from lane_perception.runtime.cudnn_network import FusedNetwork, PlainNetwork
from lane_perception.runtime.engine_errors import EngineRefusedError, NoEngineError
from lane_perception.runtime.fused_backbone import INPUT_CHANNELS
from lane_perception.runtime.gpu_input import GpuInput
from lane_perception.runtime.gpu_lanes import GpuLanes
from lane_perception.runtime.lane_nms import KeptLanes
from lane_perception.runtime.preprocess import View
from lane_perception.runtime.tensor_cores import has_tensor_cores
from lanestack_core.frame import Frame
from lanestack_core.raw import RawFormat

_WARM_UP_RUNS = 2


class GpuNetwork(Protocol):
    """A `planar` network takes three float32 planes, and any other float16 pixels of INPUT_CHANNELS."""

    name: str
    planar: bool

    def enqueue(self, images: Tensor, predictions: Tensor, stream: Stream) -> None: ...


class CudaRuntime(Runtime):
    """There is a graph for one frame and a graph for `cameras`, so a missing camera calls for no new one."""

    def __init__(self, model: Path, cameras: int = 1, engine: Engine = "auto") -> None:
        self._cameras, self._decoding = cameras, read_card(model).decoding
        self._predictions = torch.empty((cameras, PRIORS, COLUMNS), device="cuda")
        with current(torch_context()):
            self._stream = cuda.Stream()
            self._network = self._open_network(model, engine)
            self._images = empty_images(cameras, self._network.planar)
            self._input, self._lanes = GpuInput(self._stream, cameras), GpuLanes(self._stream, cameras)
            self._graphs = {batch: self._capture(batch) for batch in {1, cameras}}
        torch.cuda.empty_cache()  # cuDNN's trials leave their workspaces there
        self.name = f"cuda ({torch.cuda.get_device_name()}, {self._network.name})"

    def run(self, frame: Frame, raw: RawFormat, view: View) -> KeptLanes:
        self._replay([Shot(frame, raw, view)])
        return self._lanes.kept(0)

    def detect(self, shots: Sequence[Shot]) -> list[Found]:
        found: list[Found] = []
        for first in range(0, len(shots), self._cameras):
            batch = shots[first : first + self._cameras]
            self._replay(batch)
            found += map(self._lanes.found, range(len(batch)))
        return found

    def close(self) -> None:
        torch.cuda.synchronize()
        for graph in self._graphs.values():
            graph.reset()
        self._input.close()
        torch.cuda.empty_cache()

    def _replay(self, shots: Sequence[Shot]) -> None:
        self._input.put(shots)
        self._graphs[1 if len(shots) == 1 else self._cameras].replay()
        torch.cuda.current_stream().synchronize()

    def _open_network(self, model: Path, engine: Engine) -> GpuNetwork:
        if engine != "cudnn":
            from lane_perception.runtime.tensorrt_network import TensorRtNetwork

            try:
                return TensorRtNetwork(model, self._cameras, build=engine == "tensorrt")
            except NoEngineError:
                pass
            except EngineRefusedError as error:
                self.warnings = [f"lanes run on cuDNN in place of TensorRT: {error}"]
        return FusedNetwork(model, self._stream) if has_tensor_cores() else PlainNetwork(model)

    def _enqueue(self, batch: int) -> None:
        images, predictions = self._images[:batch], self._predictions[:batch]
        self._input.enqueue(images)
        self._network.enqueue(images, predictions, self._stream)
        self._lanes.enqueue_nms(predictions, batch, self._decoding)
        self._lanes.enqueue_pixels(self._input.shots[:batch])

    def _capture(self, batch: int) -> torch.cuda.CUDAGraph:
        """The warm-up has cuDNN time its kernels and choose."""
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.ExternalStream(self._stream.handle)  # type: ignore[no-untyped-call]
        torch.cuda.synchronize()
        with torch.backends.cudnn.flags(enabled=True, benchmark=True), torch.cuda.stream(stream):
            for _ in range(_WARM_UP_RUNS):
                self._enqueue(batch)
            with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                self._enqueue(batch)
        return graph


def empty_images(cameras: int, planar: bool) -> Tensor:
    if planar:
        return torch.zeros((cameras, 3, INPUT_HEIGHT, INPUT_WIDTH), device="cuda")
    pixels = torch.zeros((cameras, INPUT_HEIGHT, INPUT_WIDTH, INPUT_CHANNELS), dtype=torch.half, device="cuda")
    return pixels.permute(0, 3, 1, 2)
