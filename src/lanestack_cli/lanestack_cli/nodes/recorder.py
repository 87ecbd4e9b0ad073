"""The supervisor's own node: joins each frame's messages by stamp, and hears the others' diagnostics."""

import math
import time
from collections import defaultdict, deque
from contextlib import suppress
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.serialization import serialize_message

from lanestack_cli.job import Job
from lanestack_cli.recording import Recording
from lanestack_core.calibration import Calibration
from lanestack_core.frame import Frame
from lanestack_core.frame_ring import RingError
from lanestack_core.graph import DETECTOR, FUSION, LANES, PLANNER, RECORDER, SIMULATOR
from lanestack_core.health.notices import Notices
from lanestack_core.health.restarts import restart_notice
from lanestack_core.ros import Message
from lanestack_core.ros.command import read_command
from lanestack_core.ros.detections import read_detections
from lanestack_core.ros.frame_reader import FrameReader, stamp_of
from lanestack_core.ros.geometry import add_static_tf
from lanestack_core.ros.images import UnreadableImageError
from lanestack_core.ros.imu import read_imu
from lanestack_core.ros.lanes import read_lanes
from lanestack_core.ros.node import StackNode
from lanestack_core.ros.odometry import OdometryReader
from lanestack_core.ros.parameters import FrameReaderSettings
from lanestack_core.ros.scene import read_scene
from lanestack_core.ros.trajectory import read_trajectory
from lanestack_core.transform_tree import TransformTree

_RESULTS = ("lanes", "scene", "trajectory")
_KEPT = 100  # messages of one topic that wait for the rest of their frame


class Settings(FrameReaderSettings):
    pass


