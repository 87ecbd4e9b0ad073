"""The scene that perfect perception would give: what is there now, with nobody's intent and nothing of the future."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from bev_fusion.drivable import drivable_grid
from bev_fusion.settings import FusionSettings
from drive_sim.actor import Actor
from drive_sim.loop.car import Car
from drive_sim.loop.obstacles import Obstacle, Obstacles
from drive_sim.loop.route import Route
from drive_sim.loop.sight import Boxes, in_sight
from drive_sim.loop.true_lanes import TrueLanes
from drive_sim.loop.true_occupancy import REACH_M, Footprints
from drive_sim.world import World
from drive_sim.world.tile import Semantic
from lanestack_core.arrays import Array
from lanestack_core.odometry import Odometry
from lanestack_core.scene import Line, RoadUser, Scene

RANGE_M = 80.0
_BEHIND_M, _SPACING_M = 2.0, 2.0
_GRID = FusionSettings(max_range_m=RANGE_M)
_EYE_HEIGHT_M, _EYE_SHARE = 1.4, 0.65  # the share of the wheelbase by which the windscreen's top is ahead of the axle
_ROUTE_AHEAD_M = 200.0


class TruePerception:
    """Scenes with the lane graph, the route and the scenery, and with only those road users of which a part shows."""

    def __init__(self, world: World, route: Route) -> None:
        self._route, self._lanes = route, TrueLanes(world, RANGE_M)
        self._obstacles = Obstacles(world, REACH_M, with_scenery=True)
        self._sort([])

    def scene(self, time_s: float, station_m: float, car: Car, odometry: Odometry, actors: Sequence[Actor]) -> Scene:
        if (solids := self._obstacles.around(car.x, car.y)) is not self._solids:
            self._sort(solids)
        near = [each for each in (*actors, *self._standing) if math.hypot(each.x - car.x, each.y - car.y) <= RANGE_M]
        eye = complex(car.x, car.y) + cmath.rect(_EYE_SHARE * car.vehicle.wheelbase_m, car.yaw)
        seen = in_sight(eye, car.z + _EYE_HEIGHT_M, Boxes.of(near), self._scenery)
        route = self._route
        return replace(
            true_scene(route, station_m, car, odometry, list(compress(near, seen))),
            lanes=self._lanes.around(car.x, car.y, car.yaw, time_s),
            route=tuple(
                route.ids[route.index_at(station_m - _BEHIND_M) : route.index_at(station_m + _ROUTE_AHEAD_M) + 1]
            ),
            occupancy=self._footprints.grid(car.x, car.y, car.yaw),
        )

    def _sort(self, solids: list[Obstacle]) -> None:
        scenery = [solid for solid in solids if solid.is_scenery]
        self._solids, self._standing = solids, [solid for solid in solids if not solid.is_scenery]
        self._scenery, self._footprints = Boxes.of(scenery), Footprints(scenery)


def true_scene(route: Route, station_m: float, car: Car, odometry: Odometry, others: Sequence[Actor]) -> Scene:
    """The lines of the route's lane and of its neighbours, and the `others` within RANGE_M, on the level."""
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
    middle = complex(other.x - car.x, other.y - car.y) * cmath.rect(1, -car.yaw)
    yaw = math.remainder(other.yaw - car.yaw, math.tau)
    size, velocity = (other.length, other.width, other.height), cmath.rect(other.speed, yaw)
    label = "unknown" if isinstance(other, Obstacle) and other.semantic != Semantic.PARKED_CAR else other.label
    return RoadUser(other.id, label, middle.real, middle.imag, yaw, *size, velocity.real, velocity.imag)


def _in_base_link(points: Array, car: Car) -> Array:
    return np.asarray((points - complex(car.x, car.y)) * np.exp(-1j * car.yaw))
