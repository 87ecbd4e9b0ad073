"""The CPU path, in float32."""

from pathlib import Path

import onnxruntime

from lane_perception.model_card import read_card
from lane_perception.runtime.base import Runtime
from lane_perception.runtime.cpu_kernels.team import Team, default_size
from lane_perception.runtime.cpu_kernels.warp import preprocess_into
from lane_perception.runtime.cpu_network import CpuNetwork
from lane_perception.runtime.lane_nms import KeptLanes, keep_lanes
from lane_perception.runtime.preprocess import View
from lanestack_core.frame import Frame
from lanestack_core.raw import RawFormat


class CpuRuntime(Runtime):
    def __init__(self, model: Path) -> None:
        self._team = Team(default_size())
        threads = f"{self._team.size} thread{'s' * (self._team.size > 1)}"
        self.name = f"cpu (ONNX Runtime {onnxruntime.__version__} and Numba, float32, {threads})"
        self._decoding = read_card(model).decoding
        self._network = CpuNetwork(model, self._team)
        self._network.run()  # loads or compiles the kernels, which the first frame should not wait for

    def run(self, frame: Frame, raw: RawFormat, view: View) -> KeptLanes:
        preprocess_into(self._network.image, frame, raw, view)
        return keep_lanes(self._network.run(), self._decoding)

    def close(self) -> None:
        self._team.close()
        del self._network
