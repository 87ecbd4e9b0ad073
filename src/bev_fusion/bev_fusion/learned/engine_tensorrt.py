"""The network's inputs and outputs, on TensorRT. This needs TensorRT to import."""

import torch

from bev_fusion.learned.network.step import FOR_THE_HOST, Inputs, Outputs, Ready
from lanestack_core.engines.tensorrt_calls import LoadedPlan, PlanBuilder


class TensorRtEngine:
    """An `Engine`. Its tensors stay where they are, so each run overwrites the last one's outputs."""

    def __init__(self, plan: bytes, device: torch.device) -> None:
        self._plan, self._is_cuda = LoadedPlan(plan, {}), device.type == "cuda"
        self._tensors = self._plan.allocate(device)

    def __call__(self, inputs: Inputs, ready: Ready) -> Outputs:
        for name, tensor in inputs._asdict().items():
            self._tensors[name].copy_(tensor)  # the memory is kept in bfloat16, and TensorRT knows no strides
        self._plan.enqueue(self._tensors, torch.cuda.current_stream().cuda_stream if self._is_cuda else 0)
        for name in FOR_THE_HOST:
            ready(name, self._tensors[name])
        return Outputs(*(self._tensors[name] for name in Outputs._fields))


class TensorRtBuilder(PlanBuilder):
    """The graph fixes the number of cameras, so no shape is left open."""

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self.device = device

    def build(self, graph: bytes, batch: int) -> bytes:
        return self.plan(graph, {})

    def load(self, plan: bytes, batch: int) -> TensorRtEngine:
        return TensorRtEngine(plan, self.device)
