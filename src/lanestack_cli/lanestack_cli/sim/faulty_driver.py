"""The stack at the wheel while a scenario's faults strike. Its watchdogs go by simulated time."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from drive_sim.faults.injector import Injector, Shot
from drive_sim.faults.spec import draw_faults
from drive_sim.faults.witness import Witness
from drive_sim.loop.episode import Episode
from lane_perception.stage import LaneStage
from lanestack_cli.batches import Batch, camera_as_sent
from lanestack_cli.chain import Chain
from lanestack_cli.job import Job
from lanestack_cli.recording import Recording
from lanestack_cli.recording.frame_line import frame_line
from lanestack_cli.recording.lines import Lines
from lanestack_cli.recording.recording import stopped_recording
from lanestack_cli.sim.driver import StackDriver
from lanestack_core.calibration import Calibration
from lanestack_core.camera import Camera
from lanestack_core.command import DriveCommand
from lanestack_core.frame import Frame
from lanestack_core.graph import FOLLOWER, FUSION, PLANNER, SHARED_TOPICS
from lanestack_core.health.notices import Notices
from lanestack_core.health.restarts import restart_notice
from lanestack_core.lanes import LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.scene import Scene
from lanestack_core.trajectory import Trajectory
from planner.control.stage import FollowerStage

_STAND_IN = np.linspace(40, 200, 48)[:, None, None] * np.ones((72, 3))  # a picture, where none needs to be drawn
_FULL_DISK = Path("/dev/full")  # has no space for any write, and leaves the real disk alone
_CARS_PATIENCE_S, _CARS_BRAKING_MPS2 = 0.1, 3.0  # without commands, the car's own controller brakes


class FaultyDriver(StackDriver):
    """Without a `detector`, the planner gets the true scene, with the motion and the blindness that fusion finds."""

    def __init__(
        self,
        job: Job,
        episode: Episode,
        recording: Recording | None,
        stopped: Callable[[], bool],
        detector: LaneStage | None,
    ) -> None:
        super().__init__(job, episode, recording, stopped)
        faults = draw_faults(episode.scenario.faults, episode.seed)
        self.witness = Witness(episode, faults)
        self._injector = Injector(faults, episode.seed, lambda: episode.time_s)
        self._chain = Chain(job, detector, recording, lambda: episode.time_s)
        self._job, self._sees, self._calibration = job, bool(detector), Calibration(job.title, job.graph.rig)
        self._rng = np.random.default_rng(episode.seed)
        self._dead: set[str] = set()
        self._restarts, self._disk_failure = Notices(), ""
        self._command, self._commanded_s, self._status = DriveCommand(0, 0.0, 0.0), 0.0, "stop"

    def look(self) -> bool:
        return super().look() and not self.witness.outcome

    def figures(self) -> dict[str, dict[str, float]]:
        return super().figures() | self._chain.figures()

    def _follow(self, odometry: Odometry) -> DriveCommand:
        now_s = self._episode.time_s
        self._restart_nodes()
        samples = self._injector.odometry(odometry)
        for sample in samples:
            self._chain.add_odometry(sample)
        if PLANNER not in self._dead and (plan := self._chain.planner.watch()):
            self._hand_over(plan)
        if FOLLOWER not in self._dead:
            commands = [self._follower.process(sample, now_s) for sample in samples]
            if command := commands[-1] if commands else self._follower.watch(now_s):
                self._command, self._commanded_s = command, now_s
        elif now_s - self._commanded_s > _CARS_PATIENCE_S:
            self._command = DriveCommand(0, self._command.steering_rad, 0.0, _CARS_BRAKING_MPS2)
        self.witness.watch(self._problems(), self._status != "stop" and not self._follower.fault and not self._dead)
        return replace(self._command, stamp_ns=odometry.stamp_ns)

    def _restart_nodes(self) -> None:
        dead, self._dead = self._dead, self._injector.dead_nodes()
        for node in sorted(dead - self._dead):
            self._restarts.add(restart_notice(node, -signal.SIGKILL), self._episode.stamp_ns)
            self._chain.restart(node)
            if node == FOLLOWER:
                self._follower = FollowerStage(self._follower_settings, self._job.vehicle())

    def _problems(self) -> list[str]:
        follower = self._follower.warnings + self._follower.errors(SHARED_TOPICS["odometry"].name)
        others = [*self._restarts.around(self._episode.stamp_ns), self._disk_failure, self._chain.planner.error]
        return list(filter(None, [*self._chain.problems(), *others, *follower]))

    def _take_shot(self) -> Shot:
        if self._sees:
            return Shot(self._front_frame())
        stand_in = Frame(self._episode.stamp_ns, self._rng.normal(_STAND_IN).astype(np.uint8))
        return Shot(self._front_frame() if self._recording else stand_in, self._episode.true_scene())

    def _plans(self) -> Iterator[Trajectory]:
        for shot in self._injector.shots(self._episode.stamp_ns, self._take_shot):
            lanes = self._lanes(shot.frame)
            if FUSION in self._dead:
                continue
            scene = self._true_scene(shot, self._chain.fuse(lanes))
            if PLANNER not in self._dead:
                plan = self._chain.plan(self._injector.scene(scene) if shot.scene else scene)
                self._record(shot, lanes, scene, plan)
                yield plan

    def _record(self, shot: Shot, lanes: LaneSet, scene: Scene, plan: Trajectory) -> None:
        if self._recording:
            self._recording.add_explanation(self._chain.planner.explain, plan.stamp_ns)
            self._recording.add(shot.frame, lanes, scene, plan)
        self._disk_failure = ""
        if self._injector.lasting("disk_full"):
            with closing(Lines(_FULL_DISK)) as lines:
                lines.add(frame_line(replace(lanes, lanes=()), scene, plan))
            self._disk_failure = stopped_recording(_FULL_DISK, lines.error)

    def _lanes(self, frame: Frame) -> LaneSet:
        if self._sees:
            camera = camera_as_sent(frame, self._episode.rig.cameras[0], self._calibration)
            lanes = self._chain.see(Batch([frame], [camera], time.time_ns()))
            assert lanes, "the frame is the front camera's"
            return self._injector.lanes(lanes)
        camera = self._episode.rig.cameras[0] if self._recording else Camera.with_assumptions("front", 72, 48)
        return self._chain.picture_check.check(frame, LaneSet(frame.stamp_ns, camera, ()))

    def _true_scene(self, shot: Shot, fused: Scene) -> Scene:
        if shot.scene is None or self._chain.fusion.blindness:
            return fused
        return replace(shot.scene, stamp_ns=fused.stamp_ns, ego=fused.ego, odometry_state=fused.odometry_state)

    def _hand_over(self, plan: Trajectory) -> None:
        self._status = plan.status
        super()._hand_over(plan)
