"""ROS 1 bags, of format 2.0."""

import struct
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from lanestack_core.bags.chunked import ChunkedStorage, Logged
from lanestack_core.bags.compression import unpack
from lanestack_core.bags.storage import DAMAGED, BagError, DamageError

MAGIC = b"#ROSBAG V2.0\n"

_MESSAGE, _CHUNK, _CHUNK_INFO, _CONNECTION = b"\2", b"\5", b"\6", b"\7"
_COMPRESSIONS = (b"none", b"bz2", b"lz4")
_MAX_HEADER_BYTES = 2**16  # real ones have under 200

Reader = Callable[[int, int], bytes]


class _Head(NamedTuple):
    """A record's header, and where its data begins and ends."""

    fields: dict[bytes, bytes]
    begin: int
    end: int

    def field(self, name: bytes) -> bytes:
        return self.fields.get(name, b"")

    def number(self, name: bytes, code: str = "<I") -> int:
        return int(struct.unpack(code, self.field(name))[0])

    def time_ns(self, name: bytes) -> int:
        seconds, nanoseconds = struct.unpack("<II", self.field(name))
        return int(seconds * 10**9 + nanoseconds)


class Ros1Storage(ChunkedStorage):
    _indexed = False

    def _read_index(self) -> bool:
        bag = _head(self._read, len(MAGIC))
        if bag.field(b"encryptor") not in (b"", b"rosbag/NoEncryptor"):
            raise BagError("it is encrypted: run `rosbag decrypt` first")
        if not (offset := bag.number(b"index_pos", "<Q")):
            raise DamageError
        for _ in range(bag.number(b"conn_count") + bag.number(b"chunk_count")):
            head = _head(self._read, offset)
            data, offset = _data(self._read, head), head.end
            if head.field(b"op") == _CHUNK_INFO:
                counts, chunk = dict(struct.iter_unpack("<II", data)), head.number(b"chunk_pos", "<Q")
                self.counts.update(counts)
                if counts:
                    self._add_span(head.time_ns(b"start_time"), chunk, chunk + 1, counts)
            elif head.field(b"op") == _CONNECTION:
                self._connect(head, data)
        self._indexed = self.counts.keys() <= self.channels.keys()
        return self._indexed

    def _top_level(self, begin: int, end: int) -> Iterator[tuple[int, Iterable[Logged]]]:
        offset = max(begin, len(MAGIC))
        while offset < end:
            try:
                head = _head(self._read, offset)
            except (DamageError, struct.error):
                if self._indexed:
                    self._warn(DAMAGED)
                return
            if head.field(b"op") == _CHUNK and head.begin == head.end and not self._indexed:
                head = head._replace(end=self._size)  # the recorder fills in its length when it closes the chunk
            offset = head.end
            yield offset, self._chunk(head) if head.field(b"op") == _CHUNK else self._plain(self._read, head)

    def _chunk(self, chunk: _Head) -> Iterator[Logged]:
        if chunk.field(b"compression") not in _COMPRESSIONS:
            raise DamageError
        records = unpack(self._read(chunk.begin, chunk.end - chunk.begin), chunk.field(b"compression").decode())

        def read(offset: int, size: int) -> bytes:
            return records[offset : offset + size]

        offset = 0
        while offset < max(len(records), chunk.number(b"size")):
            head = _head(read, offset)
            offset = head.end
            yield from self._plain(read, head)

    def _plain(self, read: Reader, head: _Head) -> Iterator[Logged]:
        if head.field(b"op") == _MESSAGE:
            yield head.time_ns(b"time"), head.number(b"conn"), _data(read, head)
        elif head.field(b"op") == _CONNECTION:
            self._connect(head, _data(read, head))

    def _connect(self, head: _Head, data: bytes) -> None:
        if head.number(b"conn") not in self.channels:
            names = (head.field(b"topic"), _fields(data).get(b"type", b""))
            topic, type_name = (name.decode(errors="replace") for name in names)
            self._add_channel(head.number(b"conn"), topic, type_name, "ros1")


def _head(read: Reader, offset: int) -> _Head:
    (length,) = struct.unpack("<I", read(offset, 4))
    if not 0 < length <= _MAX_HEADER_BYTES:
        raise DamageError
    header = read(offset + 4, length + 4)
    (data_length,) = struct.unpack_from("<I", header, length)
    return _Head(_fields(header[:length]), offset + length + 8, offset + length + 8 + data_length)


def _data(read: Reader, head: _Head) -> bytes:
    if len(data := read(head.begin, head.end - head.begin)) < head.end - head.begin:
        raise DamageError
    return data


def _fields(header: bytes) -> dict[bytes, bytes]:
    """Each is a length, then `name=value`."""
    fields, offset = {}, 0
    while offset < len(header):
        (length,) = struct.unpack_from("<I", header, offset)
        name, equals, value = header[offset + 4 : offset + 4 + length].partition(b"=")
        if not equals:
            raise DamageError
        fields[name], offset = value, offset + 4 + length
    return fields
