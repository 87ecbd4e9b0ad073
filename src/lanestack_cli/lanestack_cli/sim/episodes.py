"""A suite's episodes, each in this process or spread over several."""

import multiprocessing
import os
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from contextlib import closing
from multiprocessing.synchronize import Event as SharedEvent
from threading import Event, Thread

from lanestack_cli.interruption import end_with_the_command
from lanestack_cli.job import Job
from lanestack_cli.sim.garage import Garage
from lanestack_cli.sim.report import Driven

_MOST_PROCESSES = 8  # each holds a world, and perhaps a network and a GPU context
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
_POLL_S = 0.2


def drive_all(jobs: Sequence[Job], processes: int | None, interrupted: Event) -> Iterator[Driven]:
    """As they finish. After an interruption, those that are under way are left out."""
    cores = len(os.sched_getaffinity(0))
    processes = min(processes or min(cores, _MOST_PROCESSES), len(jobs))
    if processes > 1:
        yield from _in_parallel(jobs, processes, max(cores // processes, 1), interrupted)
        return
    with closing(Garage(interrupted.is_set)) as garage:
        for job in jobs:
            if (result := garage.drive(job)) is None:
                return
            yield result


def _in_parallel(jobs: Sequence[Job], processes: int, threads: int, interrupted: Event) -> Iterator[Driven]:
    for name in _THREAD_VARIABLES:
        os.environ.setdefault(name, str(threads))
    context = multiprocessing.get_context("spawn")  # neither CUDA nor a thread survives a fork
    stop = context.Event()
    pool = ProcessPoolExecutor(processes, context, _start_worker, (stop,))
    try:
        waiting = {pool.submit(_drive_in_worker, job) for job in jobs}
        while waiting and not interrupted.is_set():
            done, waiting = wait(waiting, _POLL_S, FIRST_COMPLETED)
            yield from (result for future in done if not interrupted.is_set() and (result := future.result()))
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


_garage: Garage


def _start_worker(stop: SharedEvent) -> None:
    global _garage
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command decides
    Thread(target=end_with_the_command, daemon=True).start()
    _garage = Garage(stop.is_set)


def _drive_in_worker(job: Job) -> Driven | None:
    return _garage.drive(job)
