"""Copies shared between threads: one core copies a frame about as fast as a large GPU finds its lanes.

Plain queues hand the work over, since an executor's futures take a tenth of a whole batch's time.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread

import numpy as np

from lanestack_core.arrays import Array

_MOST_THREADS = 8
_FEWEST_PIECES = 4

_Piece = tuple[Array, Array, SimpleQueue[Exception | None]]  # target, source, and where to say that it is done


class ParallelCopier:
    def __init__(self) -> None:
        self._untaken: SimpleQueue[_Piece | None] = SimpleQueue()
        self._helpers = min(_MOST_THREADS, len(os.sched_getaffinity(0))) - 1
        for _ in range(self._helpers):
            Thread(target=self._help, name="copier", daemon=True).start()

    def copy(self, pairs: Sequence[tuple[Array, Array]]) -> None:
        """Copy each (target, source). The caller takes pieces too, and never waits for a helper to be scheduled."""
        done: SimpleQueue[Exception | None] = SimpleQueue()
        pieces = 0
        for target, source in pairs:
            rows = -(-len(source) * len(pairs) // _FEWEST_PIECES)
            for top in range(0, len(source), rows):
                self._untaken.put((target[top : top + rows], source[top : top + rows], done))
                pieces += 1
        with suppress(Empty):
            while piece := self._untaken.get_nowait():
                _copy(*piece)
        for _ in range(pieces):
            if error := done.get():
                raise error

    def close(self) -> None:
        for _ in range(self._helpers):
            self._untaken.put(None)
        self._helpers = 0

    def _help(self) -> None:
        while piece := self._untaken.get():
            _copy(*piece)
            del piece  # a frame may be a view of a ring or of a driver's buffer, which must not be held


def _copy(target: Array, source: Array, done: SimpleQueue[Exception | None]) -> None:
    try:
        np.copyto(target, source)
    except Exception as error:
        done.put(error)
    else:
        done.put(None)
