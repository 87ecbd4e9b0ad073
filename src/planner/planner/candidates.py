"""Candidates: a bicycle model driven towards each goal in several manners.

The model's inputs are held within the vehicle's limits at every step, so every candidate can be driven.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.vehicle import Vehicle
from planner.goals import Goal
from planner.motion import STEP_S, Motion
from planner.pedals import Pedals, SpeedProfile
from planner.reference import STATIONS_M
from planner.settings import PlannerSettings
from planner.speed_limit import CRAWL_MPS, bend_speeds, road_speed
from planner.steering import steer

_HORIZON_S = 6.0
_RESPONSES_S = (0.8, 1.3, 2.0)
_STOP_RESPONSE_S = 1.0
_CAUTIOUS_PACE = 0.75
_TOO_FAST = 1.05


@dataclass(frozen=True, eq=False)
class _Manoeuvre:
    """One manner of driving to a goal. `response_s` is the steering's time constant."""

    goal: Goal
    profile: SpeedProfile
    response_s: float


@dataclass(frozen=True, eq=False)
class Candidates:
    """States of the rear axle in `base_link` as (candidate, time) arrays in SI units, at the times `t`.

    `station` and `offset` are along and left of the reference of each candidate's goal.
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

    def __len__(self) -> int:
        return len(self.goals)

    @property
    def lateral_acceleration(self) -> Array:
        return np.asarray(self.speed**2 * self.curvature)


def following(
    goals: Sequence[Goal], start: Motion, vehicle: Vehicle, settings: PlannerSettings, kept_mps: float | None = None
) -> Candidates:
    """Every goal, at each pace and with each response of the steering. `kept_mps` is the speed that the car had."""
    manoeuvres = [
        _Manoeuvre(goal, profile, response_s)
        for goal in goals
        for profile in _paces(goal, start, start.speed if kept_mps is None else kept_mps, vehicle, settings)
        for response_s in _RESPONSES_S
    ]
    return _roll_out(manoeuvres, start, vehicle)


def stopping(goal: Goal, start: Motion, vehicle: Vehicle, settings: PlannerSettings) -> Candidates:
    """One candidate: a stop along the goal, which is comfortable unless a road user is in the way of that."""
    profile = Pedals.comfortable(vehicle, settings).stop(start)
    if any(leader.worst_stop_m < profile.distance[-1] + settings.standing_gap_m for leader in goal.leaders):
        profile = Pedals.urgent(vehicle, settings).stop(start)
    return _roll_out([_Manoeuvre(goal, profile, _STOP_RESPONSE_S)], start, vehicle)


def _paces(
    goal: Goal, start: Motion, kept_mps: float, vehicle: Vehicle, settings: PlannerSettings
) -> list[SpeedProfile]:
    """At the speed limit and below it, and also with hard braking if a bend or a road user is too near for comfort."""
    bends = bend_speeds(goal.reference, vehicle, settings)
    full = np.minimum(bends, road_speed(goal, kept_mps, vehicle, settings))
    limits = full.tolist(), np.maximum(_CAUTIOUS_PACE * full, np.minimum(full, CRAWL_MPS)).tolist()
    comfortable, urgent = Pedals.comfortable(vehicle, settings), Pedals.urgent(vehicle, settings)
    profiles = [comfortable.follow(start, each, _HORIZON_S, goal.leaders) for each in limits]
    if (profiles[0].speed > _TOO_FAST * np.interp(profiles[0].distance, STATIONS_M, bends)).any():
        profiles += [urgent.follow(start, each, _HORIZON_S, goal.leaders) for each in limits]
    if goal.leaders:
        profiles += [pedals.stop(start, _HORIZON_S) for pedals in (comfortable, urgent)]
    return profiles


def _roll_out(manoeuvres: Sequence[_Manoeuvre], start: Motion, vehicle: Vehicle) -> Candidates:
    paths = [steer(each.goal.reference, each.profile, start.curvature, each.response_s, vehicle) for each in manoeuvres]
    x, y, yaw, curvature, station, offset = np.moveaxis(np.array(paths), -1, 0)
    speed = np.array([each.profile.speed for each in manoeuvres])
    acceleration = np.array([each.profile.acceleration for each in manoeuvres])
    goals, t = [each.goal for each in manoeuvres], np.arange(x.shape[1]) * STEP_S
    return Candidates(goals, t, x, y, yaw, curvature, station, offset, speed, acceleration)
