import math

import numpy as np
import pytest

from drive_sim.loop.car import Car, Dynamics
from drive_sim.loop.motion_sensors import MotionNoise, MotionSensors
from lanestack_core.command import DriveCommand
from lanestack_core.imu import GRAVITY_MPS2
from lanestack_core.vehicle import Vehicle

VEHICLE, TICK_S = Vehicle(), 0.02


def car_on(slope=(0.0, 0.0), speed=10.0, yaw=0.0):
    def ground(points):
        return points @ slope, np.ones(len(points), bool)

    return Car(VEHICLE, Dynamics(max_steering_offset_rad=0), ground, 0, (0, 0, yaw), speed)


def obey(car, command, seconds, read=lambda car: None):
    return [(car.step(command, TICK_S), read(car))[1] for _ in range(round(seconds / TICK_S))]


def test_the_steering_waits_lags_and_keeps_its_limits():
    gentle = obey(car_on(), DriveCommand(0, 0.02, 10), 0.22, lambda car: car.steering_rad)
    assert gentle[:3] == [0, 0, 0]
    assert gentle[-1] == pytest.approx(0.02 * (1 - math.exp(-0.16 / 0.15)))
    violent = obey(car_on(), DriveCommand(0, 3.0, 10), 3, lambda car: (car.steering_rad, car.lateral_acceleration))
    angles, cornering = np.transpose(violent)
    assert np.diff(angles).max() == pytest.approx(VEHICLE.max_steering_rate_radps * TICK_S)
    assert (angles.max(), cornering.max()) == pytest.approx((VEHICLE.max_steering_rad, 8), abs=1e-3)


@pytest.mark.parametrize(
    ("speed", "rate", "peak"), [(30, 0, 2.5), (30, 1, 1), (30, 99, 2.5), (0, 0, -6), (0, 2, -2), (-5, 2, -2)]
)
def test_the_pedals_follow_ackermann_msgs_within_the_limits(speed, rate, peak):
    car = car_on()
    accelerations = obey(car, DriveCommand(0, 0, speed, rate), 6, lambda car: car.acceleration)
    assert max(accelerations, key=abs) == pytest.approx(peak, abs=0.01)
    assert car.speed > 15 if speed > 0 else car.speed == 0


def test_told_the_speed_that_its_odometry_shows_the_car_keeps_it():
    sensors = MotionSensors(MotionNoise(speed_scale=0.05, speed_mps=0), 1003)
    car = Car(VEHICLE, Dynamics(), lambda points: (0 * points[:, 0],) * 2, 0, (0, 0, 0), 10, 0, sensors.wheel_scale)
    shown = sensors.read(0, car)[0].speed_mps
    obey(car, DriveCommand(0, 0, shown), 2)
    assert shown != pytest.approx(10, abs=0.05)
    assert car.speed == pytest.approx(10)


def test_a_command_that_is_not_finite_is_ignored():
    car = car_on()
    obey(car, DriveCommand(0, math.nan, 10), 1)
    assert (car.x, car.y) == pytest.approx((10, 0))


@pytest.mark.parametrize("yaw", [0, 1, -2.5])
def test_the_wheels_lie_on_the_ground(yaw):
    car = car_on((0.08, -0.03), yaw=yaw)
    obey(car, None, 1)
    points = car.world_from_base.apply(np.array([[0, 0, 0], [2.75, 0.8, 0], [2.75, -0.8, 0]]))
    assert points[:, 2] == pytest.approx(points[:, :2] @ (0.08, -0.03), abs=2e-3)


def test_the_body_dives_under_braking_and_leans_out_of_a_bend():
    car = car_on()
    obey(car, DriveCommand(0, 0.1, 0, 3), 1)
    nose, left = car.world_from_base.apply(np.eye(3))[:2, 2]
    assert nose < -0.005
    assert left > 0.005


def sense(car, command, noise, seconds):
    sensors, stamps = MotionSensors(noise, 3), iter(range(0, 10**11, 20_000_000))
    sensors.read(next(stamps), car)
    return obey(car, command, seconds, lambda car: sensors.read(next(stamps), car))


def test_without_noise_the_sensors_are_exact():
    exact = MotionNoise(**dict.fromkeys(MotionNoise.model_fields, 0))
    _, imu = sense(car_on((0.1, 0), speed=0), None, exact, 0.1)[-1]
    assert imu.acceleration_mps2 == pytest.approx(GRAVITY_MPS2 * np.array([0.1, 0, 1]) / math.hypot(0.1, 1))

    car = car_on()
    odometry, imu = sense(car, DriveCommand(0, 0.05, 10), exact, 5)[-1]
    assert odometry.odom_from_base.translation == pytest.approx([car.x, car.y, 0], abs=0.01)
    assert car.world_from_base.rotation @ imu.angular_velocity_radps == pytest.approx([0, 0, car.yaw_rate], abs=1e-6)
    felt = car.world_from_base.rotation @ imu.acceleration_mps2
    assert (math.hypot(*felt[:2]), felt[2]) == pytest.approx((car.lateral_acceleration, GRAVITY_MPS2), abs=1e-3)


def test_noisy_odometry_drifts_a_little_and_not_at_a_standstill():
    readings = sense(car_on(), None, MotionNoise(), 10)
    assert 0.02 < math.dist(readings[-1][0].odom_from_base.translation, (100, 0, 0)) < 2
    assert np.std([imu.angular_velocity_radps[2] for _, imu in readings]) == pytest.approx(0.002, rel=0.2)
    assert sense(car_on(speed=0), None, MotionNoise(), 1)[-1][0].odom_from_base.yaw == 0
