"""Small lane graphs with road users who keep their velocity, and a car that drives its plans exactly.

Places are x + iy in `odom`.
"""

import cmath
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.scene import Grid, Lane, RoadUser, Scene

from .roads import NO_GRID, VEHICLE, assert_drivable, planner

LINE_M = 40.0  # where the crossroads begins


def lane(id, *corners, **fields):
    """It is 3.5 m wide, and has a point about every metre."""
    stations = np.append(0, np.abs(np.diff(corners)).cumsum())
    centre = np.interp(np.linspace(0, stations[-1], round(stations[-1]) + 2), stations, np.array(corners, complex))
    return Lane(id, centre[:, None].view(float), np.full(len(centre), 1.75), **{"speed_limit_mps": 12.0} | fields)


def arc(middle, radius_m, from_turns, to_turns):
    return middle + radius_m * np.exp(2j * np.pi * np.linspace(from_turns, to_turns, 60))


def one_lane(**fields):
    return [lane(1, -30, 400, **fields)]


def two_lanes(marking="dashed", right_ends_m=400):
    """Lane 2 is to the left of lane 1."""
    return [
        lane(1, -60, right_ends_m, left_neighbour=2, left_marking=marking),
        lane(2, -60 + 3.5j, 400 + 3.5j, right_neighbour=1, right_marking=marking, successors=(99,)),
    ]


def two_way(marking="dashed"):
    return [lane(1, -30, 400, left_marking=marking), lane(11, 400 + 3.5j, -30 + 3.5j, left_marking=marking)]


STRAIGHT_ON, LEFT_TURN, RIGHT_TURN = (1, 2, 3), (1, 4, 5), (1, 6, 7)


def crossroads(**ours):
    """We come along y = 0, oncoming traffic along y = 3.5, and traffic from the right along x = 49.75."""
    return [
        lane(1, -30, LINE_M, successors=(4, 2, 6), **ours),
        lane(2, LINE_M, 56, successors=(3,), turn="straight"),
        lane(3, 56, 300, successors=(99,)),
        lane(4, *arc(LINE_M + 9.75j, 9.75, -0.25, 0), successors=(5,), turn="left"),
        lane(5, 49.75 + 9.75j, 49.75 + 250j, successors=(99,)),
        lane(6, *arc(LINE_M - 6.25j, 6.25, 0.25, 0), successors=(7,), turn="right"),
        lane(7, 46.25 - 6.25j, 46.25 - 250j, successors=(99,)),
        lane(11, 250 + 3.5j, 56 + 3.5j, successors=(12,)),
        lane(12, 56 + 3.5j, LINE_M + 3.5j, successors=(13,), turn="straight"),
        lane(13, LINE_M + 3.5j, -200 + 3.5j),
        lane(21, 49.75 - 200j, 49.75 - 6.25j, successors=(22,)),
        lane(22, 49.75 - 6.25j, 49.75 + 9.75j, successors=(5,), turn="straight"),
    ]


def car(id, at, velocity=0j, label="car", size=(4.5, 1.8, 1.2), yaw=None):
    """It is too low to hide anyone."""
    at, velocity = complex(at), complex(velocity)
    yaw = cmath.phase(velocity) if yaw is None else yaw
    return RoadUser(id, label, at.real, at.imag, yaw, *size, velocity.real, velocity.imag)


def van(id, at):
    return car(id, at, size=(6, 2.1, 2.6))


def walker(id, at, velocity=0j):
    return car(id, at, velocity, "pedestrian", (0.5, 0.5, 1.7))


def overlap(one, other):
    """Of two (place, yaw, length, width), by OpenCV."""
    boxes = [((at.real, at.imag), (length, width), np.degrees(yaw)) for at, yaw, length, width in (one, other)]
    return cv2.rotatedRectangleIntersection(*boxes)[0] != cv2.INTERSECT_NONE


def body(at, yaw):
    return at + cmath.rect(VEHICLE.front_m - VEHICLE.length_m / 2, yaw), yaw, VEHICLE.length_m, VEHICLE.width_m


@dataclass
class Street:
    """`blocks` are two corners and a height in metres. `signal(t)` is lane 1's, and `free` says what is drivable."""

    lanes: list = field(default_factory=one_lane)
    users: list = field(default_factory=list)
    route: tuple = ()
    blocks: tuple = ()
    signal: object = None
    free: object = None

    def scene(self, t=0.0, at=0j, yaw=0.0, speed=10.0, curvature=0.0):
        at, turn = complex(at), cmath.rect(1, -yaw)
        lanes = [replace(each, centre=((each.centre.view(complex) - at) * turn).view(float)) for each in self.lanes]
        if self.signal:
            lanes[0] = replace(lanes[0], control="signal", signal=self.signal(t))
        users = []
        for user in self.users:
            velocity = complex(user.vx, user.vy)
            place, velocity = (complex(user.x, user.y) + velocity * t - at) * turn, velocity * turn
            users.append(
                replace(user, x=place.real, y=place.imag, yaw=user.yaw - yaw, vx=velocity.real, vy=velocity.imag)
            )
        drivable, occupancy = NO_GRID, None
        if self.blocks or self.free:
            cells = at + (np.arange(-9.75, 60, 0.5) + 1j * np.arange(-39.75, 40, 0.5)[:, None]) / turn
            heights = np.zeros(cells.shape, np.int8)
            for low, high, height_m in self.blocks:
                inside = ((cells - low).real > 0) & ((cells - low).imag > 0)
                heights[inside & ((high - cells).real > 0) & ((high - cells).imag > 0)] = 10 * height_m
            occupancy = Grid(heights, 0.5, (-10, -40))
            drivable = Grid(~self.free(cells) * np.int8(100), 0.5, (-10, -40)) if self.free else NO_GRID
        ego = Odometry(round(t * 1e9), Pose.from_euler(at.real, at.imag, yaw=yaw), speed, speed * curvature)
        return Scene(ego.stamp_ns, ego, "measured", (), drivable, tuple(users), tuple(lanes), self.route, occupancy)

    def search(self, at=0j, speed=10.0, destination=None, **settings):
        """A new planner's plan, and its explanation."""
        stage = planner(**settings)
        plan = stage.process(self.scene(at=at, speed=speed), destination)
        assert_drivable(plan)
        return plan, stage.explain()

    def drive(self, seconds, at=0j, speed=10.0, destination=None, **settings):
        stage, at, yaw, curvature, rows = planner(**settings), complex(at), 0.0, 0.0, []
        for t in np.arange(0, seconds, 0.2):
            scene = self.scene(t, at, yaw, speed, curvature)
            plan = stage.process(scene, destination)
            hit = any(overlap(body(0, 0), (complex(u.x, u.y), u.yaw, u.length, u.width)) for u in scene.objects)
            rows.append((t, at.real, at.imag, speed, plan.acceleration[1], hit, plan.status, stage.explain()))
            at, yaw = at + complex(plan.x[1], plan.y[1]) * cmath.rect(1, yaw), yaw + plan.yaw[1]
            speed, curvature = plan.speed[1], plan.curvature[1]
        return Driven(*map(np.array, zip(*rows, strict=True)))


@dataclass
class Driven:
    t: np.ndarray
    x: np.ndarray
    y: np.ndarray
    speed: np.ndarray
    acceleration: np.ndarray
    hit: np.ndarray
    status: np.ndarray
    explanations: np.ndarray

    @property
    def bumper_m(self):
        return self.x + VEHICLE.front_m


def who_goes_first(explanation):
    """By id, whether our car does."""
    return {meeting.track.id: meeting.goes_first for meeting in explanation.meetings}
