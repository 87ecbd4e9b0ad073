"""The stack's stages at the wheel of the simulated car."""

from collections import Counter
from collections.abc import Callable

from bev_fusion.stage import FusionStage
from drive_sim.loop.episode import Episode
from drive_sim.loop.graph import FOLLOWER
from lane_perception.stage import LaneStage
from lanestack_cli.job import Job
from lanestack_core.command import DriveCommand
from lanestack_core.graph import PLANNER
from lanestack_core.imu import Imu
from lanestack_core.odometry import Odometry
from planner.control.stage import FollowerSettings, FollowerStage
from planner.stage import PlannerSettings, PlannerStage


class StackDriver:
    """With a detector, the stages get frames and odometry alone. Without one, the planner gets the true scene."""

    def __init__(self, job: Job, episode: Episode, detector: LaneStage | None, stopped: Callable[[], bool]) -> None:
        self.plans = Counter(ok=0, degraded=0, stop=0)
        self._episode, self._detector, self._stopped = episode, detector, stopped
        given, vehicle = job.graph.stage_settings, job.vehicle()
        self._fusion = FusionStage(job.fusion_settings())
        self._planner = PlannerStage(PlannerSettings.model_validate(given.get(PLANNER, {})), vehicle)
        self._follower = FollowerStage(FollowerSettings.model_validate(given.get(FOLLOWER, {})), vehicle)

    def command(self, odometry: Odometry, imu: Imu) -> DriveCommand:
        if self._detector:
            self._fusion.add_odometry(odometry)
        return self._follower.process(odometry)

    def look(self) -> bool:
        if self._detector:
            self.frame = self._episode.frames()[0]
            self.lanes = self._detector.process(self.frame, self._episode.rig.cameras[0])
            self.scene = self._fusion.process(self.lanes)
        else:
            self.scene = self._episode.true_scene()
        self.plan = self._planner.process(self.scene)
        self.plans[self.plan.status] += 1
        self._follower.add_trajectory(self.plan)
        return not self._stopped()
