"""What each thread runs: it takes the next task until none is left."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numba

from lane_perception.runtime.cpu_kernels.convolve import direct
from lane_perception.runtime.cpu_kernels.resample import resample, sample
from lane_perception.runtime.cpu_kernels.simd import count_up
from lane_perception.runtime.cpu_kernels.task import Kind
from lane_perception.runtime.cpu_kernels.winograd import winograd
from lanestack_core.arrays import Array

_TAKEN, _DONE = 0, 1
_let_others_run = numba.types.ExternalFunction("sched_yield", numba.types.intc())


def _compile(sources: str) -> Callable[[Array, Array, Array, Array, Array], None]:
    """Numba's cache watches only this file and the closure, so the closure holds a hash of the kernels' sources."""

    def work(tasks: Array, counters: Array, maps: Array, constants: Array, scratch: Array) -> None:
        _ = sources
        number = count_up(counters, _TAKEN, 1)
        while number < len(tasks):
            task = tasks[number]
            while count_up(counters, _DONE, 0) < task.after:
                _let_others_run()
            if task.kind == Kind.DIRECT:
                direct(task, maps, constants, scratch)
            elif task.kind == Kind.RESAMPLE:
                resample(task, maps)
            elif task.kind == Kind.SAMPLE:
                sample(task, maps)
            else:
                winograd(task, maps, constants, scratch)
            count_up(counters, _DONE, 1)
            number = count_up(counters, _TAKEN, 1)

    return numba.njit(work, nogil=True, cache=True, error_model="numpy")  # type: ignore[no-any-return]


work = _compile(hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))).hexdigest())
