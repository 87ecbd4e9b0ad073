"""A satnav's map: roads and a route that are a few metres out, and know nothing of lanes."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from bev_fusion.learned.layout import NAVIGATION_CELL_M, Size
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.pose import Pose
from lanestack_core.scene import Lane

_SUBCELL_BITS, _ROAD_CELLS = 4, 3
_ON_ROUTE_M, _NEAR_M = 12.0, 100.0
_CHANGE_M, _DEAD_END_M = 12.0, 40.0  # what each costs, in metres along the route


@dataclass(frozen=True, eq=False)
class NavigationMap:
    """(N, 2) points in `odom`. The route is a road too."""

    route: Array = field(default_factory=lambda: np.zeros((0, 2)))
    roads: tuple[Array, ...] = ()

    def raster(self, odom_from_base: Pose, size: Size) -> Array:
        """(2, X, Y) uint8, 1 on the roads and on the route."""
        side = len(size.axis(NAVIGATION_CELL_M))
        planes = np.zeros((2, side, side), np.uint8)
        for plane, lines in zip(planes, ([*self.roads, self.route], [self.route]), strict=True):
            cells = [
                (_in_base(line, odom_from_base)[:, ::-1] + size.reach_m) / NAVIGATION_CELL_M - 0.5 for line in lines
            ]
            fixed = [
                np.rint(each.clip(-1e6, 1e6) * 2**_SUBCELL_BITS).astype(np.int32) for each in cells if len(each) > 1
            ]
            cv2.polylines(plane, fixed, False, (1,), _ROAD_CELLS, cv2.LINE_8, _SUBCELL_BITS)
        return planes

    def lanes_to_take(self, lanes: Sequence[Lane], odom_from_base: Pose) -> tuple[int, ...]:
        """From the car's lane to the one that gets furthest along the route. None if the car is not on it."""
        route, roads = self._ahead(odom_from_base), {lane.id: lane for lane in lanes if lane.kind == "road"}
        if len(route) < 2 or not roads:
            return ()
        marks = np.array([lane.centre[[0, -2, -1]] for lane in roads.values()])
        stations, offsets = polyline.locate(route, marks)
        last_steps = np.linalg.norm(marks[:, 2] - marks[:, 1], axis=1)
        follows = (np.abs(offsets[:, 2]) < _ON_ROUTE_M) & (stations[:, 2] - stations[:, 1] > 0.7 * last_steps)
        gains = dict(zip(roads, np.where(follows, stations[:, 2] - np.abs(offsets[:, 2]), -np.inf), strict=True))

        ways: dict[int, tuple[float, tuple[int, ...]]] = {}
        waiting: list[tuple[float, tuple[int, ...]]] = sorted(
            (cost, (id,)) for id, lane in roads.items() if (cost := _off_the_car(lane)) < 2.5
        )
        while waiting:
            cost, way = heapq.heappop(waiting)
            if way[-1] in roads and way[-1] not in ways:
                ways[way[-1]], lane = (cost, way), roads[way[-1]]
                steps = [(id, 0.01) for id in lane.successors]
                steps += [(id, _CHANGE_M) for id in (lane.left_neighbour, lane.right_neighbour) if id is not None]
                for id, step in steps:
                    heapq.heappush(waiting, (cost + step, (*way, id)))
        worth = {id: gains[id] - cost - _DEAD_END_M * (not roads[id].successors) for id, (cost, _) in ways.items()}
        best = max(worth, key=worth.__getitem__, default=None)
        return ways[best][1] if best is not None and np.isfinite(worth[best]) else ()

    def _ahead(self, odom_from_base: Pose) -> Array:
        """The stretch around the car, in `base_link`."""
        route = polyline.cleaned(_in_base(self.route, odom_from_base))
        if len(route) < 2:
            return route
        station, offset = polyline.locate(route, np.zeros(2))
        stretch = polyline.cleaned(polyline.points_at(route, station + np.arange(-20, _NEAR_M, 4.0)))
        return stretch if abs(offset) < _ON_ROUTE_M else stretch[:0]


def _in_base(points: Array, odom_from_base: Pose) -> Array:
    places = (points @ (1, 1j) - complex(*odom_from_base.translation[:2])) * np.exp(-1j * odom_from_base.yaw)
    return np.asarray(places[:, None].view(float))


def _off_the_car(lane: Lane) -> float:
    """How far the car is from driving along it."""
    line = lane.centre @ (1, 1j)
    if np.abs(line).min() > 5:
        return np.inf
    steps = np.diff(line)
    distances = np.abs(line[:-1] + (-line[:-1] / steps).real.clip(0, 1) * steps)
    return float(np.where(steps.real > 0.6 * np.abs(steps), distances, np.inf).min())