class Recorder(StackNode[Settings]):
    """`reports` holds the latest diagnostic values of each node. Once `ending` is set, warnings are let pass.

    `skipped` is how many of a file's frames had been played when the camera node last ended.
    """

    def __init__(self, job: Job, recording: Recording) -> None:
        super().__init__(RECORDER, Settings)
        self.reports: dict[str, dict[str, str]] = defaultdict(dict)
        self.ending = False
        self.skipped = self._announced = 0
        self._restarts = Notices()
        self.first_node = job.graph.first_node
        self._frames = FrameReader(Calibration(job.title, job.graph.rig))
        self._recording, self._limit = recording, job.graph.frames
        self._waiting: dict[str, deque[tuple[int, Any]]] = defaultdict(lambda: deque(maxlen=_KEPT))
        self._needs_images = job.overlay or job.record
        self._tree = TransformTree()
        self._odometry = OdometryReader(self._tree)
        for role in _RESULTS:
            self.subscribe(role, partial(self._keep, role))
        if self._needs_images or self.settings.pacing != "live":
            self.subscribe(self.settings.carrier, self._on_frame)
        if job.record:
            self.subscribe("odometry", self._on_odometry)
            self.subscribe("tf_static", partial(add_static_tf, self._tree))
            self.subscribe("explanation", self._on_explanation)
            self.subscribe("detections", self._on_detections, from_anyone=True)
        if job.record and self.first_node == SIMULATOR:
            self.subscribe("imu", lambda sent: recording.add_to_bag(lambda bag: bag.add_imu(read_imu(sent))))
            self.subscribe(
                "command", lambda sent: recording.add_to_bag(lambda bag: bag.add_command(read_command(sent)))
            )
        self.subscribe("diagnostics", self._on_diagnostics)

    @property
    def finished(self) -> bool:
        done = self._has_enough() if self.settings.pacing == "live" else "finished" in self.reports[self.first_node]
        return self._recording.ends_the_run or (done and "backend" in self.reports[LANES])

    def note_restart(self, node: str, status: int) -> None:
        """Said from here too, as a node may take long to start."""
        self._recording.warn([restart_notice(node, status)])
        self._restarts.add(restart_notice(node, status), time.monotonic_ns())
        if node == self.first_node and self.settings.pacing != "live":
            self.spin_once(0)
            self.skipped += self._announced + int(self.reports[node].get("dropped", 0))
            self._announced = 0
        self.reports[node].clear()

    def spin_once(self, timeout_s: float = math.inf) -> None:
        super().spin_once(timeout_s)
        failure = self._recording.failure
        self.report(self._restarts.around(time.monotonic_ns()), [failure] if failure else [], logged=False)

    def _has_enough(self) -> bool:
        return 0 < self._limit <= self._recording.frames

    def _keep(self, role: str, message: Message) -> None:
        self._add(role, stamp_of(message), message)

    def _on_frame(self, message: Message) -> None:
        """A frame leaves its ring at once, as its results may come too late. A driver's is decoded only if needed."""
        self._announced += 1
        if not self._needs_images:
            self._add("image", stamp_of(message), None)
        else:
            self._add("image", stamp_of(message), self._read(message) if self.settings.ring else message)

    def _read(self, message: Message) -> Frame | None:
        with suppress(UnreadableImageError, RingError):  # the lane node reports it
            if (kept := self._frames.read(message).copy()).intact():
                return kept.frame
        return None

    def _add(self, role: str, stamp_ns: int, item: Message | Frame | None) -> None:
        self._waiting[role].append((stamp_ns, item))
        for stamp_ns, _ in list(self._waiting["lanes"]):
            if all(self._has(role, stamp_ns) for role in _RESULTS) and not self._awaits_image(stamp_ns):
                self._record(stamp_ns)

    def _has(self, role: str, stamp_ns: int) -> bool:
        return any(each_ns == stamp_ns for each_ns, _ in self._waiting[role])

    def _awaits_image(self, stamp_ns: int) -> bool:
        """Once a later image has come, this one is lost. In lockstep none is, but a restarted node repeats results."""
        if self.settings.pacing == "lockstep":
            return not self._has("image", stamp_ns)
        return self._needs_images and not any(each_ns >= stamp_ns for each_ns, _ in self._waiting["image"])

    def _take(self, role: str, stamp_ns: int) -> Any:
        """The items that came before it belong to dropped frames, and go too."""
        while (entry := self._waiting[role].popleft())[0] != stamp_ns:
            pass
        return entry[1]

    def _record(self, stamp_ns: int) -> None:
        lanes, scene, plan = (self._take(role, stamp_ns) for role in _RESULTS)
        frame = self._take("image", stamp_ns) if self._has("image", stamp_ns) else None
        if frame is not None and not self.settings.ring:
            frame = self._read(frame)
        if not self._has_enough():
            self._recording.add(frame, read_lanes(lanes), read_scene(scene), read_trajectory(plan))
            self.counts["frames"] += 1
        self.acknowledge(stamp_ns)

    def _on_odometry(self, message: Message) -> None:
        if odometry := self._odometry.read(message):
            self._recording.add_odometry(odometry)

    def _on_detections(self, message: Message) -> None:
        if found := read_detections(message):
            self._recording.add_detections(found)

    def _on_explanation(self, message: Message) -> None:
        self._recording.add_explanation(partial(serialize_message, message), stamp_of(message.markers[0]))

    def _on_diagnostics(self, message: Message) -> None:
        for status in message.status:
            if status.name not in (self.first_node, LANES, DETECTOR, FUSION, PLANNER):
                continue
            self.reports[status.name] = values = {pair.key: pair.value for pair in status.values}
            if "backend" in values:
                self._recording.tell(f"lanes run on {values['backend']}")
            if "detector" in values:
                self._recording.tell(f"road users are found by {values['detector']}")
            if self.ending:
                continue
            # The planner's reasons are in frames.jsonl, and it has no scene while the lane node is still starting.
            if status.name != PLANNER or (status.level == DiagnosticStatus.ERROR and self._recording.frames):
                self._recording.warn(status.message.splitlines())
