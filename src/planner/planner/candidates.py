"""Candidates: the plans that gates and costs judge, side by side. Each is within the vehicle's limits at every step."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.vehicle import Vehicle
from planner.goals import Goal
from planner.motion import STEP_S, TIMES_S, Motion
from planner.pedals import DISTANCE, SPEED, Pedals
from planner.settings import PlannerSettings
from planner.steering import FREELY, Steering, steer

if TYPE_CHECKING:
    from planner.search.course import Branch

_STOP_RESPONSE_S = 1.0
_UNSEEN_M = 20.0  # a stop runs no further than this beyond the known road, if the brakes allow


@dataclass(frozen=True, eq=False)
class Candidates:
    """States of the rear axle in `base_link` as (candidate, time) arrays in SI units, at the times `t`.

    `station` and `offset` are along and left of the reference of each candidate's goal. In the search, `branches` tell
    how each fares among the other road users.
    """

    goals: Sequence[Goal]
    t: Array
    x: Array
    y: Array
    yaw: Array
    curvature: Array
    station: Array
    offset: Array
    speed: Array
    acceleration: Array
    branches: Sequence[Branch] = ()

    @classmethod
    def of(cls, branches: Sequence[Branch]) -> Candidates:
        paths = np.array([branch.path for branch in branches]).swapaxes(0, 1)
        _, speed, acceleration = np.array([branch.profile for branch in branches]).swapaxes(0, 1)
        x, y, yaw, curvature, station, offset = paths
        goals = [branch.course.goal for branch in branches]
        return cls(goals, TIMES_S, x, y, yaw, curvature, station, offset, speed, acceleration, branches)

    def __len__(self) -> int:
        return len(self.goals)

    @property
    def lateral_acceleration(self) -> Array:
        return np.asarray(self.speed**2 * self.curvature)


def mean_over_time(values: Array) -> Array:
    """Of a (candidate, time) array, in a third of the time that `np.mean` takes."""
    return np.asarray(np.add.reduce(values, 1) / values.shape[1])


def stopping(goal: Goal, start: Motion, vehicle: Vehicle, settings: PlannerSettings, hard: bool = False) -> Candidates:
    """One candidate: a stop along the goal. It is as gentle as it can be without ending too near a road user, beyond
    a stop line, or far beyond the known road.
    """
    comfortable, urgent = Pedals.comfortable(vehicle, settings), Pedals.urgent(vehicle)
    profile = comfortable.stop(start)
    behind_m = (leader.worst_stop_m - settings.standing_gap_m for leader in goal.leaders)
    room_m = min(goal.stop_m, goal.known_m + _UNSEEN_M if goal.known_m else math.inf, *behind_m)
    for braking in np.linspace(comfortable.braking, urgent.braking, 8)[1:].tolist():
        if hard or profile[DISTANCE, -1] > room_m:
            profile = urgent._replace(braking=braking).stop(start)
    t, steering = (
        np.arange(profile.shape[1]) * STEP_S,
        Steering.of(vehicle, start.curvature, start.speed, _STOP_RESPONSE_S),
    )
    x, y, yaw, curvature, station, offset = steer(goal.reference.table, steering, t, profile[SPEED], FREELY)[:, None]
    _, speed, acceleration = profile[:, None]
    return Candidates([goal], t, x, y, yaw, curvature, station, offset, speed, acceleration)
