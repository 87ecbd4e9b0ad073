"""A driver's timestamps on the system clock, which is ROS's."""

import time
from collections.abc import Callable

from camera_ingest.live.arm_counter import arm_counter

Clock = Callable[[], int]

_MAX_AHEAD_NS = 100_000_000  # a driver that works out when a frame ends may be a frame ahead
_MAX_AGE_NS = 1_000_000_000
_MAX_DRIFT = 2e-4
_READINGS = 3


class DriverClock:
    """Finds a driver's clock by its stamps, since its flags mislead: a Jetson's says monotonic, and is some 20 s off.

    Stamps of an unknown clock are `estimated`: they keep their spacing, and the quickest frame counts as instant.
    """

    def __init__(self) -> None:
        self.estimated = False
        self._clock: Clock | None = None
        self._last_ns = 0
        self._delay_ns: int | None = None

    def system_ns(self, driver_ns: int) -> int:
        """For a frame that has just arrived. A driver without stamps gives 0."""
        step_ns, self._last_ns = driver_ns - self._last_ns, driver_ns
        if step_ns <= 0 or (self._clock and driver_ns > self._clock() + _MAX_AHEAD_NS):
            self._clock = self._delay_ns = None
        if self._clock is None and step_ns != 0:
            self._clock = _clock_of(driver_ns)
        self.estimated = self._clock is None
        if self._clock:
            return driver_ns + _system_minus(self._clock)
        delay_ns = time.monotonic_ns() - driver_ns
        if self._delay_ns is not None:
            delay_ns = min(delay_ns, self._delay_ns + round(step_ns * _MAX_DRIFT))
        self._delay_ns = delay_ns
        return driver_ns + delay_ns + _system_minus(time.monotonic_ns)


def _clock_of(stamp_ns: int) -> Clock | None:
    clocks = [time.monotonic_ns, time.time_ns, _boot_time_ns, arm_counter()]
    return next((clock for clock in clocks if clock and -_MAX_AHEAD_NS <= clock() - stamp_ns <= _MAX_AGE_NS), None)


def _boot_time_ns() -> int:
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME)


def _system_minus(clock: Clock) -> int:
    """Read anew for every frame, since NTP and PTP move the system clock. The least interrupted reading counts."""
    readings = [(time.time_ns(), clock(), time.time_ns()) for _ in range(_READINGS)]
    before, other, after = min(readings, key=lambda reading: abs(reading[2] - reading[0]))
    return (before + after) // 2 - other
