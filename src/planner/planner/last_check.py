"""The check before a plan is published. It shares no code, forecast or margin with the search that it guards."""

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.scene import NOT_DRIVABLE, Grid, Scene
from lanestack_core.trajectory import Trajectory
from lanestack_core.vehicle import Vehicle

_SLACK = 1.02
_SLIP_M = 0.05
_IMMINENT_S, _ONCOMING_S = 1.0, 0.5  # in a bend, an oncoming vehicle heads for our lane until it has turned
_MOVING_MPS = 0.1
_SOON_S, _ACROSS = np.linspace(0, _IMMINENT_S, 51)[1:], np.linspace(-0.5, 0.5, 9)


def fault_of(plan: Trajectory, scene: Scene, vehicle: Vehicle) -> str:
    """Why the plan must not be driven, or nothing."""
    if not np.isfinite([plan.t, plan.x, plan.y, plan.yaw, plan.speed, plan.acceleration, plan.curvature]).all():
        return "the plan is not finite"
    if exceeded := _exceeded(plan, vehicle):
        return f"the plan exceeds the vehicle's {exceeded}"
    soon = _SOON_S[np.interp(_SOON_S, plan.t, plan.speed) > _MOVING_MPS]
    axle, yaw = (np.interp(soon, plan.t, row)[:, None] for row in (plan.x + 1j * plan.y, plan.yaw))
    bumper = axle + np.exp(1j * yaw) * (vehicle.front_m + 1j * _ACROSS * vehicle.width_m)
    if _covers(scene.occupancy, bumper, 1) or _covers(scene.drivable, bumper, NOT_DRIVABLE):
        return "the plan runs into an obstacle"
    return _struck(scene, bumper, soon, vehicle)


def _exceeded(plan: Trajectory, vehicle: Vehicle) -> str:
    seconds, steering = np.diff(plan.t), np.arctan(plan.curvature * vehicle.wheelbase_m)
    driven = (plan.speed[1:] + plan.speed[:-1]) / 2 * seconds * np.exp(0.5j * (plan.yaw[1:] + plan.yaw[:-1]))
    shares = {
        "speed": plan.speed.max() / max(vehicle.max_speed_mps, plan.speed[0]),
        "acceleration": plan.acceleration.max() / vehicle.max_acceleration_mps2,
        "braking": -plan.acceleration.min() / vehicle.max_braking_mps2,
        "jerk": np.abs(np.diff(plan.acceleration) / seconds).max() / vehicle.max_jerk_mps3,
        "steering": np.abs(steering).max() / vehicle.max_steering_rad,
        "steering rate": np.abs(np.diff(steering) / seconds).max() / vehicle.max_steering_rate_radps,
        "cornering": np.abs(plan.speed**2 * plan.curvature).max() / vehicle.max_lateral_acceleration_mps2,
        "grip": np.abs(np.diff(plan.x + 1j * plan.y) - driven).max() / _SLIP_M,
    }
    return next((name for name, share in shares.items() if share > _SLACK), "")


def _covers(grid: Grid | None, points: Array, least: int) -> bool:
    if grid is None or not grid.cells.size:
        return False
    cells = (points.ravel() - complex(*grid.origin_m)) / grid.resolution_m
    cells = cells[
        (cells.real >= 0) & (cells.real < grid.cells.shape[1]) & (cells.imag >= 0) & (cells.imag < len(grid.cells))
    ]
    return bool((grid.cells[cells.imag.astype(int), cells.real.astype(int)] >= least).any())


def _struck(scene: Scene, bumper: Array, times: Array, vehicle: Vehicle) -> str:
    """The first road user ahead that the bumper meets, if it keeps its velocity."""
    reach_m = np.abs(bumper).max(initial=0)
    for user in scene.objects:
        near_m = reach_m + user.length + (abs(user.vx) + abs(user.vy)) * _IMMINENT_S
        if vehicle.wheelbase_m < user.x < near_m and abs(user.y) < near_m and abs(user.yaw) < np.inf:
            local = (bumper - complex(user.x, user.y) - complex(user.vx, user.vy) * times[:, None]) * np.exp(
                -1j * user.yaw
            )
            inside = (2 * np.abs(local.real) < user.length) & (2 * np.abs(local.imag) < user.width)
            if inside[times <= (_ONCOMING_S if -user.vx > abs(user.vy) + 1 else _IMMINENT_S)].any():
                return f"the plan runs into {user.label} {user.id}"
    return ""
