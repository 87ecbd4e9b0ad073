"""The NMS kernel's time, beside its NumPy twin's."""

from collections.abc import Sequence

import numpy as np
import pycuda.driver as cuda
import torch

from lane_perception.benchmark.measure import hardware, percentiles, wall_times_ms
from lane_perception.benchmark.plain import PlainDetector
from lane_perception.layout import PRIORS
from lane_perception.runtime.cuda_context import current, torch_context
from lane_perception.runtime.gpu_lanes import GpuLanes
from lane_perception.runtime.lane_nms import keep_lanes
from lane_perception.stage import LaneSettings
from lanestack_core.camera import Camera
from lanestack_core.frame import Frame

_ANY_SCORE = 1e-30


def benchmark_nms(settings: LaneSettings, frames: Sequence[Frame], camera: Camera, count: int) -> dict[str, object]:
    """With no threshold on the score, so that every prior is a candidate.

    The kernel is timed by the GPU's clock, in a graph that runs it once for each of `frames`.
    """
    detector = PlainDetector(settings.model_path, camera, "cuda")
    predictions = list(detector.predict(frames).contiguous())
    decoding = detector.card.decoding.model_copy(update={"min_score": _ANY_SCORE})

    graph, times_ms = torch.cuda.CUDAGraph(), np.empty(count)
    with current(torch_context()):
        stream = cuda.Stream()
        lanes = GpuLanes(stream)
        with torch.cuda.graph(graph, stream=torch.cuda.ExternalStream(stream.handle)):  # type: ignore[no-untyped-call]
            for image in predictions:
                lanes.enqueue_nms(image, 1, decoding)
        start, end = cuda.Event(), cuda.Event()
        for index in range(count):
            start.record()
            graph.replay()
            times_ms[index] = end.record().synchronize().time_since(start) / len(predictions)

    plain = wall_times_ms(lambda image: keep_lanes(image.cpu().numpy(), decoding), predictions, count, lambda: None)
    return {
        **percentiles(times_ms),
        **percentiles(plain, "baseline_"),
        "candidates": PRIORS,
        "kept": len(lanes.kept(0).priors),
        "hardware": hardware(True),
        "baseline": "a copy to the host, and NumPy",
    }
