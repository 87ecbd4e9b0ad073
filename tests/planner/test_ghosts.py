"""What cannot be seen slows the car, and does not freeze it."""

from dataclasses import replace

import numpy as np
import pytest

from planner.others.sight import HIDDEN, SEEN, TAKEN, Sight, look
from planner.others.tracks import Tracks
from planner.solids import Solids

from .roads import VEHICLE
from .streets import LINE_M, RIGHT_TURN, STRAIGHT_ON, Street, arc, car, crossroads, lane, overlap, van

HOUSE = (20 - 35j, 47 - 4j, 6)


def sight_of(street):
    scene = street.scene()
    return Sight.of(Tracks().update(scene.objects, 0), Solids.of(scene).standing, VEHICLE)


@pytest.mark.parametrize("seed", range(3))
def test_a_point_is_hidden_if_the_ray_to_it_meets_a_tall_box(seed):
    random = np.random.default_rng(seed)
    vans = [replace(van(id, random.uniform(8, 30) * np.exp(1j * id)), yaw=random.uniform(0, 7)) for id in range(6)]
    sight, points = sight_of(Street(users=vans)), random.uniform(-40, 40, (300, 2))
    boxes = [(complex(each.x, each.y), each.yaw, each.length, each.width) for each in vans]
    expected = []
    for point in points @ (1, 1j):
        ray = (point + sight.eye_m) / 2, np.angle(point - sight.eye_m), abs(point - sight.eye_m), 1e-3
        taken, hidden = (any(overlap(shape, box) for box in boxes) for shape in ((point, 0, 1e-3, 1e-3), ray))
        expected.append(TAKEN if taken else HIDDEN if hidden else SEEN)
    assert np.mean(look(sight, points, 1.6) == expected) > 0.99
    assert expected.count(HIDDEN) > 20


@pytest.mark.parametrize(("height_m", "expected"), [(1, SEEN), (3, HIDDEN)])
def test_the_cameras_see_over_what_is_low(height_m, expected):
    for street in (Street(users=[car(5, 20, size=(4, 2, height_m))]), Street(blocks=[(18 - 1j, 22 + 1j, height_m)])):
        assert look(sight_of(street), np.array([[30.0, 0], [30, 9], [10, 0]]), 1.6).tolist() == [expected, SEEN, SEEN]


def test_the_car_slows_past_a_van_and_does_not_stop():
    street = Street(users=[van(5, 40 - 2.9j)])
    wary, blithe = street.drive(12), street.drive(5, ghosts=False)
    assert 1 < np.interp(43, wary.bumper_m, wary.speed) < 0.7 * np.interp(43, blithe.bumper_m, blithe.speed)
    assert wary.speed.min() > 1
    assert wary.x[-1] > 55
    (ghost,) = wary.explanations[0].ghosts
    assert (ghost.x, ghost.y) == pytest.approx((44, -2.5), abs=1.2)


@pytest.mark.parametrize(
    "user", [car(5, 40 - 2.9j), van(5, 40 - 12j), van(5, -20 - 2.9j)], ids=["low", "far", "behind"]
)
def test_what_can_hide_nobody_near_the_way_brings_no_ghost(user):
    plan, found = Street(users=[user]).search()
    assert (found.ghosts, plan.speed.min()) == ((), pytest.approx(10))


@pytest.mark.parametrize(("seems_mps", "our_mps", "ghosts"), [(-2.5, 11, 1), (2.5, 11, 1), (2.5, 3, 0), (6, 11, 0)])
def test_a_van_that_only_seems_to_move_still_hides_a_pedestrian(seems_mps, our_mps, ghosts):
    _, found = Street(users=[car(5, 30 - 2.9j, seems_mps, size=(6, 2.1, 2.6), yaw=0)]).search(speed=our_mps)
    assert len(found.ghosts) == ghosts


def test_at_a_blind_corner_the_car_creeps_until_it_sees_and_then_crosses():
    street = Street(crossroads(control="yield"), route=STRAIGHT_ON, blocks=[HOUSE])
    wary, blithe = street.drive(18, at=15, speed=7), street.drive(5, at=15, speed=7, ghosts=False)
    ghost = wary.explanations[0].ghosts[0]
    assert (ghost.x + 15, ghost.yaw) == pytest.approx((49.75, np.pi / 2), abs=0.2)
    assert ghost.y < -4
    assert wary.speed[wary.bumper_m > LINE_M].min() < 4 < blithe.speed.min()
    assert wary.x[-1] > 56


@pytest.mark.parametrize(("speed", "height", "ghosts"), [(10, 3.2, 1), (1, 3.2, 0), (10, 1.5, 0)])
def test_a_truck_that_seems_to_stand_in_the_road_across_is_no_shield_until_the_car_is_slow(speed, height, ghosts):
    truck = car(5, 49.75 - 14j, size=(9, 2.4, height), yaw=np.pi / 2)
    _, found = Street(crossroads(control="yield"), [truck], STRAIGHT_ON).search(at=15, speed=speed)
    assert len(found.ghosts) == ghosts


def test_a_hidden_road_that_has_to_give_way_to_us_does_not_slow_the_car():
    lanes = [replace(each, control="stop") if each.id == 21 else each for each in crossroads()]
    plan, found = Street(lanes, route=STRAIGHT_ON, blocks=[HOUSE]).search(at=15)
    assert (found.ghosts, plan.speed.min()) == ((), pytest.approx(10))


@pytest.mark.parametrize(("at", "speed"), [(15, 5), (30, 0)])
def test_a_ghost_that_would_come_down_our_own_lane_does_not_freeze_the_car(at, speed):
    """Both streets have one lane, which serves both ways."""
    corner = arc(LINE_M - 6.25j, 6.25, 0.25, 0)
    lanes = [
        lane(1, -30, LINE_M, successors=(6,), control="yield"),
        lane(6, *corner, successors=(7,), turn="right"),
        lane(7, 46.25 - 6.25j, 46.25 - 250j, successors=(99,)),
        lane(17, 46.25 - 250j, 46.25 - 6.25j, successors=(16,)),
        lane(16, *corner[::-1], successors=(11,), turn="left"),
        lane(11, LINE_M, -200),
    ]
    slow = [replace(each, speed_limit_mps=5.0) for each in lanes]
    driven = Street(slow, route=RIGHT_TURN, blocks=[(20 - 35j, 41 - 5j, 6)]).drive(14, at=at, speed=speed)
    assert driven.explanations[0].ghosts
    assert driven.y[-1] < -20


@pytest.mark.parametrize(("begins_x", "at", "ghosts"), [(65, 15, 1), (85, 35, 0), (65, 30, 0)])
def test_oncoming_traffic_may_be_just_beyond_a_view_that_shows_little_of_its_lane(begins_x, at, ghosts):
    lanes = [lane(11, begins_x + 3.5j, 56 + 3.5j, successors=(12,)) if each.id == 11 else each for each in crossroads()]
    _, found = Street(lanes, route=(1, 4, 5)).search(at=at)
    assert [round(each.y, 1) for each in found.ghosts] == [3.5] * ghosts


def test_a_lane_that_leaves_the_view_just_behind_the_car_still_gives_a_plan():
    plan, _ = Street([lane(1, -30, 14.2, successors=(99,))], blocks=[HOUSE]).search(at=15)
    assert plan.speed[-1] < plan.speed[0]
