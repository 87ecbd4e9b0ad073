"""The threads that kernels run on. They sleep between calls, where those of Numba's `parallel` would spin."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numba

_MOST_THREADS = 8  # the deepest layers divide into no more tasks


class Team:
    def __init__(self, size: int) -> None:
        self.size = size
        self._pool = ThreadPoolExecutor(size, "lanes")

    def run(self, function: Callable[[int], None]) -> None:
        """Call `function` with each number below `size`, all at once. The caller's own thread takes 0."""
        others = [self._pool.submit(function, member) for member in range(1, self.size)]
        function(0)
        for other in others:
            other.result()

    def close(self) -> None:
        self._pool.shutdown()


def default_size() -> int:
    """OMP_NUM_THREADS, as for PyTorch, or else the cores that this process may use."""
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    cores: int = numba.config.NUMBA_DEFAULT_NUM_THREADS
    return min(int(asked) if asked.isdecimal() and int(asked) else _MOST_THREADS, cores)
