"""Episodes in the simulator, driven by the planner without its model, and what came of each plan."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from drive_sim.loop.episode import Episode, EpisodeSettings, open_episode
from lanestack_cli.planner_training.problems import UNAIDED
from lanestack_core.arrays import Array
from lanestack_core.command import DriveCommand
from lanestack_core.imu import Imu
from lanestack_core.odometry import Odometry
from lanestack_core.vehicle import Vehicle
from planner.control.stage import FollowerSettings, FollowerStage
from planner.deliberation import Round
from planner.motion import STEP_S
from planner.pedals import SPEED
from planner.stage import PlannerSettings, PlannerStage

SUITES = "left-turn", "merge", "occluded-crossing", "cut-in", "signals"
FIRST_TRAINING_SEED = 100_000

_AHEAD = round(3.0 / STEP_S)
_HARD_MPS2, _UNPLANNED_MPS = 3.0, 1.5
_HASTY = {"headway_s": 0.8, "time_gap_s": 0.4, "standing_gap_m": 2.0, "clearance_m": 0.15}


class Moment(NamedTuple):
    """`intervention` says that, within 3 s, the car collided by its own fault, had no plan that passed the gates and
    the last check, or braked hard to well below this plan's speed. It is None if the plan itself did not pass, or the
    episode ended too soon to tell.
    """

    round: Round
    intervention: bool | None


class _Driver:
    def __init__(self, episode: Episode, settings: PlannerSettings) -> None:
        self._episode = episode
        self._planner, self._follower = PlannerStage(settings, Vehicle()), FollowerStage(FollowerSettings(), Vehicle())
        self.rounds: list[Round | None] = []
        self.failed: list[bool] = []
        self.speeds: list[float] = []

    def command(self, odometry: Odometry, imu: Imu) -> DriveCommand:
        return self._follower.process(odometry)

    def look(self) -> bool:
        scene = self._episode.true_scene()
        plan = self._planner.process(scene)
        self._follower.add_trajectory(plan)
        round = self._planner.last_round
        self.rounds.append(round)
        self.failed.append(round is None or plan.status == "stop" or round.winner.score.violation > 0)
        self.speeds.append(scene.ego.speed_mps)
        return True


def drive(number: int, first_seed: int) -> Iterator[Moment]:
    """The suites take turns, with a plan at every STEP_S. One episode in three keeps small margins, since a careful
    driver alone would show few interventions.
    """
    lap, suite = divmod(number, len(SUITES))
    settings = PlannerSettings.model_validate(UNAIDED | (_HASTY if number % 3 == 2 else {}))
    with open_episode(EpisodeSettings(suite=SUITES[suite], seed=first_seed + lap, rate_hz=1 / STEP_S)) as episode:
        driver = _Driver(episode, settings)
        collision = episode.run(driver).collision
    failed, speeds = np.array(driver.failed), np.array(driver.speeds)
    crashed = bool(collision and collision.at_fault)
    for index, round in enumerate(driver.rounds):
        if round:
            ahead = slice(index, index + _AHEAD + 1)
            yield Moment(round, needed_help(round.winner.branch.profile[SPEED], speeds[ahead], failed[ahead], crashed))


def needed_help(planned: Array, driven: Array, failed: Array, crashed: bool) -> bool | None:
    """The speeds and failures are from the plan's start on, and end early only with the episode."""
    if failed[0]:
        return None
    hard = -np.diff(driven) / STEP_S > _HARD_MPS2
    if failed.any() or (hard & (driven < planned[: len(driven)] - _UNPLANNED_MPS)[1:]).any():
        return True
    return False if len(driven) > _AHEAD else crashed or None
