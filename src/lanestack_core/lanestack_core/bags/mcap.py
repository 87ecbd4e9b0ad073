"""MCAP files, by https://mcap.dev/spec."""

import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from lanestack_core.bags.chunked import ChunkedStorage, Logged
from lanestack_core.bags.compression import unpack
from lanestack_core.bags.storage import DAMAGED, DamageError

MAGIC = b"\x89MCAP0\r\n"

_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _CHUNK_INDEX, _STATISTICS = 2, 3, 4, 5, 6, 8, 11
_HEAD = struct.Struct("<BQ")  # a record's opcode and length
_END = struct.Struct("<BQQ12x8s")  # the footer, with the summary's offset, and the magic
_MESSAGE_HEAD = struct.Struct("<H4xQ8x")  # channel and time of logging
_COMPRESSIONS = ("", "zstd", "lz4")


class McapStorage(ChunkedStorage):
    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        super().__init__(path, warn)
        self._schemas: dict[int, str] = {}
        self._closed = False

    def _read_index(self) -> bool:
        footer = max(self._size - _END.size, 0)
        opcode, _, summary, magic = _END.unpack(self._read(footer, _END.size))
        if (opcode, magic) != (_FOOTER, MAGIC):
            raise DamageError
        self._closed = True
        for opcode, begin, end in self._heads(summary or footer, footer):
            body = self._read(begin, end - begin) if opcode in (_SCHEMA, _CHANNEL, _CHUNK_INDEX, _STATISTICS) else b""
            if opcode == _CHUNK_INDEX:
                start_ns, _, offset, length = struct.unpack_from("<4Q", body)
                self._add_span(start_ns, offset, offset + length, _by_channel(body, 32))
            elif opcode == _STATISTICS:
                self.counts.update(_by_channel(body, 42))
            else:
                self._define(opcode, body)
        named = all(key in self.channels and self.channels[key].type for key in self.counts)
        return bool(self._spans and self.counts and named)

    def _top_level(self, begin: int, end: int) -> Iterator[tuple[int, Iterable[Logged]]]:
        for opcode, body_begin, body_end in self._heads(max(begin, len(MAGIC)), end):
            if opcode in (_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK):
                yield body_end, self._record(opcode, body_begin, body_end - body_begin)

    def _heads(self, offset: int, end: int) -> Iterator[tuple[int, int, int]]:
        """Each record's opcode, and where its body begins and ends. A power loss may leave zeros, which are none."""
        while offset < end and len(head := self._read(offset, _HEAD.size)) == _HEAD.size:
            opcode, length = _HEAD.unpack(head)
            begin, offset = offset + _HEAD.size, offset + _HEAD.size + length
            if self._closed and (not opcode or offset > self._size):
                self._warn(DAMAGED)
                return
            if opcode in (0, _FOOTER):
                return
            yield opcode, begin, offset

    def _record(self, opcode: int, begin: int, length: int) -> Iterator[Logged]:
        body = self._read(begin, length)
        if opcode == _CHUNK:
            yield from self._chunk(body, cut=len(body) < length)
        elif len(body) == length:
            yield from self._plain(opcode, body)

    def _chunk(self, body: bytes, cut: bool) -> Iterator[Logged]:
        size, checksum = struct.unpack_from("<16xQI", body)
        compression, offset = _text(body, 28)
        if compression not in _COMPRESSIONS:
            raise DamageError
        (length,) = struct.unpack_from("<Q", body, offset)
        records = unpack(body[offset + 8 : offset + 8 + length], compression)
        if checksum and not cut and len(records) == size and zlib.crc32(records) != checksum:
            raise DamageError
        offset = 0
        while offset < size:
            opcode, length = _HEAD.unpack_from(records, offset)
            begin, offset = offset + _HEAD.size, offset + _HEAD.size + length
            if not opcode or offset > len(records):
                raise DamageError
            yield from self._plain(opcode, records[begin:offset])

    def _plain(self, opcode: int, body: bytes) -> Iterator[Logged]:
        if opcode == _MESSAGE:
            channel, logged_ns = _MESSAGE_HEAD.unpack_from(body)
            yield logged_ns, channel, body[_MESSAGE_HEAD.size :]
        else:
            self._define(opcode, body)

    def _define(self, opcode: int, body: bytes) -> None:
        if opcode == _SCHEMA:
            self._schemas[struct.unpack_from("<H", body)[0]] = _text(body, 2)[0][:256]
        elif opcode == _CHANNEL:
            key, schema = struct.unpack_from("<HH", body)
            if key not in self.channels or not self.channels[key].type:
                topic, offset = _text(body, 4)
                self._add_channel(key, topic, self._schemas.get(schema, ""), _text(body, offset)[0])


def _text(body: bytes, offset: int) -> tuple[str, int]:
    """With the offset after it."""
    data = _sized(body, offset)
    return data.decode(errors="replace"), offset + 4 + len(data)


def _by_channel(body: bytes, offset: int) -> dict[int, int]:
    return dict(struct.iter_unpack("<HQ", _sized(body, offset)))


def _sized(body: bytes, offset: int) -> bytes:
    (length,) = struct.unpack_from("<I", body, offset)
    if offset + 4 + length > len(body):
        raise DamageError
    return body[offset + 4 : offset + 4 + length]
