"""The lane network's one input and one output, on TensorRT. PyTorch's CUDA context must be current."""

import torch
from torch import Tensor

from lane_perception.layout import COLUMNS, INPUT_HEIGHT, INPUT_WIDTH, PRIORS
from lanestack_core.arrays import Array
from lanestack_core.engines.tensorrt_calls import LoadedPlan, PlanBuilder, Shapes


def _shapes(batch: int) -> Shapes:
    return {"images": (batch, 3, INPUT_HEIGHT, INPUT_WIDTH)}


class TensorRtEngine:
    def __init__(self, plan: bytes, batch: int) -> None:
        self._plan = LoadedPlan(plan, _shapes(batch))

    def enqueue(self, images: Tensor, predictions: Tensor, stream: int) -> None:
        self._plan.enqueue({"images": images, "predictions": predictions}, stream)

    def infer(self, images: Array) -> Array:
        stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        with torch.cuda.stream(stream):
            uploaded = torch.from_numpy(images).cuda()
            predictions = torch.full((len(images), PRIORS, COLUMNS), torch.nan, device="cuda")
            self.enqueue(uploaded, predictions, stream.cuda_stream)
            return predictions.cpu().numpy()


class TensorRtBuilder(PlanBuilder):
    load = TensorRtEngine

    def build(self, graph: bytes, batch: int) -> bytes:
        return self.plan(graph, _shapes(batch))
