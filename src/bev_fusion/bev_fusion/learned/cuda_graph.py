"""Thousands of small kernels in one launch. From Python, the host would take longer over them than the GPU does."""

from collections.abc import Callable
from typing import TypeVar

import torch

Result = TypeVar("Result")


def as_cuda_graph(work: Callable[[], Result]) -> Callable[[], Result]:
    """`work` must use the same tensors each time, and do no harm when it is repeated."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()  # type: ignore[no-untyped-call]
    stream.wait_stream(torch.cuda.current_stream())
    with torch.backends.cudnn.flags(enabled=True, benchmark=True):
        with torch.cuda.stream(stream):
            work()
            work()
        stream.synchronize()
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            outputs = work()

    def replay() -> Result:
        graph.replay()
        return outputs

    return replay
