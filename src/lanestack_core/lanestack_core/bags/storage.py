"""One file of a bag, whatever its format."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from lanestack_core.limits import MAX_TOPICS

CUT_OFF = "is cut off, or was never closed: its whole messages are read"
DAMAGED = "is damaged in places: the messages there are left out"


class BagError(Exception):
    """The file cannot be read at all, or is beyond a limit."""


class DamageError(Exception):
    """A part of the file makes no sense. The rest may."""


class Channel(NamedTuple):
    """`encoding` is `cdr` or `ros1`, unless another program than ROS wrote the messages."""

    topic: str
    type: str
    encoding: str


class Record(NamedTuple):
    logged_ns: int
    channel: Channel
    data: bytes


class Storage(ABC):
    """Opens the file at once, and keeps it open until `close`. `counts` go by the keys of `channels`."""

    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        self.channels: dict[int, Channel] = {}
        self.counts: Counter[int] = Counter()
        self.start_ns = 0
        self._warn = warn

    @abstractmethod
    def survey(self) -> None:
        """Finds the channels, the counts and the start."""

    @abstractmethod
    def records(self, channels: Collection[int]) -> Iterator[Record]:
        """In the order of their time of logging."""

    @abstractmethod
    def close(self) -> None: ...

    def _add_channel(self, key: int, topic: str, type_name: str, encoding: str) -> None:
        """Names are made printable, and a type is spelt as in ROS 2."""
        topic, type_name = ("".join(filter(str.isprintable, name[:256])) for name in (topic, type_name))
        if type_name.count("/") == 1:
            type_name = type_name.replace("/", "/msg/").replace("tf/msg/tfMessage", "tf2_msgs/msg/TFMessage")
        self.channels[key] = Channel(topic, type_name, encoding[:16])
        if len(self.channels) > MAX_TOPICS:
            raise BagError(f"it has more topics than the limit of {MAX_TOPICS}")
