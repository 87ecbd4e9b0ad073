"""What the planner is shown. An observer is never given the recording: only each step's sightings, as it comes."""

import cmath
import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from lanestack_cli.commonroad.car import Car
from lanestack_cli.commonroad.obstacles import Sighting
from lanestack_cli.commonroad.polygons import Box, as_points
from lanestack_cli.commonroad.roads import Roads
from lanestack_cli.commonroad.route import Route
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.scene import Grid, Lane, RoadUser, Scene
from planner.destination import Destination

_LANES_M, _OBJECTS_M = 80.0, 150.0
_NO_GRID = Grid(np.empty((0, 0), np.int8), 1.0, (0.0, 0.0))
_OFF_THE_MAP = -1
_FIRST_SPARE_ID = 10**9  # for an obstacle's second box and on
_LABELS = {
    **dict.fromkeys(["car", "taxi", "parkedVehicle", "priorityVehicle"], ("car", 1.5)),
    **dict.fromkeys(["truck", "train"], ("truck", 3.2)),
    "bus": ("bus", 3.2),
    "motorcycle": ("motorcycle", 1.5),
    "bicycle": ("bicycle", 1.7),
    "pedestrian": ("pedestrian", 1.7),
}


def stamp_ns(step: int, step_s: float) -> int:
    return step * round(step_s * 1e9)


def destination(roads: Roads, route: Route, step_s: float) -> Destination | None:
    """A goal with no position asks nothing, unless it bounds the speed or the heading: then all the route will do."""
    goal = route.goal
    if not (goal.areas or goal.speed_mps or goal.yaw_rad):
        return None
    areas = goal.areas or [roads.lanes[id].outline for id in route.lanelets]
    slowest, fastest = goal.speed_mps or (0.0, math.inf)
    stamps = stamp_ns(goal.steps[0], step_s), stamp_ns(goal.steps[1], step_s)
    return Destination(tuple(map(as_points, areas)), (max(slowest, 0.0), max(fastest, 0.0)), goal.yaw_rad, stamps)


class Observer:
    def __init__(self, roads: Roads, step_s: float) -> None:
        self._roads, self._step_s = roads, step_s
        self._points = np.concatenate([lane.centre for lane in roads.lanes.values()])
        self._ends = np.cumsum([0, *(len(lane.centre) for lane in roads.lanes.values())])
        self._last_seen: dict[int, tuple[int, complex]] = {}
        self._spare_ids: dict[tuple[int, int], int] = {}

    def scene(self, car: Car, route: Route, sightings: Sequence[Sighting]) -> Scene:
        """The scenario's frame is `odom`. The whole route is in view, with the lanes beside it."""
        stamp, axle, turn = stamp_ns(car.step, self._step_s), car.axle, cmath.rect(1, car.yaw)
        rotation = np.array([[turn.real, -turn.imag, 0], [turn.imag, turn.real, 0], [0, 0, 1]])
        ego = Odometry(stamp, Pose(rotation, np.array([axle.real, axle.imag, 0])), car.speed_mps, car.yaw_rate_radps)
        objects, lanes = tuple(self._objects(car, sightings)), tuple(self._lanes(car, route))
        return Scene(stamp, ego, "measured", (), _NO_GRID, objects, lanes, route.lanelets)

    def _lanes(self, car: Car, route: Route) -> Iterator[Lane]:
        """Without limits, signs and signals: the goals' times do not allow for them, nor does the traffic behind."""
        local = (self._points - car.axle) * cmath.rect(1, -car.yaw)
        near = np.minimum.reduceat(np.abs(local), self._ends[:-1]) < _LANES_M
        wanted = {id for taken in route.lanelets for id in (taken, *self._roads.lanes[taken].neighbours)}
        points = as_points(local)
        # The drive is over in the goal, so the car need not brake for the edge of the map beyond it.
        onward = (_OFF_THE_MAP,) if route.goal.areas else ()
        for index, (id, lane) in enumerate(self._roads.lanes.items()):
            if near[index] or id in wanted:
                lanelet = lane.lanelet
                yield Lane(
                    id,
                    points[self._ends[index] : self._ends[index + 1]],
                    lane.half_width_m,
                    lanelet.successors or onward,
                    lanelet.left_neighbour,
                    lanelet.right_neighbour,
                    lanelet.left_marking,
                    lanelet.right_marking,
                    kind=lanelet.kind,
                    turn=lanelet.turn,
                )

    def _objects(self, car: Car, sightings: Sequence[Sighting]) -> Iterator[RoadUser]:
        axle, back = car.axle, cmath.rect(1, -car.yaw)
        shown: Counter[int] = Counter()
        for sighting in sightings:
            boxes = sighting.boxes()
            velocity = self._velocity(sighting, boxes, car.step)
            # What is not traffic is passed at once, with no wait to see whether it moves.
            label, height = _LABELS.get("" if sighting.is_static else sighting.kind, ("unknown", 1.5))
            for box in boxes:
                id = self._id(sighting.id, shown[sighting.id])
                shown[sighting.id] += 1
                centre, yaw, length, width = box.facing(cmath.phase(velocity)) if sighting.yaw is None else box
                at, moving, yaw = (centre - axle) * back, velocity * back, math.remainder(yaw - car.yaw, math.tau)
                if abs(at) < _OBJECTS_M + max(length, width):
                    yield RoadUser(id, label, at.real, at.imag, yaw, length, width, height, moving.real, moving.imag)

    def _id(self, obstacle: int, index: int) -> int:
        if not index:
            return obstacle
        return self._spare_ids.setdefault((obstacle, index), _FIRST_SPARE_ID + len(self._spare_ids))

    def _velocity(self, sighting: Sighting, boxes: list[Box], step: int) -> complex:
        """From its state now, and from where it was last seen."""
        if sighting.is_static:
            return 0j
        centre = sum(box.centre for box in boxes) / max(len(boxes), 1)
        last_step, last_centre = self._last_seen.get(sighting.id, (step, centre))
        self._last_seen[sighting.id] = step, centre
        if step <= last_step:
            return sighting.velocity or 0j
        return sighting.likely_velocity((centre - last_centre) / ((step - last_step) * self._step_s))
