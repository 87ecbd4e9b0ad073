"""A recorded drive at its own speed."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from time import monotonic

from camera_ingest.sources import Capture
from lanestack_core.timeline import Timeline

_MAX_CATCH_UP_S = 0.2  # where reading is slower than the drive, dropping would never end


class Pace:
    """`wait_until` takes a time on the clock of `time.monotonic`."""

    def __init__(self, wait_until: Callable[[float], object]) -> None:
        self.dropped = 0
        self._wait_until = wait_until

    def play(self, captures: Iterator[Capture]) -> Iterator[Capture]:
        """Each frame at its time, unless the next is due as well. A dropped frame's odometry is passed on.

        The clock starts once the first frame has been dealt with, so that starting up costs no frames.
        """
        first, timeline = next(captures, None), Timeline()
        if first is None:
            return
        yield first
        start_s = monotonic() - timeline.advance(first.frame.stamp_ns) * 1e-9
        waiting, waiting_due_s, given_s = None, 0.0, monotonic()
        for capture in captures:
            due_s = start_s + timeline.advance(capture.frame.stamp_ns) * 1e-9
            if waiting and due_s <= monotonic() < given_s + _MAX_CATCH_UP_S:
                self.dropped += 1
                capture = replace(capture, odometry=waiting.odometry + capture.odometry)
            elif waiting:
                self._wait_until(waiting_due_s)
                yield waiting
                given_s = monotonic()
            waiting, waiting_due_s = capture, due_s
        if waiting:
            self._wait_until(waiting_due_s)
            yield waiting
