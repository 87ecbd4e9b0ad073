"""The sender's side of lockstep."""

from collections import defaultdict, deque
from typing import Any

from lanestack_core.ros import Message
from lanestack_core.ros.geometry import read_time

_KEPT = 256  # a restarted node acknowledges its inputs' whole history, topic by topic in any order


class Acknowledgements:
    """The stamps that each other node has acknowledged lately. `node` is a StackNode."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._stamps: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_KEPT))
        node.subscribe("acknowledgement", self._on_acknowledgement)

    def forget(self, reader: str) -> None:
        """Before a message whose stamp that reader may have acknowledged already."""
        self._stamps.pop(reader, None)

    def wait(self, reader: str, stamp_ns: int) -> None:
        while stamp_ns not in self._stamps[reader]:
            self._node.spin_once()

    def _on_acknowledgement(self, message: Message) -> None:
        self._stamps[message.node].append(read_time(message.stamp))
