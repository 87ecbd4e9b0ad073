"""How long after its exposure a frame's trajectory is published."""

import time
from collections import deque
from typing import Any

from lanestack_core.ros.frame_refs import Announcement
from lanestack_core.ros.node import StackNode
from lanestack_core.timing import EXPOSURE_TO_TRAJECTORY, Latencies

_KEPT_FRAMES = 1000
_PLAUSIBLE_S = 60.0  # an older stamp, or one from the future, is of another clock


class ExposureLatency:
    """Live, a stamp is the time of the exposure. From a file, `FrameRef` says when the frame was played."""

    def __init__(self, node: StackNode[Any]) -> None:
        self._clock = node.ros.get_clock() if node.settings.pacing == "live" else None
        self._played: deque[Announcement] = deque(maxlen=_KEPT_FRAMES)
        self._latencies = Latencies()
        if not self._clock:
            node.subscribe("frame", self._played.append)

    def add(self, stamp_ns: int) -> None:
        age_ns = self._clock.now().nanoseconds - stamp_ns if self._clock else self._since_played_ns(stamp_ns)
        if 0 <= age_ns * 1e-9 < _PLAUSIBLE_S:
            self._latencies.add(age_ns * 1e-9)

    def figures(self) -> dict[str, float]:
        return self._latencies.figures(EXPOSURE_TO_TRAJECTORY)

    def _since_played_ns(self, stamp_ns: int) -> int:
        """The newest of that stamp, since a looped bag repeats them."""
        found = (each for each in reversed(self._played) if each.ref.stamp_ns == stamp_ns)
        return next((time.time_ns() - each.exposed_ns for each in found), -1)
