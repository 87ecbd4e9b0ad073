"""The detector of road users in a run: making it ready, and calling it without ROS."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from pydantic import ValidationError

from lane_perception.detector.model_folder import find_model
from lane_perception.detector.stage import AUTO, DetectorSettings, DetectorStage, without_detector
from lane_perception.detector.turns import Turns, lateness
from lanestack_cli.batches import Batch
from lanestack_cli.console import say
from lanestack_cli.job import Job
from lanestack_core.camera import Camera
from lanestack_core.detections import DetectionSet
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.graph import DETECTOR, Graph
from lanestack_core.timing import Timing


def with_detector_ready(job: Job) -> Job:
    """Downloads it if need be. If the default cannot be had, the job does without, and says so."""
    if not job.graph.detector or job.attach:
        return job
    try:
        find_model(_settings(job.graph).model_name, say)
    except InputError as error:
        if job.graph.detector != AUTO:
            raise
        graph = replace(job.graph, stage_settings={**job.graph.stage_settings, DETECTOR: {}})
        return replace(job, graph=graph, warnings=(*job.warnings, without_detector(error)))
    return job


class BoxFinder:
    """In lockstep the run waits for it. Otherwise it works on a thread, and its boxes come with a later batch.

    That thread keeps its priority, since the lanes would have to wait while a starved one held the GIL.
    """

    def __init__(self, graph: Graph) -> None:
        self._stage = DetectorStage(_settings(graph))
        self.name, self.timing = self._stage.name, Timing()
        self.warnings: list[str] = []
        self._turns = Turns([feed.camera for feed in graph.feeds()])
        self._thread = None if graph.pacing == "lockstep" else ThreadPoolExecutor(1)
        self._busy: Future[DetectionSet] | None = None

    def see(self, batch: Batch) -> DetectionSet | None:
        if self._busy and not self._busy.done():
            return None
        found, self._busy = self._busy.result() if self._busy else None, None
        views = {
            camera.name: (frame, camera)
            for frame, camera in zip(batch.frames, batch.cameras, strict=True)
            if self._stage.is_due(camera.name, frame.stamp_ns)
        }
        if name := self._turns.take(views):
            if not self._thread:
                return self._look(*views[name])
            self._busy = self._thread.submit(self._look, *views[name])
        return found

    def close(self) -> None:
        if self._thread:
            self._thread.shutdown()

    def _look(self, frame: Frame, camera: Camera) -> DetectionSet:
        started_s = time.monotonic()
        found = self._stage.process(frame, camera)
        self.timing.add(took_s := time.monotonic() - started_s)
        if self._thread and self.timing.count > 1:  # the first is slow anywhere
            self.warnings = lateness(took_s)
        return found


def _settings(graph: Graph) -> DetectorSettings:
    try:
        return DetectorSettings.model_validate(graph.stage_settings[DETECTOR])
    except ValidationError as error:
        raise InputError("--detector-rate", error.errors()[0]["msg"]) from error
