"""The outputs that need the camera's frames, written on a thread of their own."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from lanestack_cli.job import DRIVE, OVERLAY, Job
from lanestack_cli.overlay import compose
from lanestack_cli.recording.bag import DriveBag
from lanestack_cli.recording.video import Video
from lanestack_core.frame import Frame
from lanestack_core.lanes import LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.raw import picture
from lanestack_core.rig import load_rig
from lanestack_core.scene import Scene
from lanestack_core.trajectory import Trajectory

_MAX_WAITING = 8
_MAX_BEHIND_NS = 500_000_000  # what waits here is lost if the process is killed
_MAX_ODOMETRY = 10_000  # kept while the thread is busy


class Pictures:
    """In lockstep, a full queue holds the run up. Otherwise the frame is left out, and counted in `left_out`.

    `error` is why no more is written, such as a full disk.
    """

    def __init__(self, folder: Path, job: Job) -> None:
        self.left_out = 0
        self.error: OSError | None = None
        self.extras: list[Callable[[DriveBag], None]] = []
        self._odometry: deque[Odometry] = deque(maxlen=_MAX_ODOMETRY)
        self._may_wait = job.graph.pacing == "lockstep"
        self._vehicle = job.vehicle()
        camera_name = load_rig(job.graph.rig).front.name
        self._video = Video(folder / OVERLAY) if job.overlay else None
        self._bag = DriveBag(folder / DRIVE, camera_name) if job.record else None
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._waiting: deque[tuple[int, Future[None]]] = deque()

    def add_odometry(self, sample: Odometry) -> None:
        """It is written with the next frame, or by itself while none comes."""
        if not self._bag:
            return
        self._odometry.append(sample)
        overdue = not self._may_wait and sample.stamp_ns - self._odometry[0].stamp_ns > _MAX_BEHIND_NS
        if overdue and self._has_room(sample.stamp_ns):
            self._submit(sample.stamp_ns, self._write_rest)

    def add(self, frame: Frame | None, lanes: LaneSet, scene: Scene, plan: Trajectory) -> None:
        if not (self._video or self._bag):
            return
        if self.error:
            self.extras.clear()
        if self._has_room(lanes.stamp_ns) and frame is not None and not self.error:
            self._submit(lanes.stamp_ns, partial(self._write, frame, lanes, scene, plan))
        else:
            self.left_out += 1

    def close(self) -> None:
        self._submit(0, self._write_rest)
        self._thread.shutdown()
        for close in [file.close for file in (self._bag, self._video) if file]:
            try:
                close()
            except OSError as error:
                self.error = self.error or error
        for _, written in self._waiting:
            written.result()

    def _has_room(self, stamp_ns: int) -> bool:
        def is_full() -> bool:
            return len(self._waiting) >= _MAX_WAITING or stamp_ns - self._waiting[0][0] > _MAX_BEHIND_NS

        while self._waiting and (self._waiting[0][1].done() or (self._may_wait and is_full())):
            self._waiting.popleft()[1].result()
        return len(self._waiting) < _MAX_WAITING

    def _submit(self, stamp_ns: int, write: Callable[[list[Odometry], list[Callable[[DriveBag], None]]], None]) -> None:
        odometry, extras, self.extras = list(self._odometry), self.extras, []
        self._odometry.clear()

        def attempt() -> None:
            try:
                if not self.error:
                    write(odometry, extras)
            except OSError as error:
                self.error = error

        self._waiting.append((stamp_ns, self._thread.submit(attempt)))

    def _write(
        self,
        frame: Frame,
        lanes: LaneSet,
        scene: Scene,
        plan: Trajectory,
        odometry: list[Odometry],
        extras: list[Callable[[DriveBag], None]],
    ) -> None:
        if self._bag:
            self._bag.add_inputs(frame, lanes.camera, odometry)
            for write in extras:
                write(self._bag)
            self._bag.add_outputs(lanes, scene, plan, self._vehicle)
            self._bag.commit()
        if self._video:
            self._video.add(
                frame.stamp_ns, compose(picture(frame, lanes.camera.raw), lanes, scene, plan, self._vehicle)
            )

    def _write_rest(self, odometry: list[Odometry], extras: list[Callable[[DriveBag], None]]) -> None:
        if self._bag and (odometry or extras):
            self._bag.add_odometry(odometry)
            for write in extras:
                write(self._bag)
            self._bag.commit()
