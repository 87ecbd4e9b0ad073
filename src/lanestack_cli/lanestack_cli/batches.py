"""Frames for the in-process pipeline, as the lane node would get them."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from threading import Event

from camera_ingest.live import LiveCameras, LiveFrame
from camera_ingest.pace import Pace
from camera_ingest.replay import replay
from camera_ingest.sources import open_source
from lanestack_core.calibration import Calibration
from lanestack_core.camera import Camera
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.graph import Graph
from lanestack_core.grouping import StampGrouper
from lanestack_core.odometry import Odometry
from lanestack_core.rig import load_rig
from lanestack_core.ros.geometry import add_static_tf, tf_fields
from lanestack_core.ros.typestore import as_sent
from lanestack_core.timing import Timing, camera_counts
from lanestack_core.transform_tree import BASE_LINK, optical_frame

Warn = Callable[[Iterable[str]], None]

_POLL_S = 0.1


@dataclass(frozen=True, eq=False)
class Batch:
    """In the rig's order, with the front camera first. `exposed_ns` is the first frame's, on the system's clock."""

    frames: list[Frame]
    cameras: list[Camera]
    exposed_ns: int
    odometry: tuple[Odometry, ...] = ()
    without_lanes: tuple[tuple[Frame, Camera], ...] = ()  # for a BEV model alone


class FileBatches:
    """A frame counts as exposed when it is played."""

    def __init__(self, graph: Graph, interrupted: Event, warn: Warn) -> None:
        self.timing = Timing()
        self._source = open_source(graph.source, graph.rig, graph.bag_topic, graph.odometry_topic)
        self._captures = replay(self._source, graph.frames, graph.loops)
        self._calibration = Calibration(graph.source, graph.rig)
        self._pace = Pace(lambda due_s: interrupted.wait(due_s - time.monotonic()))
        self._realtime, self._warn = graph.realtime, warn

    def __iter__(self) -> Iterator[Batch]:
        for capture in self._pace.play(self._captures) if self._realtime else self._captures:
            played_ns = time.time_ns()
            self._warn(self._source.warnings)
            camera = camera_as_sent(capture.frame, capture.camera, self._calibration)
            batch = Batch([capture.frame], [camera], played_ns, capture.odometry)
            self.timing.add((time.time_ns() - played_ns) * 1e-9)
            yield batch
        self._warn(self._source.warnings)

    def counts(self) -> dict[str, int]:
        return {"frames": self.timing.count, "dropped": self._pace.dropped, "unreadable": self._source.unreadable}

    def close(self) -> None:
        self._captures.close()


def camera_as_sent(frame: Frame, camera: Camera, calibration: Calibration) -> Camera:
    """As the lane node would make it of `camera_info` and /tf_static."""
    frame_id = optical_frame(camera.name)
    calibration.published_lens = None if camera.lens_assumed else camera.lens
    calibration.raw = camera.raw
    if not camera.mount_assumed:
        mount = tf_fields(0, BASE_LINK, frame_id, camera.base_from_camera)
        add_static_tf(calibration.transforms, as_sent("tf_static", mount))
    return calibration.camera(frame, frame_id)


class LiveBatches:
    """The newest frames of the rig's devices and pipelines, until the run is interrupted."""

    def __init__(self, graph: Graph, interrupted: Event, warn: Warn) -> None:
        self.timing = Timing()
        self._interrupted, self._warn = interrupted, warn
        self._cameras = LiveCameras(graph.source, graph.rig)
        self._calibrations = {name: Calibration(f"camera {name}", graph.rig, name) for name in self._cameras.names}
        without_lanes = load_rig(graph.rig).without_lanes
        self._names = [name for name in self._cameras.names if name not in without_lanes]
        self._grouper: StampGrouper[LiveFrame] = StampGrouper(self._names)

    def __iter__(self) -> Iterator[Batch]:
        while not self._interrupted.is_set():
            deadline_s = self._grouper.deadline_s
            self._gather(_POLL_S if deadline_s is None else max(deadline_s - time.monotonic(), 0))
            self._warn([*self._cameras.problems, *self._cameras.warnings])
            ready = self._grouper.take_all(time.monotonic()).values()
            if usable := {camera: live.frame for live in ready if (camera := self._camera(live))}:
                frames = list(usable.values())
                yield Batch(frames, list(usable), frames[0].stamp_ns)

    def counts(self) -> dict[str, int]:
        counts = {name: Counter(dropped=0, unreadable=0) for name in self._cameras.names}
        for name, each in counts.items():
            each.update(self._cameras.counts[name], dropped=self._grouper.dropped[name])
        return camera_counts(counts, front=self._cameras.names[0])

    def close(self) -> None:
        self._cameras.close()

    def _gather(self, timeout_s: float) -> None:
        for live in self._cameras.read(timeout_s):
            if live.name not in self._names:
                continue
            kept = live._replace(frame=replace(live.frame, pixels=live.frame.pixels.copy()))  # the driver wants it back
            self._grouper.add(live.name, live.frame.stamp_ns, kept, time.monotonic())
            if live.name == self._cameras.names[0]:
                self.timing.add((time.time_ns() - live.frame.stamp_ns) * 1e-9)

    def _camera(self, live: LiveFrame) -> Camera | None:
        """The plan does without a further camera that does not fit its calibration."""
        calibration = self._calibrations[live.name]
        calibration.raw = live.raw
        try:
            camera = calibration.camera(live.frame)
        except InputError as error:
            if live.name == self._cameras.names[0]:
                raise
            self._warn([f"camera {live.name}: {error}"])
            return None
        self._warn(calibration.warnings)
        return camera
