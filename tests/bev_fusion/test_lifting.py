import math
from dataclasses import replace

import numpy as np
import pytest

from bev_fusion.objects.lifting import lift
from lanestack_core.camera import Camera, mount
from lanestack_core.detections import Detection
from lanestack_core.lens import Lens

from .seen_boxes import FRONT, box_of, user

FISHEYE = Lens(960, 640, 300, 300, 480, 320, "equidistant", (-0.04, 0.02, -0.02, 0.008))
CAMERAS = [
    FRONT,
    Camera("rear", replace(FRONT.lens, distortion=(-0.25, 0.07, 0, 0, 0)), mount(-0.8, 0, 1.0, 0.03, 0.1, math.pi)),
    Camera("left", FISHEYE, mount(2.0, 1.0, 1.0, 0, 0.5, math.pi / 2)),
    Camera("lorry", FRONT.lens, mount(4.0, 0, 2.8, 0, 0.15)),
]


def miss_m(lifted, true):
    return math.hypot(lifted.user.x - true.x, lifted.user.y - true.y)


@pytest.mark.parametrize("camera", CAMERAS, ids=lambda camera: camera.name)
def test_road_users_of_any_heading_are_placed_through_any_lens_and_mount(camera):
    random, shares = np.random.default_rng(1), []
    x, y, _ = camera.base_from_camera.translation
    ahead = math.atan2(*camera.base_from_camera.rotation[1::-1, 2])
    for label in ["car", "car", "truck", "pedestrian"] * 8:
        range_m, bearing = random.uniform(10, 40), ahead + random.uniform(-0.55, 0.55)
        yaw = random.choice([0, 0, random.uniform(-1.6, 1.6)])
        place = x + range_m * math.cos(bearing), y + range_m * math.sin(bearing)
        true = user(*place, label, yaw, scale=random.uniform(0.93, 1.07))
        [lifted] = lift([box_of(true, camera)], camera)
        assert lifted.user.label == label
        shares.append(miss_m(lifted, true) / range_m)
    assert np.median(shares) < 0.06
    assert max(shares) < 0.25  # an oblique lorry, whose heading one box cannot tell


@pytest.mark.parametrize(("x", "y"), [(6.0, -3.4), (5.5, 3.2), (6.3, 0.0)], ids=["right", "left", "bottom"])
def test_a_car_that_the_border_cuts_stays_in_its_lane(x, y):
    box = box_of(user(x, y))
    assert {0.0, 719.0, 1279.0} & set(box.box)
    [lifted] = lift([box], FRONT)
    assert lifted.user.x == pytest.approx(x, abs=1.2)
    assert lifted.user.y == pytest.approx(y, abs=0.6)


def test_a_car_ahead_keeps_its_range_when_we_pitch():
    true = user(35, 0)
    [lifted] = lift([box_of(true, replace(FRONT, base_from_camera=mount(1.8, 0, 1.5, pitch=0.015)))], FRONT)
    assert miss_m(lifted, true) < 0.12 * 35  # its foot alone would put it at 51 m


def test_our_bonnet_is_no_car_and_does_not_push_away_the_car_behind_it():
    true, bonnet = user(9, 0), Detection("car", 0.97, (20, 540, 1250, 716))
    left, top, right, bottom = box_of(true).box
    assert bottom > 570
    [lifted] = lift([bonnet, Detection("car", 0.9, (left, top, right, 540))], FRONT)
    assert miss_m(lifted, true) < 0.8


@pytest.mark.parametrize(
    "box",
    [
        Detection("car", 0.99, (2, 3, 1277, 718)),
        Detection("car", 0.99, (600, 60, 760, 150)),
        Detection("bus", 0.99, (0, 0, 300, 340)),
        Detection("pedestrian", 0.99, (600, 600, 610, 625)),
        Detection("giraffe", 0.99, (600, 350, 680, 420)),
        Detection("car", 0.99, (math.nan, 350, 680, 420)),
        Detection("car", math.nan, (600, 350, 680, 420)),
        Detection("car", 0.99, (680, 420, 600, 350)),
        Detection("car", 0.99, (2e9, 2e9, 3e9, 3e9)),
    ],
    ids=["cabin", "poster", "building", "toy", "class", "nan", "score", "inside-out", "outside"],
)
def test_a_box_that_no_road_user_could_give_is_left_out(box):
    assert lift([box], FRONT) == []


def test_a_rider_a_driver_and_a_second_label_are_no_further_road_users():
    car = box_of(user(15, -4))
    left, top, right, _ = car.box
    driver = Detection("pedestrian", 0.9, (left + 60, top + 5, left + 90, top + 35))
    left, top, right, bottom = box_of(user(15, 3, "pedestrian")).box
    rider = Detection("pedestrian", 0.98, (left, top, right, bottom - 15))
    bicycle = Detection("bicycle", 0.9, (left - 8, top + 40, right + 8, bottom))
    found = lift([car, replace(car, label="truck", score=0.6), driver, rider, bicycle], FRONT)
    assert [each.user.label for each in found] == ["car", "bicycle"]
    assert miss_m(found[1], user(15, 3)) < 1.2
    assert found[1].user.height > 1.5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("camera", CAMERAS, ids=lambda camera: camera.name)
def test_random_boxes_give_finite_results(camera):
    random = np.random.default_rng(2)
    corners = np.sort(random.uniform(-100, 1400, (200, 2, 2)), axis=1).reshape(-1, 4)
    boxes = [Detection(str(random.choice(["car", "bus", "pedestrian", "bicycle"])), 0.9, tuple(x)) for x in corners]
    found = [each for start in range(0, 200, 20) for each in lift(boxes[start : start + 20], camera)]
    assert found
    for each in found:
        assert math.isfinite(each.user.x + each.user.y + each.user.yaw + each.user.length)
        assert (np.linalg.eigvalsh(each.covariance) > 0).all()


def test_the_pitch_that_the_lanes_give_places_a_child():
    child = user(12, 0, "pedestrian", scale=0.7)
    box = box_of(child, replace(FRONT, base_from_camera=mount(1.8, 0, 1.5, pitch=0.02)))
    [[without], [with_lanes]] = [lift([box], FRONT, pitch) for pitch in (None, (0.02, 0.004))]
    assert miss_m(with_lanes, child) < 1.2 < miss_m(without, child)
