"""The sensors' last seconds, within a limit of memory."""

from collections import deque
from dataclasses import dataclass

from lanestack_core.camera import Camera
from lanestack_core.frame import Frame
from lanestack_core.imu import Imu
from lanestack_core.odometry import Odometry

_SAMPLE_BYTES = 1024  # about what Python takes for one


@dataclass(frozen=True, eq=False)
class Shot:
    """A frame, with the motion that was measured since the one before."""

    frame: Frame
    camera: Camera
    odometry: tuple[Odometry, ...] = ()
    imu: tuple[Imu, ...] = ()

    @property
    def size_bytes(self) -> int:
        return int(self.frame.pixels.nbytes) + _SAMPLE_BYTES * (len(self.odometry) + len(self.imu))


class ShotBuffer:
    """The newest shot is always held, whatever its size."""

    def __init__(self, seconds: float, limit_bytes: float) -> None:
        self.size_bytes = 0
        self._span_ns, self._limit_bytes = round(seconds * 1e9), limit_bytes
        self._shots: deque[Shot] = deque()

    def add(self, shot: Shot) -> None:
        self._shots.append(shot)
        self.size_bytes += shot.size_bytes
        while len(self._shots) > 1 and (
            self.size_bytes > self._limit_bytes or shot.frame.stamp_ns - self._shots[0].frame.stamp_ns > self._span_ns
        ):
            self.size_bytes -= self._shots.popleft().size_bytes

    def take(self) -> list[Shot]:
        """All of them, oldest first."""
        shots, self.size_bytes = list(self._shots), 0
        self._shots.clear()
        return shots
