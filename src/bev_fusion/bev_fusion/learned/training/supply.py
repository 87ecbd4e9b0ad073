"""Worker processes prepare clips on the host, ahead of the training."""

import multiprocessing
import os
import pickle
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Generic, TypeVar

from lanestack_core.errors import InputError

Prepared = TypeVar("Prepared")

# Not NUMBA_NUM_THREADS: once its threads run, Numba refuses to compile in a process where that has changed.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
_AHEAD = 2  # jobs for each worker
_MOST_FAILURES = 5  # in a row


class Supply(Generic[Prepared]):
    """`prepare` gives what belongs to a number, and must be picklable. One job that fails does not end a long run."""

    def __init__(
        self, prepare: Callable[[int], Sequence[Prepared]], first: int, workers: int, warn: Callable[[str], None]
    ) -> None:
        self.next = first
        self._prepare, self._workers, self._warn, self._failures = prepare, workers, warn, 0
        self._ready: list[Prepared] = []
        self._jobs: set[Future[Path]] = set()
        self._folder = TemporaryDirectory(prefix="lanestack-clips-")
        for name in _THREAD_VARIABLES if workers else ():
            os.environ.setdefault(name, "1")
        self._pool = ProcessPoolExecutor(max(workers, 1), multiprocessing.get_context("spawn"), _start_worker)
        self._order()

    def take(self, count: int, patient: bool) -> list[Prepared]:
        """So many, or nothing if they are not ready and it is not `patient`."""
        while len(self._ready) < count:
            if not self._workers:
                self.next += 1
                self._collect(partial(self._prepare, self.next - 1))
                continue
            done, _ = wait(self._jobs, None if patient else 0, FIRST_COMPLETED)
            if not done:
                return []
            self._jobs.remove(job := done.pop())
            self._collect(partial(_fetch, job))
            self._order()
        taken, self._ready = self._ready[:count], self._ready[count:]
        return taken

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._folder.cleanup()

    def _order(self) -> None:
        while len(self._jobs) < _AHEAD * self._workers:
            self._jobs.add(self._pool.submit(_work, self._prepare, self.next, Path(self._folder.name)))
            self.next += 1

    def _collect(self, result: Callable[[], Sequence[Prepared]]) -> None:
        try:
            self._ready += result()
            self._failures = 0
        except Exception as error:
            self._failures += 1
            if self._failures >= _MOST_FAILURES:
                raise
            self._warn(f"A clip is left out: {error if isinstance(error, InputError) else repr(error)}")


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the training decides
    os.nice(10)  # it must not hold up the process that feeds the GPU
    Thread(target=_end_with_the_parent, daemon=True).start()


def _end_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(prepare: Callable[[int], Sequence[Prepared]], number: int, folder: Path) -> Path:
    """Through a file, since reading tens of megabytes from a pipe would hold the training's interpreter."""
    path = folder / f"{number}.pickle"
    path.write_bytes(pickle.dumps(prepare(number), pickle.HIGHEST_PROTOCOL))
    return path


def _fetch(job: Future[Path]) -> Sequence[Prepared]:
    path = job.result()
    prepared: Sequence[Prepared] = pickle.loads(path.read_bytes())
    path.unlink()
    return prepared
