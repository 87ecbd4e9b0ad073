"""The nodes' stages, called one after another without ROS.

Values pass through their messages on the way. A rotation changes in its last digit as a quaternion, and that is
enough to tip a choice, so only thus is the result exactly the nodes'.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bev_fusion.stage import FusionStage, open_learned
from lane_perception.stage import LaneStage
from lanestack_cli.batches import Batch
from lanestack_cli.job import Job
from lanestack_cli.recording import Recording
from lanestack_core.detections import DetectionSet
from lanestack_core.graph import FUSION, LANES, PLANNER, SHARED_TOPICS
from lanestack_core.health.odometry_guard import unreadable_odometry
from lanestack_core.health.picture_check import PictureCheck
from lanestack_core.lanes import LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.ros.detections import detections_fields, read_detections
from lanestack_core.ros.lanes import lanes_fields, read_lanes
from lanestack_core.ros.odometry import odometry_fields, read_odometry
from lanestack_core.ros.scene import read_scene, scene_fields
from lanestack_core.ros.trajectory import read_trajectory, trajectory_fields
from lanestack_core.ros.typestore import as_sent
from lanestack_core.scene import Scene
from lanestack_core.timing import EXPOSURE_TO_TRAJECTORY, Latencies, Timing
from lanestack_core.trajectory import Trajectory
from lanestack_core.transform_tree import optical_frame
from planner.stage import PlannerStage
from planner.watchdog import Watchdog


class Chain:
    """`process` is `see`, `fuse` and `plan` in a row. Only `see` needs a detector. `clock` is the watchdog's."""

    def __init__(
        self,
        job: Job,
        detector: LaneStage | None,
        recording: Recording | None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._front, self._vehicle = job.graph.feeds()[0].camera, job.vehicle()
        self._detector, self._recording = detector, recording
        self._job, self._clock = job, clock
        self._learned = open_learned(job.fusion_settings(), len(job.graph.feeds()))
        self._seen: Batch | None = None
        self.picture_check, self.fusion, self.planner = PictureCheck(), self._new_fusion(), self._new_planner()
        self._timings = {stage: Timing() for stage in (LANES, FUSION, PLANNER)}
        self._since_exposure = Latencies()

    def restart(self, node: str) -> None:
        """That node's stage forgets the drive so far."""
        if node == LANES:
            self.picture_check = PictureCheck()
        elif node == FUSION:
            self.fusion = self._new_fusion()
        elif node == PLANNER:
            self.planner = self._new_planner()
            self.planner.expect_scenes()

    def problems(self) -> list[str]:
        """What the fusion node would have on /diagnostics."""
        return self.fusion.errors(SHARED_TOPICS["odometry"].name) + self.fusion.warnings

    def add_odometry(self, sample: Odometry) -> Odometry | None:
        """Returns it as a node would read it."""
        odometry = read_odometry(as_sent("odometry", odometry_fields(sample)))
        self.fusion.add_odometry(odometry or unreadable_odometry(sample.stamp_ns))
        if odometry and self._detector:
            self._detector.add_odometry(odometry)
        if odometry and self._recording:
            self._recording.add_odometry(odometry)
        return odometry

    def add_detections(self, found: DetectionSet) -> None:
        if as_read := read_detections(as_sent("detections", detections_fields(found, ""))):
            self.fusion.add_detections(as_read)
            if self._recording:
                self._recording.add_detections(as_read)

    def process(self, batch: Batch) -> Trajectory | None:
        """The other cameras' lanes are found, but only the front camera's have a reader, and give a plan."""
        for sample in batch.odometry:
            self.add_odometry(sample)
        if not (lanes := self.see(batch)):
            return None
        scene = self.fuse(lanes)
        plan = self.plan(scene)
        self._since_exposure.add((time.time_ns() - batch.exposed_ns) * 1e-9)
        if self._recording:
            self._recording.add_explanation(self.planner.explain, plan.stamp_ns)
            self._recording.add(batch.frames[0], lanes, scene, plan)
            self._recording.warn(self.problems())
        return plan

    def see(self, batch: Batch) -> LaneSet | None:
        assert self._detector
        started_s, self._seen = time.monotonic(), batch
        lanes = self._detector.process_batch(batch.frames, batch.cameras)[0]
        if self._recording:
            self._recording.warn(self._detector.warnings)
        if lanes.camera.name != self._front:
            return None
        lanes = self.picture_check.check(batch.frames[0], lanes)
        lanes = read_lanes(as_sent("lanes", lanes_fields(lanes, optical_frame(lanes.camera.name))))
        self._timings[LANES].add(time.monotonic() - started_s)
        return lanes

    def fuse(self, lanes: LaneSet) -> Scene:
        batch = self._seen if self._seen and self._seen.frames[0].stamp_ns == lanes.stamp_ns else None
        shots = [*zip(batch.frames, batch.cameras, strict=True), *batch.without_lanes] if batch else []
        with self._timed(FUSION):
            return read_scene(as_sent("scene", scene_fields(self.fusion.process(lanes, shots))))

    def plan(self, scene: Scene) -> Trajectory:
        with self._timed(PLANNER):
            fields = trajectory_fields(self.planner.process(scene), self._vehicle.wheelbase_m)
            return read_trajectory(as_sent("trajectory", fields))

    def figures(self) -> dict[str, dict[str, float]]:
        figures = {
            stage: {"frames": timing.count, "dropped": 0, **timing.figures()} for stage, timing in self._timings.items()
        }
        figures[PLANNER] |= self._since_exposure.figures(EXPOSURE_TO_TRAJECTORY)
        return figures

    def _new_fusion(self) -> FusionStage:
        return FusionStage(self._job.fusion_settings(), self._learned)

    def _new_planner(self) -> Watchdog:
        settings, topic = self._job.planner_settings(), SHARED_TOPICS["scene"].name
        return Watchdog(PlannerStage(settings, self._vehicle), settings.timeout_s, self._clock, topic)

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started_s = time.monotonic()
        yield
        self._timings[stage].add(time.monotonic() - started_s)
