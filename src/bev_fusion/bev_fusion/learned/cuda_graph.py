"""Thousands of small kernels in one launch. From Python, the host would take longer over them than the GPU does."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

Result = TypeVar("Result")


def as_cuda_graph(work: Callable[[], Result]) -> Callable[[], Result]:
    """`work` must use the same tensors each time, and do no harm when it is repeated."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()  # type: ignore[no-untyped-call]
    stream.wait_stream(torch.cuda.current_stream())
    with torch.backends.cudnn.flags(enabled=True, benchmark=True):
        with torch.cuda.stream(stream):
            # cuBLAS keeps its workspace. Made later, it would pin one of the large blocks that cuDNN tries things in.
            torch.cuda.empty_cache()
            torch.cuda.current_blas_handle()  # type: ignore[no-untyped-call]
            work()
            work()
        stream.synchronize()
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            outputs = work()

    def replay() -> Result:
        graph.replay()
        return outputs

    return replay


def side_by_side(works: Sequence[Callable[[], Result]], streams: Sequence["torch.cuda.Stream"]) -> list[Result]:
    """Each on a stream of its own, so that in a graph their small kernels overlap. Without streams, one by one."""
    if not streams:
        return [work() for work in works]
    results, main = [], torch.cuda.current_stream()
    for work, stream in zip(works, streams, strict=False):
        stream.wait_stream(main)
        with torch.cuda.stream(stream):
            results.append(work())
    for stream in streams[: len(works)]:
        main.wait_stream(stream)
    return results
