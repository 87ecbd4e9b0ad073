"""Drives with known outcomes, on a straight road of two lanes each of which has a stop line at 40 m."""

import math
from dataclasses import replace

import numpy as np
import pytest

from drive_sim.actor import Actor
from drive_sim.loop.car import Car, Dynamics
from drive_sim.loop.collisions import Collision, find_collision
from drive_sim.loop.comfort import Comfort
from drive_sim.loop.obstacles import Obstacle
from drive_sim.loop.referee import Referee
from drive_sim.loop.route import Route
from drive_sim.loop.true_scene import true_scene
from drive_sim.world import Look, build_world
from drive_sim.world.tile import Semantic
from lanestack_core.command import DriveCommand
from lanestack_core.lane_graph import Lanelet, Signal
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.vehicle import Vehicle

TICK_S = 0.05
RED_FROM_10_S = Signal(cycle_s=100, green_from_s=0, green_s=7)


def lanelet(id, from_m, to_m, y, **rest):
    x = np.linspace(from_m, to_m, 11)
    left, right = (np.column_stack([x, 0 * x + y + side, 0 * x]) for side in (1.75, -1.75))
    return Lanelet(id, left, right, **rest)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """The right lane has a signal, and the left one a stop sign. A solid line parts them up to there."""
    lanelets = [
        lanelet(1, 0, 40, 0, successors=(2,), left_neighbour=3, left_marking="solid", control="signal"),
        lanelet(2, 40, 100, 0, predecessors=(1,), left_neighbour=4, left_marking="dashed"),
        lanelet(3, 0, 40, 3.5, successors=(4,), right_neighbour=1, right_marking="solid", control="stop"),
        lanelet(4, 40, 100, 3.5, predecessors=(3,), right_neighbour=2, right_marking="dashed"),
    ]
    lanelets[0] = replace(lanelets[0], signal=RED_FROM_10_S)
    return build_world(lanelets, tmp_path_factory.mktemp("world"), Look(clutter=0))


def new_car(world, y=0.0, yaw=0.0, speed=10.0):
    return Car(Vehicle(), Dynamics(max_steering_offset_rad=0), world.ground, 0, (5, y, yaw), speed)


def judge(world, ids=(1, 2), pedal=lambda t, car: None, actors=(), **start):
    car = new_car(world, **start)
    referee = Referee(world, Route(world, ids), car, 5, 85, 30)
    for tick in range(1, 10_000):
        car.step(pedal(tick * TICK_S, car), TICK_S)
        referee.watch(tick * TICK_S, actors)
        if referee.ended:
            return referee.verdict()
    raise AssertionError("the drive did not end")


def broken(verdict):
    return {rule: count for rule, count in verdict.violations.items() if count}


def test_a_clean_drive_and_its_figures(world):
    verdict = judge(world, y=0.4)
    assert (verdict.ended, verdict.progress, broken(verdict), verdict.collision) == ("completed", 1, {}, None)
    assert (verdict.km, verdict.seconds) == pytest.approx((0.08, 8), rel=0.01)
    assert (verdict.lateral_error_rms_m, verdict.comfort.comfortable_share) == pytest.approx((0.4, 1))


@pytest.mark.parametrize(
    ("drive", "expected"),
    [
        ({"speed": 3.5}, {}),  # amber
        ({"speed": 3.0}, {"red_light": 1}),
        ({"speed": 16.0}, {"speed": 1}),
        ({"ids": (3, 4), "y": 3.5}, {"stop_sign": 1}),
        ({"y": 3.5}, {"stop_sign": 1}),  # the sign is that of the lane that the car is in
        ({"y": 1.2}, {"solid_line": 1}),
        ({"yaw": 0.02}, {}),  # by then, the line is dashed
    ],
)
def test_each_violation_counts_once(world, drive, expected):
    verdict = judge(world, **drive)
    assert (verdict.ended, broken(verdict)) == ("completed", expected)


@pytest.mark.parametrize(("brake_from_m", "expected"), [(24, {}), (8, {"stop_sign": 1})])
def test_a_stop_counts_only_at_the_line(world, brake_from_m, expected):
    def pedal(t, car):
        return DriveCommand(0, 0, 0 if car.x > brake_from_m and t < 6 else 10)

    assert broken(judge(world, (3, 4), pedal, y=3.5)) == expected


