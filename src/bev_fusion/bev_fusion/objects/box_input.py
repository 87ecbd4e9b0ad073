"""Image boxes at the fusion node."""

from collections.abc import Callable
from typing import Any

from lanestack_core.detections import DetectionSet
from lanestack_core.ros import Message
from lanestack_core.ros.detections import read_detections
from lanestack_core.ros.geometry import read_time


class BoxInput:
    """`node` is a StackNode. Live, the boxes may be any publisher's."""

    def __init__(self, node: Any, pass_on: Callable[[DetectionSet], None]) -> None:
        self._pass_on, self._is_awaited = pass_on, node.settings.await_detections
        self._answered_ns: int | None = None
        node.subscribe("detections", self._on_detections, from_anyone=True)

    def has_come(self, message: Message) -> bool:
        """Whether the frame of this message need not wait for its boxes."""
        return not self._is_awaited or read_time(message.header.stamp) == self._answered_ns

    def _on_detections(self, message: Message) -> None:
        self._answered_ns = read_time(message.header.stamp)
        if detections := read_detections(message):
            self._pass_on(detections)
