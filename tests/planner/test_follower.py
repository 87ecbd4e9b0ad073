"""The follower at the wheel of the simulator's car, whose lags, understeer and skewed wheels it is not told."""

from dataclasses import replace

import numpy as np
import pytest

from drive_sim.loop.car import Car, Dynamics
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.trajectory import Trajectory
from planner.control.stage import FollowerSettings, FollowerStage

from .roads import VEHICLE, Road, planner

TICK_S = 0.02


def level(points):
    return np.zeros(len(points)), np.ones(len(points), bool)


def drive(road, speed, seconds, plans=lambda t, stage, scene: stage.process(scene), offset_rad=0.0):
    """The offset from the middle, the speed and the follower's fault at each tick. Plans come at 5 Hz."""
    dynamics = Dynamics(max_steering_offset_rad=offset_rad)
    car, follower = Car(VEHICLE, dynamics, level, 1, (0, 0, 0), speed), FollowerStage(FollowerSettings(), VEHICLE)
    stage, station, log = planner(), 0.0, []
    for tick in range(round(seconds / TICK_S)):
        t, position = tick * TICK_S, complex(car.x, car.y)
        station, offset = road.locate(position, station)
        if tick % 10 == 0:
            scene = road.scene(t, position, car.yaw, car.speed, car.yaw_rate / max(car.speed, 1e-6), station)
            if plan := plans(t, stage, scene):
                follower.add_trajectory(plan)
        pose = Pose.from_euler(car.x, car.y, yaw=car.yaw)
        car.step(follower.process(Odometry(round(t * 1e9), pose, car.speed, car.yaw_rate)), TICK_S)
        log.append((offset, car.speed, follower.fault))
    offsets, speeds, faults = zip(*log, strict=True)
    return np.array(offsets), np.array(speeds), faults


def straight(stamp_s=0.0, speed=10.0, seconds=4.0):
    t = np.linspace(0, seconds, 21)
    return Trajectory(round(stamp_s * 1e9), "ok", "", t, speed * t, 0 * t, 0 * t, speed + 0 * t, 0 * t, 0 * t)


def at(stamp_s, x=0.0, y=0.0, speed=10.0):
    return Odometry(round(stamp_s * 1e9), Pose.from_euler(x, y), speed)


@pytest.fixture
def follower():
    return FollowerStage(FollowerSettings(), VEHICLE)


def bend(radius_m):
    return Road(curvature=lambda station: np.clip((station - 10) / 30, 0, 1) / radius_m, sight_m=60)


@pytest.mark.parametrize(("radius_m", "speed", "askew_rad"), [(80, 12, 0.02), (-500, 28, 0.006)])
def test_skewed_wheels_and_understeer_leave_no_offset_in_a_bend(radius_m, speed, askew_rad):
    offsets, _, faults = drive(bend(radius_m), speed, 12, offset_rad=askew_rad)
    assert np.abs(offsets).max() < 0.65
    assert abs(offsets[-1]) < 0.05
    assert not any(faults)


def test_when_trajectories_cease_the_car_stops_in_its_lane_and_drives_on_when_they_return():
    offsets, speeds, faults = drive(bend(100), 12, 13, lambda t, stage, scene: not 3 < t < 10 and stage.process(scene))
    assert speeds[round(3.9 / TICK_S)] > 11.5
    assert (speeds[round(9 / TICK_S)], faults[round(9 / TICK_S)]) == (0, "no fresh trajectory")
    assert speeds[-1] > 2
    assert np.abs(offsets).max() < 0.2


def test_a_planned_stop_is_reached_and_held_without_a_fault():
    def plans(t, stage, scene):
        return stage.process(replace(scene, lines=()) if t > 1 else scene)

    _, speeds, faults = drive(Road(), 6, 8, plans)
    assert not speeds[-50:].any()
    assert not any(faults)


