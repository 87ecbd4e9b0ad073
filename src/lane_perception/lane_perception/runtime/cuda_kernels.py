"""The GPU's pre-processing and NMS by themselves, for one frame at a time. Call these with a CUDA context current."""

import numpy as np

from lane_perception.layout import INPUT_HEIGHT, INPUT_WIDTH
from lane_perception.model_card import Decoding
from lane_perception.runtime.base import Shot
from lane_perception.runtime.cuda_module import Stream
from lane_perception.runtime.gpu_input import GpuInput
from lane_perception.runtime.gpu_lanes import GpuLanes
from lane_perception.runtime.lane_nms import KeptLanes
from lane_perception.runtime.preprocess import View
from lanestack_core.frame import Frame
from lanestack_core.raw import RawFormat


class Preprocessor:
    def __init__(self, stream: Stream) -> None:
        self._input = GpuInput(stream)

    def launch(self, frame: Frame, raw: RawFormat, view: View, out: int) -> None:
        """Fill the (INPUT_HEIGHT, INPUT_WIDTH, 3) float16 image at address `out`. The last launch must have ended."""
        self._input.put([Shot(frame, raw, view)])
        self._input.enqueue_at(np.uintp(out), 1, 16, (INPUT_HEIGHT * INPUT_WIDTH * 3, 1, 3))


class LaneNms:
    def __init__(self, stream: Stream) -> None:
        self._stream, self._lanes = stream, GpuLanes(stream)

    def keep_lanes(self, predictions: int, decoding: Decoding) -> KeptLanes:
        """Choose among the float32 predictions at that address, and wait for the result."""
        self._lanes.enqueue_nms(np.uintp(predictions), 1, decoding)
        self._stream.synchronize()
        return self._lanes.kept(0)
