from dataclasses import replace

import numpy as np
import pytest

from .roads import VEHICLE, Car, Road, assert_drivable, planner

ROOM_M = 1.75 - VEHICLE.width_m / 2


def bend(radius_m, start_m, end_m, easing_m=20):
    return lambda station: np.clip(np.minimum(station - start_m, end_m - station) / easing_m, 0, 1) / radius_m


def drive(car, seconds, rate_hz=10, change=lambda t, scene: scene):
    stage = planner()

    def plan_for(t, scene):
        plan = stage.process(change(t, scene))
        assert_drivable(plan)
        return plan

    return car.drive(plan_for, seconds, rate_hz)


def test_from_a_standstill_the_car_gathers_speed_and_finds_the_middle():
    offset, speed, _, acceleration = drive(Car(Road(), speed=0, position=1j), 11)
    assert speed[-1] == pytest.approx(12, abs=0.2)
    assert abs(offset[-1]) < 0.03
    assert offset.min() > -0.1
    assert np.abs(np.diff(acceleration)).max() <= 2.0 * 0.1 + 1e-9


@pytest.mark.parametrize(
    ("road", "speed", "seconds", "rate_hz"),
    [
        (Road(curvature=bend(900, 40, 500, 60)), 40, 4, 36),
        (Road(curvature=bend(-60, 60, 200)), 20, 9, 10),
        (Road(curvature=bend(12, 30, 55, 5), sight_m=20), 10, 10, 10),
        (Road(curvature=lambda s: 0.02 * np.sin(s / 20), sight_m=25), 12, 10, 10),
        (Road((1.75,), bend(-80, 20, 200)), 12, 8, 10),
    ],
    ids=["motorway", "country bend", "street corner", "S-bends", "one boundary"],
)
def test_the_car_stays_in_its_lane_and_slows_for_bends(road, speed, seconds, rate_hz):
    offset, speeds, cornering, _ = drive(Car(road, speed), seconds, rate_hz)
    assert np.abs(offset).max() < ROOM_M
    assert np.abs(cornering).max() < 3
    assert speeds.min() > 0.33 * speed


def test_the_car_slows_to_what_it_can_see():
    _, speed, _, acceleration = drive(Car(Road(sight_m=20), speed=40), 8)
    assert speed[-1] == pytest.approx(20 / 0.7, abs=0.3)
    assert acceleration.min() >= -2.5


def test_a_blinded_car_stops_in_the_lane_last_seen_and_drives_on_when_it_sees():
    car = Car(Road(curvature=bend(100, 0, 300)), speed=12)
    offset, speed, _, _ = drive(car, 13, change=lambda t, scene: replace(scene, lines=()) if 3 < t < 10 else scene)
    assert speed[99] < 0.05
    assert speed[-1] > 2
    assert np.abs(offset).max() < 0.3


def test_a_car_that_always_goes_a_little_faster_than_it_is_asked_does_not_run_away():
    stage, road, speed = planner(), Road(), 20.0
    for step in range(100):
        plan = stage.process(road.scene(t=step / 5, speed=speed))
        speed = 1.002 * plan.speed[1]

    assert speed == pytest.approx(20, abs=0.5)
