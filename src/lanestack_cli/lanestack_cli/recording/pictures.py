"""The outputs that need the camera's frames, written on a thread of their own."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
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
_MAX_ODOMETRY = 10_000  # kept while no frame comes


class Pictures:
    """In lockstep, a full queue holds the run up. Otherwise the frame is left out, and counted in `left_out`."""

    def __init__(self, folder: Path, job: Job) -> None:
        self.left_out = 0
        self.odometry: deque[Odometry] = deque(maxlen=_MAX_ODOMETRY)
        self.extras: list[Callable[[DriveBag], None]] = []
        self._may_wait = job.graph.pacing == "lockstep"
        self._vehicle = job.vehicle()
        self._files = ExitStack()
        camera_name = load_rig(job.graph.rig).front.name
        self._video = self._files.enter_context(closing(Video(folder / OVERLAY))) if job.overlay else None
        self._bag = self._files.enter_context(closing(DriveBag(folder / DRIVE, camera_name))) if job.record else None
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._waiting: deque[Future[None]] = deque()

    def add(self, frame: Frame | None, lanes: LaneSet, scene: Scene, plan: Trajectory) -> None:
        if not (self._video or self._bag):
            return
        while self._waiting and (self._waiting[0].done() or (self._may_wait and len(self._waiting) >= _MAX_WAITING)):
            self._waiting.popleft().result()
        if frame is None or len(self._waiting) >= _MAX_WAITING:
            self.left_out += 1
            return
        odometry, extras, self.extras = list(self.odometry), self.extras, []
        self._waiting.append(self._thread.submit(self._write, frame, odometry, extras, lanes, scene, plan))
        self.odometry.clear()

    def close(self) -> None:
        with self._files:
            self._thread.shutdown()
            for written in self._waiting:
                written.result()
            if self._bag:
                self._bag.add_odometry(self.odometry)
                for write in self.extras:
                    write(self._bag)

    def _write(
        self,
        frame: Frame,
        odometry: list[Odometry],
        extras: list[Callable[[DriveBag], None]],
        lanes: LaneSet,
        scene: Scene,
        plan: Trajectory,
    ) -> None:
        if self._video:
            self._video.add(
                frame.stamp_ns, compose(picture(frame, lanes.camera.raw), lanes, scene, plan, self._vehicle)
            )
        if self._bag:
            self._bag.add_inputs(frame, lanes.camera, odometry)
            for write in extras:
                write(self._bag)
            self._bag.add_outputs(lanes, scene, plan, self._vehicle)
