"""Whether a camera keeps the rate that the rig gives it. Drivers agree to rates that their sensors do not run at."""

_WINDOW_NS = 2 * 10**9
_MIN_FRAMES = 10
_TOLERANCE = 0.1


class RateCheck:
    def __init__(self, rate_hz: float | None) -> None:
        self._rate_hz = rate_hz
        self._start_ns: int | None = None
        self._frames = 0
        self._warning = ""

    def warning(self, stamp_ns: int) -> str:
        """Call for every frame. The words stay the same while the fault lasts, so that they are logged once."""
        if self._start_ns is None or stamp_ns < self._start_ns:
            self._start_ns, self._frames = stamp_ns, 0
            return self._warning
        self._frames += 1
        if self._rate_hz and self._frames >= _MIN_FRAMES and stamp_ns - self._start_ns >= _WINDOW_NS:
            found_hz = self._frames * 1e9 / (stamp_ns - self._start_ns)
            if abs(found_hz / self._rate_hz - 1) <= _TOLERANCE:
                self._warning = ""
            elif not self._warning:
                self._warning = f"runs at {found_hz:.3g} Hz, but rate_hz is {self._rate_hz:g}"
            self._start_ns, self._frames = stamp_ns, 0
        return self._warning
