"""Whether a stamp is news, a repeat, a straggler, or the start of another drive."""

from typing import Literal

Order = Literal["first", "next", "same", "late"]

MAX_DISORDER_NS = 500_000_000  # a stamp further back is no straggler: time has gone back


class StampOrder:
    def __init__(self) -> None:
        self._span_ns: tuple[int, int] | None = None

    def add(self, stamp_ns: int) -> Order:
        """A loop of any length is known by its return to the first stamp."""
        if self._span_ns:
            first_ns, last_ns = self._span_ns
            if stamp_ns >= last_ns:
                self._span_ns = first_ns, stamp_ns
                return "next" if stamp_ns > last_ns else "same"
            if stamp_ns > first_ns and last_ns - stamp_ns <= MAX_DISORDER_NS:
                return "late"
        self._span_ns = stamp_ns, stamp_ns
        return "first"
