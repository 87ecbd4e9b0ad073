"""Frames with their lanes and plans in, clips out. It controls nothing."""

import uuid
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from data_engine.mining.agreement import lane_offsets
from data_engine.mining.buffer import Shot
from data_engine.mining.clip import Event
from data_engine.mining.cutter import Cutter
from data_engine.mining.duplicates import repeats, thumbnail
from data_engine.mining.history import History, Moment
from data_engine.mining.map_view import MapView
from data_engine.mining.settings import MiningSettings
from data_engine.mining.trigger_set import TriggerSet
from lane_perception.stage import LaneStage
from lanestack_core.camera import Camera
from lanestack_core.drawing import draw_camera_overlay
from lanestack_core.frame import Frame
from lanestack_core.imu import Imu
from lanestack_core.lanes import LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.odometry_buffer import is_finite
from lanestack_core.raw import picture
from lanestack_core.trajectory import Trajectory

_JITTER = 0.9  # of the period: a frame that is a little early is still due
_EVENT_PERIOD_NS = 500_000_000  # between two looks at a state that lasts
_MOST_SAMPLES = 2000  # of a sensor between two frames
_REMEMBERED_EVENTS = 2000


class MiningStage:
    """`seen` are the events of earlier clips. Unless it is `patient`, it loses frames rather than wait for the disk.

    `counts` has the events of each trigger, and the `duplicates` that were passed over. While it is `paused`, none is
    sought.
    """

    def __init__(
        self,
        settings: MiningSettings,
        folder: Path,
        source: str,
        patient: bool = True,
        map_view: MapView | None = None,
        seen: Iterable[Event] = (),
    ) -> None:
        self._triggers, self._history = TriggerSet(settings.triggers), History()
        self._shadow = LaneStage(settings.shadow) if settings.shadow else None
        self._map_view, self._period_ns = map_view, _JITTER * 1e9 / settings.rate_hz
        self._seen = deque(seen, _REMEMBERED_EVENTS)
        self._odometry: deque[Odometry] = deque(maxlen=_MOST_SAMPLES)
        self._imu: deque[Imu] = deque(maxlen=_MOST_SAMPLES)
        self.cutter, self.paused = Cutter(folder, source, settings, patient), False
        self.counts = Counter(dict.fromkeys([*self._triggers.names, "duplicates"], 0))
        self._quiet_until_ns = 0
        self._start()

    def add_odometry(self, sample: Odometry) -> None:
        if is_finite(sample):
            self._history.odometry.add(sample)
            self._odometry.append(sample)

    def add_imu(self, reading: Imu) -> None:
        self._imu.append(reading)

    def add_plan(self, plan: Trajectory) -> None:
        self._history.plans.append(plan)

    def is_due(self, stamp_ns: int) -> bool:
        """By the stamps alone, so that a file gives the same clips on any machine."""
        moments = self._history.moments
        return not (moments and 0 <= stamp_ns - moments[-1].stamp_ns < self._period_ns)

    def passed_over(self, stamps_ns: Iterable[int], now_ns: int) -> Iterator[int]:
        """Those of the rising stamps that were due between the last frame and this one. Their frames are to `keep`."""
        last_ns = self._history.now.stamp_ns if self._history.moments else now_ns
        for stamp_ns in stamps_ns:
            if last_ns + self._period_ns <= stamp_ns <= now_ns - self._period_ns:
                yield (last_ns := stamp_ns)

    def keep(self, frame: Frame, camera: Camera) -> None:
        """A frame that there was no time to judge. A clip needs it all the same, to be located in a map."""
        self.cutter.add(Shot(frame, camera, tuple(self._odometry), tuple(self._imu)))
        self._odometry.clear()
        self._imu.clear()

    def process(self, frame: Frame, lanes: LaneSet) -> None:
        """`lanes` are the driving model's. The frame's pixels are held on to, so they must not change."""
        if self._history.moments and frame.stamp_ns <= self._history.now.stamp_ns:
            self._start()
        self._history.add(self._moment(frame, lanes))
        self.keep(frame, lanes.camera)
        if self.paused or frame.stamp_ns < self._quiet_until_ns or not (fired := self._triggers.fired(self._history)):
            return
        self._quiet_until_ns, developed = frame.stamp_ns + _EVENT_PERIOD_NS, picture(frame, lanes.camera.raw)
        event = self._event(fired, thumbnail(developed))
        if any(repeats(event, other) for other in reversed(self._seen)):
            self.counts["duplicates"] += 1
            return
        self._seen.append(event)
        self.counts.update(fired.keys())
        self.cutter.mark(event, draw_camera_overlay(developed, lanes, None))

    def close(self) -> None:
        self.cutter.close()
        if self._shadow:
            self._shadow.close()

    def _start(self) -> None:
        self.cutter.cut()
        self._odometry_frame, self._quiet_until_ns = f"odom {uuid.uuid4().hex[:12]}", 0

    def _moment(self, frame: Frame, lanes: LaneSet) -> Moment:
        camera = replace(lanes.camera, mount_assumed=False)  # both models must see the ground alike
        shadow = lane_offsets(self._shadow.process(frame, camera)) if self._shadow else None
        mapped, pose = self._map_view.at(frame.stamp_ns, camera) if self._map_view else (None, None)
        return Moment(frame.stamp_ns, lane_offsets(lanes), shadow, mapped, pose)

    def _event(self, fired: dict[str, float], look: str) -> Event:
        now = self._history.now
        ego = self._history.odometry.at(now.stamp_ns)
        pose = now.map_from_base or (ego.odom_from_base if ego else None)
        place = (pose.translation[0], pose.translation[1], pose.yaw) if pose else None
        frame = self._map_view.name if self._map_view and now.map_from_base else self._odometry_frame * bool(pose)
        return Event(stamp_ns=now.stamp_ns, triggers=fired, thumbnail=look, place=place, place_frame=frame)
