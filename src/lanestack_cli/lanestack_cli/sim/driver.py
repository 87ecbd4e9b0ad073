"""The stack's stages at the wheel of the simulated car."""

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from drive_sim.bev_data.satnav import satnav
from drive_sim.loop.episode import Episode
from lane_perception.stage import LaneStage
from lanestack_cli.batches import Batch, camera_as_sent
from lanestack_cli.chain import Chain
from lanestack_cli.job import Job
from lanestack_cli.recording import Recording
from lanestack_cli.recording.bag import DriveBag
from lanestack_core.calibration import Calibration
from lanestack_core.command import DriveCommand
from lanestack_core.frame import Frame
from lanestack_core.graph import FOLLOWER, SIMULATOR
from lanestack_core.imu import Imu
from lanestack_core.lanes import LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.ros.command import command_fields, read_command
from lanestack_core.ros.typestore import as_sent
from lanestack_core.timing import Timing
from lanestack_core.trajectory import Trajectory
from planner.control.stage import FollowerSettings, FollowerStage
from planner.stage import PlannerStage


class StackDriver(ABC):
    """`plans` counts them by status."""

    def __init__(self, job: Job, episode: Episode, recording: Recording | None, stopped: Callable[[], bool]) -> None:
        self.plans = Counter(ok=0, degraded=0, stop=0)
        self._episode, self._recording, self._stopped, self._limit = episode, recording, stopped, job.graph.frames
        self._follower_settings = FollowerSettings.model_validate(job.graph.stage_settings.get(FOLLOWER, {}))
        self._follower = FollowerStage(self._follower_settings, job.vehicle())
        self._drawing = Timing()

    def command(self, odometry: Odometry, imu: Imu) -> DriveCommand:
        command = self._follow(odometry)
        if self._recording:
            self._recording.add_to_bag(partial(DriveBag.add_imu, imu=imu))
            self._recording.add_to_bag(partial(DriveBag.add_command, command=command))
        return command

    def look(self) -> bool:
        for plan in self._plans():
            self._hand_over(plan)
        return not 0 < self._limit <= self.plans.total() and not self._stopped()

    def figures(self) -> dict[str, dict[str, float]]:
        return {SIMULATOR: {"frames": self._drawing.count, "dropped": 0, **self._drawing.figures()}}

    @abstractmethod
    def _follow(self, odometry: Odometry) -> DriveCommand: ...

    @abstractmethod
    def _plans(self) -> Iterator[Trajectory]:
        """Those of this frame's time."""

    def _hand_over(self, plan: Trajectory) -> None:
        self.plans[plan.status] += 1
        self._follower.add_trajectory(plan)

    def _front_frame(self) -> Frame:
        return self._frames()[0]

    def _frames(self) -> list[Frame]:
        """Any but the first go into the bag."""
        started_s = time.monotonic()
        front, *others = self._episode.frames()
        self._drawing.add(time.monotonic() - started_s)
        if self._recording:
            for frame, camera in zip(others, self._episode.rig.cameras[1:], strict=True):
                self._recording.add_to_bag(partial(DriveBag.add_other_camera, frame=frame, camera=camera))
        return [front, *others]


class CameraDriver(StackDriver):
    """The stages get frames and odometry alone, and the drive is exactly that of the nodes.

    A BEV model also gets a satnav's route, without which it could not know where to turn.
    """

    def __init__(
        self, job: Job, episode: Episode, recording: Recording | None, stopped: Callable[[], bool], detector: LaneStage
    ) -> None:
        super().__init__(job, episode, recording, stopped)
        self._chain, self._calibration = Chain(job, detector, recording), Calibration(job.title, job.graph.rig)
        if self._chain.fusion.learned:
            odom_from_world = Pose.from_euler(episode.car.x, episode.car.y, yaw=episode.car.yaw).inverse()
            self._chain.fusion.navigate(satnav(episode.world, episode.route.ids, odom_from_world, episode.seed))

    def figures(self) -> dict[str, dict[str, float]]:
        return super().figures() | self._chain.figures()

    def _follow(self, odometry: Odometry) -> DriveCommand:
        command = self._follower.process(self._chain.add_odometry(odometry) or odometry)
        return read_command(as_sent("command", command_fields(command)))

    def _plans(self) -> Iterator[Trajectory]:
        (frame, front), *others = zip(self._frames(), self._episode.rig.cameras, strict=True)
        camera = camera_as_sent(frame, front, self._calibration)
        plan = self._chain.process(Batch([frame], [camera], time.time_ns(), without_lanes=tuple(others)))
        assert plan, "the frame is the front camera's"
        yield plan


class TruthDriver(StackDriver):
    """The planner gets the true scene. Frames are drawn only for a recording."""

    def __init__(self, job: Job, episode: Episode, recording: Recording | None, stopped: Callable[[], bool]) -> None:
        super().__init__(job, episode, recording, stopped)
        self._planner = PlannerStage(job.planner_settings(), job.vehicle())

    def _follow(self, odometry: Odometry) -> DriveCommand:
        if self._recording:
            self._recording.add_odometry(odometry)
        return self._follower.process(odometry)

    def _plans(self) -> Iterator[Trajectory]:
        scene = self._episode.true_scene()
        plan = self._planner.process(scene)
        if self._recording:
            no_lanes = LaneSet(scene.stamp_ns, self._episode.rig.cameras[0], ())
            self._recording.add_explanation(self._planner.explain, plan.stamp_ns)
            self._recording.add(self._front_frame(), no_lanes, scene, plan)
        yield plan
