"""What MCAP and ROS 1 share: records in chunks, then an index that a recorder which is killed never writes."""

import heapq
import os
import struct
from abc import abstractmethod
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import count
from pathlib import Path

import numpy as np

from lanestack_core.bags.compression import check_size
from lanestack_core.bags.storage import CUT_OFF, DAMAGED, DamageError, Record, Storage
from lanestack_core.limits import MAX_IMAGE_BYTES

Logged = tuple[int, int, bytes]  # a message's time of logging, channel and data

_SPAN_BYTES = 2**20
_RECORD_OVERHEAD_BYTES = 300  # of Python's objects


class ChunkedStorage(Storage):
    """A span is a run of the file's top-level records: a chunk, or messages outside one. Each takes 32 bytes here."""

    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        super().__init__(path, warn)
        self._file = path.open("rb")
        self._size = os.fstat(self._file.fileno()).st_size
        self._spans = array("Q")
        self._channel_sets: dict[frozenset[int], int] = {}

    @abstractmethod
    def _read_index(self) -> bool:
        """Adds the channels, counts and spans. False if a whole file has no index of them."""

    @abstractmethod
    def _top_level(self, begin: int, end: int) -> Iterator[tuple[int, Iterable[Logged]]]:
        """Where each record that begins in this range ends, and its messages. Adds the channels that it meets."""

    def survey(self) -> None:
        try:
            indexed = self._read_index()
        except (DamageError, struct.error):
            indexed = False
            self._warn(CUT_OFF)
        if not indexed:
            self.counts.clear()
            self._spans = array("Q")
            self._scan()
        self.start_ns = min(self._spans[::4], default=0)

    def records(self, channels: Collection[int]) -> Iterator[Record]:
        """Spans that overlap in time are merged, for as long as they fit in memory."""
        wanted = [not each or not each.isdisjoint(channels) for each in self._channel_sets]
        spans = np.frombuffer(self._spans, np.uint64).reshape(-1, 4)
        waiting: list[tuple[int, int, Record]] = []
        order, held_bytes = count(), 0

        def release(until_ns: int) -> Iterator[Record]:
            nonlocal held_bytes
            while waiting and (waiting[0][0] <= until_ns or held_bytes > MAX_IMAGE_BYTES):
                record = heapq.heappop(waiting)[2]
                held_bytes -= len(record.data) + _RECORD_OVERHEAD_BYTES
                yield record

        for index in np.argsort(spans[:, 0], kind="stable"):
            start_ns, begin, end, channel_set = spans[index].tolist()
            for logged_ns, key, data in self._messages(begin, end) if wanted[channel_set] else ():
                if key in channels:
                    heapq.heappush(waiting, (logged_ns, next(order), Record(logged_ns, self.channels[key], data)))
                    held_bytes += len(data) + _RECORD_OVERHEAD_BYTES
                    yield from release(start_ns)
        yield from release(2**64)

    def close(self) -> None:
        self._file.close()

    def _read(self, offset: int, size: int) -> bytes:
        """Fewer bytes where the file ends."""
        size = min(size, self._size - offset)
        check_size(size)
        return os.pread(self._file.fileno(), size, offset) if size > 0 else b""

    def _add_span(self, start_ns: int, begin: int, end: int, channels: Iterable[int]) -> None:
        """Without channels, it may hold any."""
        channel_set = self._channel_sets.setdefault(frozenset(channels), len(self._channel_sets))
        self._spans.extend((start_ns, min(begin, self._size), min(end, self._size), channel_set))

    def _scan(self) -> None:
        begin, start_ns, channels = 0, 2**64 - 1, set()
        for end, messages in self._top_level(0, self._size):
            for logged_ns, key, _ in self._whole(messages, end):
                if key in self.channels:
                    self.counts[key] += 1
                    start_ns = min(start_ns, logged_ns)
                    channels.add(key)
            if channels and end - begin >= _SPAN_BYTES:
                self._add_span(start_ns, begin, end, channels)
                begin, start_ns, channels = end, 2**64 - 1, set()
        if channels:
            self._add_span(start_ns, begin, self._size, channels)

    def _messages(self, begin: int, end: int) -> Iterator[Logged]:
        for record_end, messages in self._top_level(begin, end):
            yield from self._whole(messages, record_end)

    def _whole(self, messages: Iterable[Logged], end: int) -> Iterator[Logged]:
        """Those before any damage."""
        try:
            yield from messages
        except (DamageError, struct.error):
            self._warn(CUT_OFF if end >= self._size else DAMAGED)
