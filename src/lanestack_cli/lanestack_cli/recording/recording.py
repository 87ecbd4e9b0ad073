"""Takes each frame's results, and keeps the totals for `summary.json`."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from scipy.spatial.transform import Rotation

from lanestack_cli.console import say
from lanestack_cli.job import FRAMES, Job, Outcome
from lanestack_cli.recording.bag import DriveBag
from lanestack_cli.recording.frame_line import frame_line
from lanestack_cli.recording.lines import Lines
from lanestack_cli.recording.pictures import Pictures
from lanestack_cli.recording.timing import timing_summary
from lanestack_core.calibration import camera_assumptions, speed_assumption
from lanestack_core.camera import BODY_FROM_OPTICAL, Camera
from lanestack_core.detections import DetectionSet
from lanestack_core.frame import Frame
from lanestack_core.lanes import LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.scene import Scene
from lanestack_core.trajectory import Trajectory
from planner.explanation import Explanation

FORMAT_VERSION = 1  # of summary.json and frames.jsonl
_MAX_WARNINGS = 50
_SUMMARY_BYTES = 2**16  # kept free until the end, so that a full disk still gets its summary


class Recording:
    def __init__(self, folder: Path, job: Job, on_frame: Callable[[], None]) -> None:
        self.frames = 0
        self._job, self._on_frame = job, on_frame
        self._reserve = TemporaryFile(dir=folder)  # noqa: SIM115 (closed with the recording)
        self._reserve.write(bytes(_SUMMARY_BYTES))
        self._reserve.flush()
        self._lines = Lines(folder / FRAMES)
        self._pictures = Pictures(folder, job)
        self._frames_with_lanes = self._frames_with_objects = 0
        self._status = Counter(ok=0, degraded=0, stop=0)
        self._odometry_state = Counter(measured=0, assumed=0, stale=0)
        self._camera: Camera | None = None
        self._assumed: dict[str, str] = {}
        self._warnings: list[str] = []
        self._told: set[str] = set()
        self.warn(job.warnings)

    @property
    def failure(self) -> str:
        """Why the recording has ended early, such as a full disk. Frames may still be added, and are counted."""
        return stopped_recording(self._job.out, self._pictures.error or self._lines.error)

    @property
    def ends_the_run(self) -> bool:
        """A file is played for its results, whereas a car must be driven with or without them."""
        return bool(self.failure) and self._job.graph.pacing != "live"

    def add_odometry(self, odometry: Odometry) -> None:
        self._pictures.add_odometry(odometry)

    def add_to_bag(self, write: Callable[[DriveBag], None]) -> None:
        """What not every frame has. It is written before the next frame."""
        if self._job.record:
            self._pictures.extras.append(write)

    def add_detections(self, found: DetectionSet) -> None:
        self.add_to_bag(partial(DriveBag.add_detections, found=found))

    def add_explanation(self, explain: Callable[[], Explanation | bytes], stamp_ns: int) -> None:
        """`explain` is called only if there is a bag."""
        if self._job.record:
            self.add_to_bag(partial(DriveBag.add_explanation, explanation=explain(), stamp_ns=stamp_ns))

    def add(self, frame: Frame | None, lanes: LaneSet, scene: Scene, plan: Trajectory) -> None:
        """`frame` is None where it did not reach the recorder, or is not needed."""
        if not lanes.is_finite:  # JSON has no NaN, and a picture no place for it
            lanes = replace(lanes, lanes=())
        self._lines.add(frame_line(lanes, scene, plan))
        self._pictures.add(frame, lanes, scene, plan)
        self.frames += 1
        self._frames_with_lanes += bool(lanes.lanes)
        self._frames_with_objects += bool(scene.objects)
        self._status[plan.status] += 1
        self._odometry_state[scene.odometry_state] += 1
        self._camera = lanes.camera
        self._assumed = camera_assumptions(lanes.camera)
        if scene.odometry_state == "assumed":
            self._assumed["speed"] = speed_assumption(scene.ego.speed_mps)
        for assumption in self._assumed.values():
            self.tell(assumption)
        self.warn(filter(None, [lanes.fault, "" if self.ends_the_run else self.failure]))
        self._on_frame()

    def tell(self, news: str) -> None:
        """On standard error, once."""
        if news not in self._told:
            self._told.add(news)
            say(news)

    def warn(self, warnings: Iterable[str]) -> None:
        """On standard error and in the summary, once each."""
        for warning in warnings:
            if warning not in self._warnings and len(self._warnings) < _MAX_WARNINGS:
                self._warnings.append(warning)
                self.tell(warning)

    def close(self) -> None:
        with self._reserve, closing(self._lines):
            self._pictures.close()

    def summary(self, outcome: Outcome) -> dict[str, Any]:
        """`camera` and `assumed` describe the last frame."""
        return {
            "format_version": FORMAT_VERSION,
            "source": self._job.title,
            "mode": "in-process" if self._job.in_process else "nodes",
            "pacing": self._job.graph.pacing,
            "backend": outcome.backend,
            "detector": outcome.detector,
            "ended": outcome.ended,
            "failure": outcome.failure,
            "frames": self.frames,
            "dropped": outcome.dropped,
            "unreadable": outcome.unreadable,
            "restarts": outcome.restarts,
            "unrecorded": self._pictures.left_out,
            "frames_with_lanes": self._frames_with_lanes,
            "frames_with_objects": self._frames_with_objects,
            "status": dict(self._status),
            "odometry": dict(self._odometry_state),
            "camera": self._camera and _as_in_a_rig_file(self._camera),
            "assumed": self._assumed,
            "warnings": [warning for warning in self._warnings if warning not in self._assumed.values()],
            "timing": timing_summary(outcome.figures),
            **({"episode": outcome.episode} if outcome.episode else {}),
        }


def stopped_recording(where: Path, error: OSError | None) -> str:
    return f"{where}: the recording has stopped: {error.strerror}" if error else ""


def _as_in_a_rig_file(camera: Camera) -> dict[str, Any]:
    body = camera.base_from_camera @ BODY_FROM_OPTICAL.inverse()
    values = [*body.translation, *map(math.degrees, Rotation.from_matrix(body.rotation).as_euler("xyz"))]
    keys = ("x_m", "y_m", "z_m", "roll_deg", "pitch_deg", "yaw_deg")
    mount = {key: round(float(value), 3) + 0.0 for key, value in zip(keys, values, strict=True)}
    return {"name": camera.name, "lens": vars(camera.lens), "mount": mount}
