"""Copies shared between threads: one core copies a frame about as fast as a large GPU finds its lanes."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from lanestack_core.arrays import Array

_HELPERS = 3
_FEWEST_PIECES = 4


class ParallelCopier:
    def __init__(self) -> None:
        self._helpers = ThreadPoolExecutor(_HELPERS, "copier")

    def copy(self, pairs: Sequence[tuple[Array, Array]]) -> None:
        """Copy each (target, source). The caller takes pieces too, and never waits for a helper to be scheduled."""
        pieces = []
        for target, source in pairs:
            rows = -(-len(source) * len(pairs) // _FEWEST_PIECES)
            pieces += [(target[top : top + rows], source[top : top + rows]) for top in range(0, len(source), rows)]
        untaken = iter(pieces)
        helpers = [self._helpers.submit(_copy, untaken) for _ in range(min(_HELPERS, len(pairs)))]
        _copy(untaken)
        for helper in helpers:
            if not helper.cancel():
                helper.result()

    def close(self) -> None:
        self._helpers.shutdown()


def _copy(pieces: Iterator[tuple[Array, Array]]) -> None:
    for target, source in pieces:
        np.copyto(target, source)
