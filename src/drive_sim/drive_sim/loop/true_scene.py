"""The scene that perfect perception would give: what is there now, with nobody's intent and nothing of the future."""

import math
from collections.abc import Sequence

import numpy as np

from bev_fusion.drivable import drivable_grid
from bev_fusion.settings import FusionSettings
from drive_sim.actor import Actor
from drive_sim.loop.car import Car
from drive_sim.loop.obstacles import Obstacle
from drive_sim.loop.route import Route
from drive_sim.world.tile import Semantic
from lanestack_core.arrays import Array
from lanestack_core.odometry import Odometry
from lanestack_core.scene import Line, RoadUser, Scene

RANGE_M = 80.0
_BEHIND_M, _SPACING_M = 2.0, 2.0
_GRID = FusionSettings(max_range_m=RANGE_M)


def true_scene(route: Route, station_m: float, car: Car, odometry: Odometry, others: Sequence[Actor]) -> Scene:
    """The lines of the route's lane and of its neighbours, and all within RANGE_M, hidden or not, on the level."""
    lines = _lines(route, station_m, car)
    near = [other for other in others if math.hypot(other.x - car.x, other.y - car.y) <= RANGE_M]
    objects = tuple(_road_user(other, car) for other in near)
    return Scene(odometry.stamp_ns, odometry, "measured", lines, drivable_grid(lines, _GRID), objects)


def _lines(route: Route, station_m: float, car: Car) -> tuple[Line, ...]:
    """A neighbour's far line runs from beside the car to where that lane ends."""
    stations = np.arange(station_m - _BEHIND_M, min(station_m + RANGE_M, route.length_m), _SPACING_M)
    rows = route.rows(station_m - _BEHIND_M, station_m + RANGE_M)
    lines = []
    for index, border in enumerate(route.lines[:, rows] @ (1, 1j)):
        points = _in_base_link(np.interp(stations, route.stations[rows], border), car)
        points = points[np.logical_and.accumulate(np.isfinite(points))]
        if len(points) >= 2:
            lines.append(Line(index + 1, np.column_stack([points.real, points.imag]), np.zeros(len(points)), 1.0))
    return tuple(lines)


def _road_user(other: Actor, car: Car) -> RoadUser:
    middle = complex(_in_base_link(np.array(complex(other.x, other.y)), car))
    yaw = math.remainder(other.yaw - car.yaw, math.tau)
    size, velocity = (other.length, other.width, other.height), other.speed * np.exp(1j * yaw)
    label = "unknown" if isinstance(other, Obstacle) and other.semantic != Semantic.PARKED_CAR else other.label
    return RoadUser(other.id, label, middle.real, middle.imag, yaw, *size, velocity.real, velocity.imag)


def _in_base_link(points: Array, car: Car) -> Array:
    return np.asarray((points - complex(car.x, car.y)) * np.exp(-1j * car.yaw))
