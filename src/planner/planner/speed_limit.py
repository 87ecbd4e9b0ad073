"""How fast the car may go along a goal, at each of STATIONS_M."""

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.vehicle import Vehicle
from planner.goals import Goal
from planner.reference import STATIONS_M, STEP_M
from planner.settings import PlannerSettings

CRAWL_MPS = 3.0  # slow enough for any bend that a car can steer round
WALK_MPS = 1.2  # and for turning the wheels from lock to lock
_BRAKING_SHARE = 0.6  # of comfortable braking; the rest is for catching up with the limit
STEERING_SHARE = 0.85  # of its fastest rate


def road_speeds(goal: Goal, kept_mps: float, vehicle: Vehicle, settings: PlannerSettings) -> Array:
    """Where no limit is known, a car that was above the cruising speed, at `kept_mps`, is taken to be allowed to be."""
    most = min(max(goal.known_m / settings.min_sight_s, CRAWL_MPS), vehicle.max_speed_mps)
    unsigned = max(settings.cruise_speed_mps, kept_mps)
    if goal.speed_limit_mps is None:
        return np.full(len(STATIONS_M), min(unsigned, most))
    return np.asarray(np.minimum(np.where(np.isfinite(goal.speed_limit_mps), goal.speed_limit_mps, unsigned), most))


def bend_speeds(curvature: Array, vehicle: Vehicle, settings: PlannerSettings) -> Array:
    """From which every bend to come can be reached, steered into and taken in comfort."""
    cornering = min(settings.lateral_acceleration_mps2, vehicle.max_lateral_acceleration_mps2)
    speeds = np.maximum(np.sqrt(cornering / np.maximum(np.abs(curvature), 1e-6)), CRAWL_MPS)
    wheels = np.arctan(curvature * vehicle.wheelbase_m)
    winding = np.abs(wheels[2:] - wheels[:-2]) / (2 * STEP_M)
    speeds[1:-1] = np.minimum(speeds[1:-1], STEERING_SHARE * vehicle.max_steering_rate_radps / (winding + 1e-6))
    return approached(np.maximum(speeds, WALK_MPS), vehicle, settings)


def approached(speeds: Array, vehicle: Vehicle, settings: PlannerSettings) -> Array:
    """Lowered, so that gentle braking reaches each from those before it."""
    shed = 2 * _BRAKING_SHARE * min(settings.braking_mps2, vehicle.max_braking_mps2) * STATIONS_M
    return np.asarray(np.sqrt(np.minimum.accumulate((speeds**2 + shed)[::-1])[::-1] - shed))
