"""rosbag2's SQLite files, which are never written to."""

import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from lanestack_core.bags.compression import check_size
from lanestack_core.bags.storage import CUT_OFF, DAMAGED, BagError, Record, Storage
from lanestack_core.limits import MAX_IMAGE_BYTES

MAGIC = b"SQLite format 3\0"

_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql LIKE 'CREATE TABLE%'"  # a view can run for ever
_MAX_SKIPPED_ROWS = 2**24


class SqliteStorage(Storage):
    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        super().__init__(path, warn)
        path = path.resolve()
        with path.open("rb") as file:
            header = file.read(32)
        self._page_bytes = int.from_bytes(header[16:18], "big")
        self._page_bytes = self._page_bytes if self._page_bytes > 1 else 2**16
        size = path.stat().st_size
        self._cut = size < self._page_bytes * int.from_bytes(header[28:32], "big")
        self._ends_mid_page = size % self._page_bytes != 0
        # A killed recorder's last messages are in its write-ahead log. Without one, no file is made beside the bag.
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        self._database = sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, check_same_thread=False)
        self._database.text_factory = lambda text: text.decode(errors="replace")

    def survey(self) -> None:
        self._database.execute("PRAGMA trusted_schema = OFF")
        self._database.execute("PRAGMA writable_schema = ON")  # makes SQLite accept a file that lacks pages
        if not {("topics",), ("messages",)} <= set(self._database.execute(_TABLES)):
            raise BagError("this database has no tables of topics and messages")
        for key, *names in self._database.execute("SELECT id, name, type, serialization_format FROM topics"):
            self._add_channel(key, *map(str, names))
        if self._cut:
            self._warn(CUT_OFF)
        self.start_ns = 2**63
        for logged_ns, key, _ in self._rows("0", "1", "id"):
            self.counts[key] += 1
            self.start_ns = min(self.start_ns, logged_ns)

    def records(self, channels: Collection[int]) -> Iterator[Record]:
        column = f"CASE WHEN length(data) > {MAX_IMAGE_BYTES} THEN length(data) ELSE data END"
        keys = ", ".join(str(key) for key in channels if isinstance(key, int))
        last = None
        for logged_ns, key, data in self._rows(column, f"topic_id IN ({keys})", "timestamp, id"):
            if isinstance(data, int):
                check_size(data)
            elif isinstance(data, bytes):
                yield from [last] if last else []
                last = Record(logged_ns, self.channels[key], data)
        # SQLite fills the rest of a page that is cut with zeros, and does not say so.
        if last and not (self._ends_mid_page and len(last.data) > self._page_bytes - 64 and last.data[-1] == 0):
            yield last

    def close(self) -> None:
        self._database.close()

    def _rows(self, column: str, condition: str, order: str) -> Iterator[tuple[int, int, Any]]:
        """Time of logging, channel and the column. From any damage on, row by row in the order of recording."""
        select = f"SELECT id, timestamp, topic_id, {column} FROM messages WHERE {condition}"
        after, skip = 0, 1
        if not self._cut:
            with suppress(sqlite3.DatabaseError):
                for row in self._database.execute(f"{select} ORDER BY {order}"):
                    if self._is_sound(row):
                        after = max(after, row[0])
                        yield row[1:]
                return
            self._warn(DAMAGED)
        while skip <= _MAX_SKIPPED_ROWS and after < 2**62:
            try:
                row = self._database.execute(f"{select} AND id > ? ORDER BY id LIMIT 1", [after]).fetchone()
            except sqlite3.DatabaseError:
                row = ()
            if row is None:
                return
            if row and self._is_sound(row) and row[0] > after:
                after, skip = row[0], 1
                yield row[1:]
            else:
                after, skip = after + skip, skip * 2

    def _is_sound(self, row: tuple[Any, ...]) -> bool:
        return isinstance(row[0], int) and isinstance(row[1], int) and row[2] in self.channels
