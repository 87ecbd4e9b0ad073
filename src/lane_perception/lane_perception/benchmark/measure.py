"""Times and memory, as the benchmarks report them."""

import os
import resource
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch

from lanestack_core.arrays import Array

Input = TypeVar("Input")


def wall_times_ms(
    work: Callable[[Input], object], inputs: Sequence[Input], count: int, advance: Callable[[], None]
) -> Array:
    times_ms = np.empty(count)
    for index in range(count):
        given = inputs[index % len(inputs)]
        started = time.perf_counter()
        work(given)
        times_ms[index] = (time.perf_counter() - started) * 1e3
        advance()
    return times_ms


def percentiles(times_ms: Array, prefix: str = "") -> dict[str, float]:
    return {f"{prefix}p{rank}_ms": round(float(np.percentile(times_ms, rank)), 4) for rank in (50, 99)}


def memory_mib(on_gpu: bool) -> dict[str, float]:
    """The process's resident memory, and what is in use on the whole GPU. On a Jetson that is the board's memory."""
    used = {"host": int(Path("/proc/self/statm").read_text(encoding="ascii").split()[1]) * resource.getpagesize()}
    if on_gpu:
        free, total = torch.cuda.mem_get_info()
        used["gpu"] = total - free
    return {where: round(size / 2**20, 1) for where, size in used.items()}


def hardware(on_gpu: bool) -> str:
    return torch.cuda.get_device_name() if on_gpu else f"{os.uname().machine} CPU, {os.cpu_count()} cores"
