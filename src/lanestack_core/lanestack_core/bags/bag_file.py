"""A ROS 1 or ROS 2 bag as a stream of standard messages."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from lanestack_core.bags.compression import ZSTD_MAGIC, unpack
from lanestack_core.bags.parts import find_parts, open_part
from lanestack_core.bags.storage import BagError, Record, Storage
from lanestack_core.errors import InputError
from lanestack_core.limits import MAX_MESSAGE_BYTES
from lanestack_core.ros import Message
from lanestack_core.ros.typestore import deserialise

_MAX_WARNINGS = 20


class _Part(NamedTuple):
    start_ns: int
    path: Path
    topics: frozenset[str]


class BagFile:
    """`types` and `counts` are by topic, for those that have messages, and `silent` has the others' types.

    `damaged` counts the messages that were left out. The bag's own type definitions are never parsed.
    """

    def __init__(self, path: Path, files: ExitStack) -> None:
        self.types: dict[str, str] = {}
        self.silent: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self.damaged: Counter[str] = Counter()
        self.warnings: list[str] = []
        self._path, self._files = path, files
        self._parts: list[_Part] = []
        self._kept: dict[Path, Storage] = {}
        paths, refusals = find_parts(path, self._warn), []
        for each in paths:
            try:
                with self._open(each) as storage:
                    self._add(each, storage)
            except InputError as error:  # a power loss leaves the last file empty
                refusals.append(error)
                self._warn(f"{each.name} is left out, being {error.cause}")
        if not self._parts:
            raise refusals[0] if refusals else InputError(path, "holds no bag")
        self._parts.sort(key=attrgetter("start_ns"))

    def messages(self, topics: Collection[str | None]) -> Generator[tuple[str, int, Message], None, None]:
        """Topic, time of logging and message, in the order of that time.

        Files that share the first of the topics follow one another. Others, such as one of odometry, run beside them.
        """
        sequences = defaultdict(list)
        for part in self._parts:
            if leading := next((topic for topic in topics if topic in part.topics), None):
                sequences[leading].append(part.path)
        with ExitStack() as reading:
            streams = [reading.enter_context(closing(self._records(paths, topics))) for paths in sequences.values()]
            for record in heapq.merge(*streams, key=attrgetter("logged_ns")):
                if (message := self._decode(record)) is not None:
                    yield record.channel.topic, record.logged_ns, message

    def first(self, topic: str | None) -> Message | None:
        with closing(self.messages([topic])) as messages:
            return next((message for _, _, message in messages), None)

    def _add(self, path: Path, storage: Storage) -> None:
        held = set()
        for key, (topic, type_name, _) in storage.channels.items():
            if storage.counts[key] and self.types.setdefault(topic, type_name) == type_name:
                self.counts[topic] += storage.counts[key]
                self.silent.pop(topic, None)
                held.add(topic)
            elif topic not in self.types:
                self.silent[topic] = type_name
        self._parts.append(_Part(storage.start_ns, path, frozenset(held)))

    @contextmanager
    def _open(self, path: Path) -> Iterator[Storage]:
        """The first file stays open, and the others only while they are read, so few are unpacked at a time."""
        if not self._kept:
            self._kept[path] = self._files.enter_context(open_part(path, self._warn))
        if path in self._kept:
            yield self._kept[path]
        else:
            with open_part(path, self._warn) as storage:
                yield storage

    def _records(self, paths: list[Path], topics: Collection[str | None]) -> Generator[Record, None, None]:
        for path in paths:
            with self._open(path) as storage:
                channels = storage.channels.items()
                keys = {
                    key for key, each in channels if each.topic in topics and each.type == self.types.get(each.topic)
                }
                try:
                    for record in storage.records(keys):
                        packed = record.channel.encoding == "cdr" and record.data.startswith(ZSTD_MAGIC)
                        yield record._replace(data=unpack(record.data, "zstd")) if packed else record
                except BagError as error:
                    raise InputError(path, f"not a readable bag: {error}") from error

    def _decode(self, record: Record) -> Message | None:
        topic, type_name, encoding = record.channel
        if len(record.data) > MAX_MESSAGE_BYTES and not type_name.endswith("Image"):
            raise InputError(self._path, f"a message on {topic} is beyond the limit of {MAX_MESSAGE_BYTES >> 20} MiB")
        if (message := deserialise(type_name, record.data, encoding)) is None:
            self.damaged[topic] += 1
            self._warn(f"messages on {topic} are left out where they are damaged, or no {type_name}")
        return message

    def _warn(self, news: str) -> None:
        if news not in self.warnings and len(self.warnings) < _MAX_WARNINGS:
            self.warnings.append(news)
