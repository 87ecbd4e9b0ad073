"""What every source of one camera's frames gives."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from lanestack_core.calibration import Calibration
from lanestack_core.camera import Camera
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.limits import MAX_STAMP_NS
from lanestack_core.odometry import Odometry
from lanestack_core.ros.images import UnreadableImageError
from lanestack_core.sample_depth import SampleDepth


@dataclass(frozen=True, eq=False)
class Capture:
    """`odometry` holds the samples not given before, up to the first at or after the frame's stamp."""

    frame: Frame
    camera: Camera
    odometry: tuple[Odometry, ...] = ()


class Source(ABC):
    """`count` is the number of frames, if the file tells it. `unreadable` counts the damaged ones left out."""

    refuses_any_frame = False  # whether a bad frame ends the run, wherever it comes, instead of being left out

    def __init__(self, path: Path, calibration: Calibration, topic: str) -> None:
        self.path = path
        self.count: int | None = None
        self.unreadable = 0
        self.odometry_topic = ""
        self._calibration = calibration
        self._depth = SampleDepth(calibration.rig.raw)
        self._topic = topic
        self._warnings: list[str] = []
        self._told_of_loss = False

    @staticmethod
    @abstractmethod
    def accepts(path: Path) -> bool: ...

    @abstractmethod
    def _read(self) -> Generator[Capture, None, None]: ...

    @property
    def warnings(self) -> list[str]:
        """What the user should know of the frames so far."""
        return self._warnings + self._calibration.warnings

    def captures(self, limit: int = 0) -> Generator[Capture, None, None]:
        """The first `limit` frames, or all. Raises InputError if there is none."""
        empty = True
        with closing(self._read()) as captures:
            for capture in islice(captures, limit or None):
                empty = False
                yield capture
        if empty:
            raise InputError(self.path, "; ".join(["has no readable frame", *self._warnings]))

    def _warn(self, *warnings: str) -> None:
        self._warnings += [warning for warning in warnings if warning not in self._warnings]

    def _leave_out(self, cause: str) -> None:
        """Only the first cause is told."""
        if not self._told_of_loss:
            self._warn(f"frames are left out where {cause}")
        self.unreadable, self._told_of_loss = self.unreadable + 1, True

    @staticmethod
    def _check_stamp(stamp_ns: int) -> None:
        if not 0 <= stamp_ns < MAX_STAMP_NS:
            raise UnreadableImageError("the stamp is negative, or beyond what a ROS message holds")
