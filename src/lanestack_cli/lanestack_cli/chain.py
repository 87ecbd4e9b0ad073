"""The nodes' stages, called one after another without ROS.

Values pass through their messages on the way. A rotation changes in its last digit as a quaternion, and that is
enough to tip a choice, so only thus is the result exactly the nodes'.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from bev_fusion.stage import FusionStage
from lane_perception.stage import LaneStage
from lanestack_cli.batches import Batch
from lanestack_cli.job import Job
from lanestack_cli.recording import Recording
from lanestack_core.graph import FUSION, LANES, PLANNER
from lanestack_core.lanes import LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.ros.lanes import lanes_fields, read_lanes
from lanestack_core.ros.odometry import odometry_fields, read_odometry
from lanestack_core.ros.scene import read_scene, scene_fields
from lanestack_core.ros.trajectory import read_trajectory, trajectory_fields
from lanestack_core.ros.typestore import as_sent
from lanestack_core.timing import EXPOSURE_TO_TRAJECTORY, Latencies, Timing
from lanestack_core.trajectory import Trajectory
from lanestack_core.transform_tree import optical_frame
from planner.stage import PlannerStage


class Chain:
    def __init__(self, job: Job, detector: LaneStage, recording: Recording | None) -> None:
        self._front, self._vehicle = job.graph.feeds()[0].camera, job.vehicle()
        self._detector, self._recording = detector, recording
        self._fusion = FusionStage(job.fusion_settings())
        self._planner = PlannerStage(job.planner_settings(), self._vehicle)
        self._timings = {stage: Timing() for stage in (LANES, FUSION, PLANNER)}
        self._since_exposure = Latencies()

    def add_odometry(self, sample: Odometry) -> Odometry | None:
        """Returns it as a node would read it."""
        if odometry := read_odometry(as_sent("odometry", odometry_fields(sample))):
            self._fusion.add_odometry(odometry)
            if self._recording:
                self._recording.add_odometry(odometry)
        return odometry

    def process(self, batch: Batch) -> Trajectory | None:
        """The other cameras' lanes are found, but only the front camera's have a reader, and give a plan."""
        for sample in batch.odometry:
            self.add_odometry(sample)
        started_s = time.monotonic()
        lanes = self._detector.process_batch(batch.frames, batch.cameras)[0]
        if self._recording:
            self._recording.warn(self._detector.warnings)
        if lanes.camera.name != self._front:
            return None
        lanes = read_lanes(as_sent("lanes", lanes_fields(lanes, optical_frame(lanes.camera.name))))
        self._timings[LANES].add(time.monotonic() - started_s)
        return self._plan(batch, lanes)

    def figures(self) -> dict[str, dict[str, float]]:
        figures = {
            stage: {"frames": timing.count, "dropped": 0, **timing.figures()} for stage, timing in self._timings.items()
        }
        figures[PLANNER] |= self._since_exposure.figures(EXPOSURE_TO_TRAJECTORY)
        return figures

    def _plan(self, batch: Batch, lanes: LaneSet) -> Trajectory:
        with self._timed(FUSION):
            scene = read_scene(as_sent("scene", scene_fields(self._fusion.process(lanes))))
        with self._timed(PLANNER):
            fields = trajectory_fields(self._planner.process(scene), self._vehicle.wheelbase_m)
            plan = read_trajectory(as_sent("trajectory", fields))
        self._since_exposure.add((time.time_ns() - batch.exposed_ns) * 1e-9)
        if self._recording:
            self._recording.add(batch.frames[0], lanes, scene, plan)
        return plan

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started_s = time.monotonic()
        yield
        self._timings[stage].add(time.monotonic() - started_s)