def test_a_late_trajectory_counts_from_where_the_car_was_at_its_stamp(follower):
    follower.process(at(0.0))
    follower.process(at(0.2, x=2, y=0.25))
    follower.add_trajectory(straight(0.0))
    command = follower.process(at(0.4, x=4, y=0.5))
    assert command.steering_rad < -0.005
    assert command.speed_mps == pytest.approx(10)
    assert 0 < command.acceleration_mps2 < 0.1


@pytest.mark.parametrize(
    ("plan", "odometry", "fault"),
    [
        (replace(straight(), y=np.full(21, np.nan)), at(0.1), "no trajectory"),
        (Trajectory(0, "ok", "", *[np.zeros(0)] * 7), at(0.1), "no trajectory"),
        (straight(stamp_s=1e9), at(0.1), "no trajectory"),
        (straight(seconds=0.05), at(0.1, x=1), "the trajectory has run out"),
        (straight(), at(0.1, speed=np.nan), "odometry is not finite"),
    ],
    ids=["not finite", "empty", "another clock", "too short", "bad odometry"],
)
def test_what_cannot_be_followed_gives_braking_and_a_reason(follower, plan, odometry, fault):
    follower.process(at(0.0))
    follower.add_trajectory(plan)
    command = follower.process(odometry)
    assert (command.speed_mps, command.acceleration_mps2, command.steering_rad, follower.fault) == (0, 3, 0, fault)


def test_time_that_goes_back_forgets_the_trajectory(follower):
    follower.add_trajectory(straight(50.0))
    assert follower.process(at(50.0)).speed_mps > 0
    assert follower.process(at(1.0)).speed_mps == 0


def test_hard_braking_is_not_eased_by_a_fault(follower):
    follower.add_trajectory(replace(straight(), acceleration=np.full(21, -5.0)))
    follower.process(at(0.0))
    assert follower.stop(1, "no odometry").acceleration_mps2 == pytest.approx(5)


def test_a_late_or_repeated_trajectory_is_not_followed(follower):
    for t in (0.0, 0.2):
        follower.add_trajectory(straight(t))
        follower.process(at(t, x=10 * t))
    for t in (0.1, 0.2):
        follower.add_trajectory(straight(t, speed=1))
    assert follower.process(at(0.3, x=3)).speed_mps == pytest.approx(10)


@pytest.mark.parametrize(("speed", "braking_mps2"), [(8, 3), (25, 5.8)])
def test_at_36_hz_it_brakes_within_200_ms_and_ends_the_stop_on_the_road_that_was_seen(follower, speed, braking_mps2):
    for tick in range(72 + 14):
        t = tick / 72
        if t <= 1 and tick % 2 == 0:
            follower.add_trajectory(straight(t, speed))
        command = follower.process(at(t, x=speed * t, speed=speed))
        assert not (follower.fault and t < 1.1)
    assert (command.speed_mps, command.acceleration_mps2) == (0, pytest.approx(braking_mps2, abs=0.15))


def test_without_odometry_it_steers_through_a_bend_by_reckoning(follower):
    t = np.linspace(0, 4, 41)
    curvature = np.clip((10 * t - 8) / 5, 0, 1) / 50
    path = np.cumsum(np.exp(1j * np.cumsum(curvature))) - 1
    follower.add_trajectory(
        Trajectory(0, "ok", "", t, path.real, path.imag, np.cumsum(curvature), 10 + 0 * t, 0 * t, curvature)
    )
    follower.process(at(0.0))
    assert follower.watch(0.25) is None
    commands = [follower.watch(now_s) for now_s in np.arange(0.32, 3, 0.02)]
    assert (commands[0].steering_rad, commands[-1].steering_rad) == pytest.approx((0, 2.75 / 50), abs=0.01)
    assert all(command.speed_mps == 0 for command in commands)
    assert follower.errors("/odom") == ["braking: no fresh odometry on /odom"]


def test_a_follower_that_starts_in_a_bend_keeps_the_wheels_turned(follower):
    assert follower.process(replace(at(0.0), yaw_rate_radps=0.2)).steering_rad == pytest.approx(0.059, abs=0.001)
