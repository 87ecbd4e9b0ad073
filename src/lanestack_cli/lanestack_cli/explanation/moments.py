"""The planner at one moment of a drive. It is given every scene up to then, since it remembers."""

from contextlib import ExitStack
from pathlib import Path

from drive_sim.loop.episode import Episode, EpisodeSettings, open_episode
from lanestack_core.bags import BagFile
from lanestack_core.command import DriveCommand
from lanestack_core.errors import InputError
from lanestack_core.graph import SHARED_TOPICS
from lanestack_core.imu import Imu
from lanestack_core.odometry import Odometry
from lanestack_core.ros.scene import read_scene
from lanestack_core.scene import Scene
from lanestack_core.trajectory import Trajectory
from planner.control.stage import FollowerStage
from planner.stage import PlannerStage

_ROUNDING_S = 1e-6


class Moment:
    """Holds the first scene from `at_s` on, with its plan and its `time_s`, which counts from the first scene."""

    scene: Scene
    plan: Trajectory

    def __init__(self, planner: PlannerStage, at_s: float) -> None:
        self.time_s = 0.0
        self._planner, self._at_s = planner, at_s
        self._last_ns: int | None = None

    @property
    def has_come(self) -> bool:
        return self._last_ns is not None and self.time_s >= self._at_s - _ROUNDING_S

    def add(self, scene: Scene) -> None:
        if self._last_ns is not None:
            self.time_s += max(scene.stamp_ns - self._last_ns, 0) * 1e-9
        self.scene, self.plan, self._last_ns = scene, self._planner.process(scene), scene.stamp_ns


def replay(path: Path, moment: Moment) -> None:
    """The scenes of a bag, until the moment or their end."""
    topic = SHARED_TOPICS["scene"]
    with ExitStack() as files:
        bag = BagFile(path, files)
        if bag.types.get(topic.name) != topic.type:
            raise InputError(path, f"has no {topic.name}: give the drive/ folder that lanestack run writes for it")
        for _, _, message in bag.messages([topic.name]):
            moment.add(read_scene(message))
            if moment.has_come:
                return


def simulate(settings: EpisodeSettings, follower: FollowerStage, moment: Moment) -> None:
    """The drive of `lanestack sim` with true perception, until the moment or its end."""
    if settings.scenario()[1].faults:
        raise InputError(settings.suite, "injects faults: record it with lanestack sim --out, and give its drive/")
    with open_episode(settings) as episode:
        episode.run(_Driver(episode, follower, moment))


class _Driver:
    def __init__(self, episode: Episode, follower: FollowerStage, moment: Moment) -> None:
        self._episode, self._follower, self._moment = episode, follower, moment

    def command(self, odometry: Odometry, imu: Imu) -> DriveCommand:
        return self._follower.process(odometry)

    def look(self) -> bool:
        self._moment.add(self._episode.true_scene())
        self._follower.add_trajectory(self._moment.plan)
        return not self._moment.has_come
