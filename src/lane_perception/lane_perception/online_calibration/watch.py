"""One camera's frames as samples of its mount, a few times a second."""

from collections.abc import Callable

from lane_perception.online_calibration.lane_cue import LaneCue
from lane_perception.online_calibration.monitor import MountMonitor
from lane_perception.online_calibration.motion_cue import measure_motion
from lane_perception.online_calibration.sample import Travel
from lane_perception.online_calibration.thumbnail import Thumbnail
from lanestack_core.camera import Camera
from lanestack_core.frame import Frame
from lanestack_core.lanes import LaneSet

TravelBetween = Callable[[int, int], Travel | None]

_MIN_GAP_NS, _MAX_GAP_NS = 80_000_000, 550_000_000  # between the two frames of a pair
_MIN_SPEED_MPS, _MAX_SPEED_MPS = 2.0, 100.0
_MIN_SIDE = 64


class CameraWatch:
    """`see` only keeps what `measure` needs, which takes far longer."""

    def __init__(self, given: Camera, memory_s: float) -> None:
        self.given, self.monitor = given, MountMonitor(memory_s)
        self.stamp_ns, self.driven_s = -(2**63), 0.0
        self._lane_cue = LaneCue()
        self._earlier: Thumbnail | None = None
        self._waiting: tuple[Thumbnail, Thumbnail, LaneSet] | None = None
        self._due_ns = self.stamp_ns
        self._measured_ns: int | None = None

    @property
    def waiting_since_ns(self) -> int | None:
        return self._waiting[1].stamp_ns if self._waiting else None

    def see(self, frame: Frame, lanes: LaneSet, period_ns: int) -> None:
        self.stamp_ns = stamp_ns = frame.stamp_ns
        if lanes.fault or min(frame.width, frame.height) < _MIN_SIDE or self.given.base_from_camera.translation[2] <= 0:
            self._earlier = None
            return
        thumbnail = None
        if self._earlier and (gap_ns := stamp_ns - self._earlier.stamp_ns) >= _MIN_GAP_NS:
            if gap_ns <= _MAX_GAP_NS:
                self._waiting = self._earlier, (thumbnail := Thumbnail.of(frame)), lanes
            self._earlier = None
        if not self._earlier and stamp_ns >= self._due_ns:
            self._earlier, self._due_ns = thumbnail or Thumbnail.of(frame), stamp_ns + period_ns

    def measure(self, travel_between: TravelBetween) -> None:
        assert self._waiting, "a pair waits"
        (earlier, later, lanes), self._waiting = self._waiting, None
        last_ns, self._measured_ns = self._measured_ns or earlier.stamp_ns, later.stamp_ns
        travel, gap_s = travel_between(earlier.stamp_ns, later.stamp_ns), (later.stamp_ns - earlier.stamp_ns) * 1e-9
        if travel and not _MIN_SPEED_MPS < travel.distance_m / gap_s < _MAX_SPEED_MPS:
            return
        if earlier.green.shape != later.green.shape or _is_frozen(earlier, later):
            return
        motion = measure_motion(earlier, later, lanes.camera, travel)
        seen = self._lane_cue.measure(lanes.lanes, self.given, lanes.camera, travel_between(last_ns, later.stamp_ns))
        # Without odometry, only the picture tells that the car is not parked askew.
        if travel or motion:
            self.driven_s += min((later.stamp_ns - last_ns) * 1e-9, 1.0)
            for sample in filter(None, (motion and motion.against(self.given, lanes.camera), seen)):
                self.monitor.add(self.driven_s, sample)


def _is_frozen(earlier: Thumbnail, later: Thumbnail) -> bool:
    return bool((earlier.green == later.green).all())
