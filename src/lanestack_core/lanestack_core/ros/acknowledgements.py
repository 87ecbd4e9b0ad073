"""The sender's side of lockstep."""

from typing import Any

from lanestack_core.ros import Message
from lanestack_core.ros.geometry import read_time


class Acknowledgements:
    """The stamp that each other node acknowledged last. `node` is a StackNode."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._stamps: dict[str, int] = {}
        node.subscribe("acknowledgement", self._on_acknowledgement)

    def forget(self, reader: str) -> None:
        """Before a message whose stamp that reader may have acknowledged already."""
        self._stamps.pop(reader, None)

    def wait(self, reader: str, stamp_ns: int) -> None:
        while self._stamps.get(reader) != stamp_ns:
            self._node.spin_once()

    def _on_acknowledgement(self, message: Message) -> None:
        self._stamps[message.node] = read_time(message.stamp)