def test_leaving_the_road_standing_and_crashing_do_not_complete(world):
    assert judge(world, yaw=-0.1).ended == "off_road"
    standing = judge(world, speed=0)
    assert (standing.ended, standing.km, standing.seconds) == ("out_of_time", 0, pytest.approx(30))
    crash = judge(world, actors=[other(x=30)])
    assert (crash.ended, crash.collision) == ("collision", Collision("car", at_fault=True))
    assert crash.km * 1000 == pytest.approx(30 - 2 - 3.65 - 5, abs=0.5)


def other(x=0.0, y=0.0, yaw=0.0, speed=0.0):
    return Actor(1, "car", x, y, 0, yaw, 4, 2, 1.5, speed)


@pytest.mark.parametrize(
    ("our_speed", "them", "within_lane", "at_fault"),
    [
        (5, other(x=3.9, speed=3), True, True),
        (5, other(x=3.9, yaw=math.pi, speed=3), True, True),
        (0, other(x=3.9, yaw=math.pi, speed=3), False, False),
        (5, other(x=-3.9, speed=9), False, False),
        (5, other(x=-1, y=1.9, speed=5), True, False),
        (5, other(x=-1, y=1.9, speed=5), False, True),
        (5, other(x=-1, y=1.9), True, True),
    ],
    ids=["we ran into it", "head on", "we stood", "from behind", "it swerved", "we swerved", "it was parked"],
)
def test_whose_fault_it_is(our_speed, them, within_lane, at_fault):
    assert find_collision(other(speed=our_speed), [them], within_lane) == Collision("car", at_fault)


def test_a_pedestrian_struck_by_our_side_is_our_fault():
    walker = replace(other(x=-1, y=1.9, speed=1), label="pedestrian")
    assert find_collision(other(speed=5), [walker], within_lane=True) == Collision("pedestrian", True)


def test_boxes_touch_exactly_when_their_outlines_do():
    rng, ego = np.random.default_rng(0), other(x=7, y=-2, yaw=0.7, speed=5)
    grid = np.dstack(np.meshgrid(np.linspace(-2, 2, 81), np.linspace(-1, 1, 41), 0)).reshape(-1, 3)
    for x, y, yaw in rng.uniform(-4, 4, (200, 3)):
        them = other(ego.x + x, ego.y + y, yaw)
        seen = (Pose.from_euler(ego.x, ego.y, yaw=ego.yaw).inverse() @ Pose.from_euler(them.x, them.y, yaw=yaw)).apply(
            grid
        )
        depth = ((2, 1) - np.abs(seen[:, :2])).min(axis=1).max()
        if abs(depth) > 0.05:
            assert bool(find_collision(ego, [them], True)) == (depth > 0)


def test_a_round_thing_has_no_corners():
    drum = Obstacle(9, "car", 2.4, 1.4, 0, 0, 1, 1, 1, semantic=Semantic.POLE, round=True)
    assert find_collision(other(speed=5), [drum], True) is None
    assert find_collision(other(speed=5), [replace(drum, round=False)], True) == Collision("pole", at_fault=True)


def test_comfort_counts_the_time_spent_braking_hard():
    along = np.where(np.arange(100) < 80, 0.0, -5.0)
    comfort = Comfort.of_drive(along, 0 * along, 0.1)
    assert (comfort.max_braking_mps2, comfort.max_acceleration_mps2, comfort.comfortable_share) == (5, 0, 0.8)


def test_the_true_scene_is_in_base_link(world):
    car, drum = new_car(world, y=0.25, yaw=math.pi / 2), Obstacle(9, "car", 5, 9, 0, 0, 1, 1, 1)
    scene = true_scene(Route(world, (1, 2)), 5, car, Odometry(7, Pose(), 10), [other(25, 3.25, 0, 8), drum, other(99)])
    assert [line.points[0, 0] for line in scene.lines] == pytest.approx([5, 1.5, -2])
    assert [user.label for user in scene.objects] == ["car", "unknown"]
    user = scene.objects[0]
    assert (user.x, user.y, user.yaw, user.vx, user.vy) == pytest.approx((3, -20, -math.pi / 2, 0, -8))
