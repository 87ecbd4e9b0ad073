"""What every kind of live camera gives, from one opening to its closing."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from camera_ingest.live.clock import DriverClock
from lanestack_core.frame import Frame
from lanestack_core.raw import RawFormat
from lanestack_core.rig import RigCamera


class LiveFrame(NamedTuple):
    """`raw` is the rig's raw format, corrected by what the device says of its samples."""

    name: str
    frame: Frame
    raw: RawFormat


class Loan(NamedTuple):
    """A frame whose pixels may lie in the driver's memory until `give_back` is called, from any thread."""

    live: LiveFrame
    give_back: Callable[[], None] = lambda: None


class Stream(ABC):
    """Opens `camera.source`. Whatever stops it, at the start or later, is an InputError.

    `period_s` is 0 while unknown, `place` says where the camera is plugged in, and `last_fault` is why the latest
    unreadable frame was left out.
    """

    patience_s: float  # for the first frame
    fails_late = False  # whether a wrong request shows only when the first frame is due

    def __init__(self, camera: RigCamera, counts: Counter[str]) -> None:
        self.camera, self.counts = camera, counts
        self.clock = DriverClock()
        self.period_s = 0.0
        self.place = ""
        self.last_fault = ""

    @abstractmethod
    def newest(self, timeout_s: float) -> Loan | None:
        """The newest frame since the last call, if a readable one comes in time."""

    @abstractmethod
    def close(self) -> None: ...

    def _stamp_ns(self, driver_ns: int) -> int:
        return self.clock.system_ns(driver_ns) + round(self.camera.capture.stamp_offset_s * 1e9)

    def _leave_out(self, fault: str) -> None:
        self.counts["unreadable"] += 1
        self.last_fault = fault
