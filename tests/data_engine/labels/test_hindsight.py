from itertools import product

import numpy as np
import pytest

from bev_fusion.objects.trail import Place
from data_engine.labels.hindsight import Look, track_with_hindsight
from lanestack_core.camera import Camera, mount
from lanestack_core.detections import Detection
from lanestack_core.lens import Lens

LENS = Lens(1280, 720, 900.0, 900.0, 639.5, 359.5)
FRONT, REAR = Camera("front", LENS, mount(1.8, 0, 1.4)), Camera("rear", LENS, mount(-0.8, 0, 1.4, yaw=np.pi))
CAR = np.array(list(product((-2.0, 2.0), (-0.87, 0.87), (0, 1.45))))
TIMES_S, OUR_MPS = np.arange(20) * 0.2, 10.0


def looks(cars, dice, cameras=(FRONT,)):
    """Each car is a function from the time to its place, or to None while it is not detected."""
    for (instant, time_s), camera in product(enumerate(TIMES_S), cameras):
        ours, found = np.array([OUR_MPS * time_s, 0]), []
        for place in filter(None, (car(time_s) for car in cars)):
            pixels = camera.project(np.add(CAR, (*(place - ours), 0)))
            if ((pixels > 0) & (pixels < (1279, 719))).all():
                box = np.concatenate([pixels.min(axis=0), pixels.max(axis=0)]) + dice.normal(0, 0.7, 4)
                found.append(Detection("car", 0.9, tuple(box)))
        yield Look(instant, Place(time_s, ours, 0.0, OUR_MPS, True, None), camera, found)


@pytest.mark.parametrize("seed", range(5))
def test_a_cars_speed_is_known_from_its_first_sighting_and_its_place_through_a_gap(seed):
    dice = np.random.default_rng(seed)
    speed_mps, left_m = dice.choice([7.0, 14.0]), dice.uniform(-3, 3)
    cars = [lambda time_s: None if 1.5 < time_s < 2.9 else (25 + speed_mps * time_s, left_m)]
    (car,) = track_with_hindsight(looks(cars, dice), TIMES_S)
    assert (car.instants, car.moving, len(car.detected)) == (range(20), True, 13)
    assert abs(car.states[0, 2] - speed_mps) < 1.5  # a filter would still be guessing at our own speed
    np.testing.assert_allclose(car.states[:, 0], 25 + speed_mps * TIMES_S, atol=2.5)
    np.testing.assert_allclose(car.states[:, 1], left_m, atol=0.4)
    assert np.abs(car.yaws).max() < 0.1
    assert car.confidences[11] < 0.7 * car.confidences[0]


def test_a_parked_car_stands_still_and_a_brief_phantom_has_no_track():
    cars = [lambda _: (55, -4), lambda time_s: (40, 5) if 1.1 < time_s < 1.5 else None]
    (car,) = track_with_hindsight(looks(cars, np.random.default_rng(0)), TIMES_S)
    assert not car.moving
    np.testing.assert_allclose(car.states, [(55, -4, 0, 0)] * 20, atol=1.2)
    assert np.ptp(car.states, axis=0).max() == 0


def test_a_car_that_passes_unseen_between_two_cameras_is_one_track():
    cars = [lambda time_s: (-22 + 22 * time_s, 3.5)]
    (car,) = track_with_hindsight(looks(cars, np.random.default_rng(0), (FRONT, REAR)), TIMES_S)
    assert {camera for _, camera in car.boxes} == {"front", "rear"}
    assert 9 not in car.detected
    np.testing.assert_allclose(car.states[9], (-22 + 22 * 1.8, 3.5, 22, 0), atol=1.5)
