from dataclasses import replace

import numpy as np
import pytest

from lanestack_core.scene import RoadUser

from .roads import VEHICLE, Car, Road, assert_drivable, planner


def car_at(x, y=0.0, vx=0.0, vy=0.0, yaw=0.0):
    return RoadUser(1, "car", x, y, yaw, 4.5, 1.8, 1.5, vx, vy)


def follow(speed, gap_m, lead_speed, brake_at_s, braking, seconds, **settings):
    """The gaps, and the car's speeds and accelerations, at 10 Hz on a straight road."""
    car, stage, gaps = Car(Road(sight_m=100), speed), planner(**settings), []

    def plan_for(t, scene):
        braked_s = np.clip(t - brake_at_s, 0, lead_speed / braking)
        driven_m = lead_speed * (min(t, brake_at_s) + braked_s) - braking * braked_s**2 / 2
        gaps.append(gap_m + driven_m - car.position.real)
        lead = car_at(gaps[-1] + VEHICLE.front_m + 2.25, vx=lead_speed - braking * braked_s)
        plan = stage.process(replace(scene, objects=(lead,)))
        assert_drivable(plan)
        return plan

    _, speeds, _, accelerations = car.drive(plan_for, seconds)
    return np.array(gaps), speeds, accelerations


def test_a_slower_car_is_followed_at_the_headway_in_comfort():
    gaps, speeds, accelerations = follow(12, 36, 8, brake_at_s=99, braking=1, seconds=20)

    assert speeds[-1] == pytest.approx(8, abs=0.3)
    assert gaps[-1] == pytest.approx(4 + 2 * 8, abs=1.5)
    assert accelerations.min() > -2


def test_the_car_stops_behind_a_standing_one_in_comfort():
    gaps, speeds, accelerations = follow(14, 80, 0, brake_at_s=0, braking=1, seconds=20)

    assert speeds[-1] < 0.1
    assert 3.5 < gaps.min() < 5
    assert accelerations.min() >= -2.5


@pytest.mark.parametrize("speed", [5, 14, 24, 33])
def test_a_car_ahead_that_brakes_as_hard_as_it_can_is_not_hit(speed):
    gaps, *_ = follow(speed, 4 + 2 * speed, speed, brake_at_s=1, braking=8, seconds=10, cruise_speed_mps=speed)

    assert gaps.min() > 1


@pytest.mark.parametrize(
    ("user", "slows"),
    [
        (car_at(25, 3.5, vx=12), False),
        (car_at(25, 3.5, vx=-12, yaw=np.pi), False),
        (car_at(25, -2.6), False),
        (car_at(-8, vx=20), False),
        (car_at(np.nan), False),
        (car_at(25, -1.2), True),
        (car_at(25, vx=np.nan), True),
        (car_at(20, 3.5, vx=10, vy=-1), True),
        (car_at(30, -15, vy=8, yaw=np.pi / 2), True),
    ],
    ids=["beside", "oncoming", "parked", "behind", "nowhere", "jutting out", "speed unknown", "cutting in", "crossing"],
)
def test_only_those_in_the_way_slow_the_car(user, slows):
    plan = planner().process(replace(Road().scene(), objects=(user,)))

    assert_drivable(plan)
    assert (plan.speed.min() < 11) == slows


def test_an_oncoming_car_in_a_bend_is_not_in_the_way():
    turned = 30 / 60
    position = 60j + 56.5 * np.exp(1j * (turned - np.pi / 2))
    user = car_at(position.real, position.imag, -12 * np.cos(turned), -12 * np.sin(turned), turned + np.pi)
    scene = Road(curvature=lambda station: 0 * station + 1 / 60).scene(speed=10, curvature=1 / 60)

    assert planner().process(replace(scene, objects=(user,))).speed.min() > 9.9


def test_a_blind_stop_is_hard_if_a_car_stands_in_the_way():
    plan = planner().process(replace(Road().scene(blind=True), objects=(car_at(30),)))

    assert plan.status == "stop"
    assert plan.x[-1] + VEHICLE.front_m < 30 - 2.25
