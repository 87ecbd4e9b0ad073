"""What others may do, and where along our path that puts them in the way."""

from dataclasses import replace

import numpy as np
import pytest

from planner.boxes import separation
from planner.lane_map import LaneMap
from planner.motion import STEP_S
from planner.others.forecast import CLEARANCE, HALF_LENGTH, HALF_WIDTH, PROBABILITY, forecast
from planner.others.intents import intents
from planner.others.tracks import Tracks
from planner.reference import STEP_M, Reference
from planner.search.conflicts import BEHIND_US_M, HIGH, LOW, Body, conflict_map
from planner.stage import PlannerSettings

from .roads import VEHICLE
from .streets import LINE_M, body, car, crossroads, lane, one_lane, overlap, two_lanes, walker


def foreseen(lanes, *users):
    tracks, roads = Tracks().update(users, 0), LaneMap(lanes)
    return forecast(intents(tracks, roads), tracks, roads, PlannerSettings())


def ends(lanes, user, seconds=5):
    """The probability of each forecast, and where it is then."""
    found, places = foreseen(lanes, user), []
    for poses, spacing, count, distance in zip(*found[:4], strict=True):
        places.append(
            np.interp(distance[round(seconds / STEP_S)], spacing * np.arange(count), poses[:count, :2] @ (1, 1j))
        )
    return found.traits[:, PROBABILITY], np.array(places)


def test_a_track_learns_its_acceleration_and_how_long_it_has_stood():
    tracks = Tracks()
    for step in range(21):
        braking, standing = tracks.update([car(1, 20, 10 - 0.3 * step), car(2, 30)], step * 10**8)
    assert (braking.acceleration, standing.stood_s) == pytest.approx((-3, 2), abs=0.1)
    (back,) = tracks.update([car(1, 20, 15)], 60 * 10**9)
    assert back.acceleration == 0


def test_off_the_lanes_a_road_user_keeps_its_velocity():
    chances, places = ends(one_lane(), car(5, 20 + 30j, 3 - 4j))
    assert (chances.tolist(), places.tolist()) == ([1], [pytest.approx(35 + 10j, abs=0.1)])


def test_before_a_fork_each_way_is_foreseen_and_straight_on_is_the_likeliest():
    chances, places = ends(crossroads(), car(5, 30, 9), 6)
    assert chances.sum() == pytest.approx(1, abs=0.05)
    assert abs(places[chances.argmax()] - 84) < 1
    for x, side in ((49.75, 1), (46.25, -1)):
        assert chances[(np.abs(places.real - x) < 0.5) & (side * places.imag > 5)].sum() > 0.1


@pytest.mark.parametrize(("x", "speed", "stops"), [(10, 8, True), (34, 14, False)])
def test_a_driver_stops_at_a_red_light_unless_too_fast_for_it(x, speed, stops):
    chances, places = ends(crossroads(control="signal", signal="red"), car(5, x, speed), 7)
    assert chances[places.real + 2.25 < LINE_M + 0.5].sum() == pytest.approx(float(stops), abs=0.15)


@pytest.mark.parametrize(("y", "sideways", "cuts_in"), [(3.5, 0, False), (3.0, -1.0, True), (3.0, 0.5, False)])
def test_a_drift_towards_our_lane_foretells_a_cut_in(y, sideways, cuts_in):
    chances, places = ends(two_lanes(), car(5, complex(20, y), complex(12, sideways)))
    assert (chances[np.abs(places.imag) < 1].sum() > 0.5) == cuts_in


def test_a_pedestrian_at_a_crossing_may_step_out_and_one_elsewhere_stays():
    lanes = [*one_lane(), lane(2, 30 - 2j, 30 + 5j, kind="crossing")]
    chances, places = ends(lanes, walker(5, 30 - 3j))
    assert 0 < chances[places.imag > 0].sum() < 0.5
    assert ends(lanes, walker(5, 50 - 3j))[1].tolist() == [50 - 3j]
    assert ends([replace(lanes[1], signal="red")], walker(5, 30 - 3j))[1].tolist() == [30 - 3j]


def test_boxes_are_apart_when_opencv_says_so():
    random = np.random.default_rng(0)
    for x, y, yaw, other_yaw, *sizes in random.uniform([-5, -5, 0, 0, *[0.2] * 4], [5, 5, 7, 7, *[6] * 4], (500, 8)):
        poses = (0, 0, np.cos(yaw), np.sin(yaw)), (x, y, np.cos(other_yaw), np.sin(other_yaw))
        gap_m = separation.py_func(poses[0], sizes[0] / 2, sizes[1] / 2, poses[1], sizes[2] / 2, sizes[3] / 2)
        assert (gap_m < 0) == overlap((0j, yaw, *sizes[:2]), (complex(x, y), other_yaw, *sizes[2:]))


@pytest.mark.parametrize("seed", range(4))
def test_the_conflict_map_agrees_with_trying_every_pair_of_places(seed):
    """It holds every place at which the two touch, and none at which they are well beyond the clearance."""
    random = np.random.default_rng(seed)
    path = np.ascontiguousarray(Reference.arc(random.uniform(-0.04, 0.04)).table[:, :50])
    points, users = path[0] + 1j * path[1], []
    for id in range(8):
        velocity = random.uniform(0, 12) * (id > 1) * np.exp(1j * random.uniform(0, 7))
        size = (0.5, 0.5, 1) if id % 3 == 0 else (*random.uniform([3, 1.5], [12, 2.5]), 1)
        users.append(car(id, points[random.integers(15, 45)] + random.normal() - 2 * velocity, velocity, size=size))
    others, fine_m = foreseen([], *users), np.arange(0, 49, 0.25)
    found = conflict_map(path, Body.of(VEHICLE), others, 0.0)
    ours = [
        body(*pose)
        for pose in zip(*(np.interp(fine_m / STEP_M, range(50), each) for each in (points, path[2])), strict=True)
    ]
    middles, touches = np.array([each[0] for each in ours]), 0
    for where, poses, count, traits in zip(found, others.poses, others.samples, others.traits, strict=True):
        for sample, (x, y, cos, sin) in enumerate(poses[:count]):
            near = np.flatnonzero(np.abs(middles - complex(x, y)) < 11)
            boxes = [
                (complex(x, y), np.arctan2(sin, cos), *2 * (traits[[HALF_LENGTH, HALF_WIDTH]] + spare_m))
                for spare_m in (0, 1.5 * traits[CLEARANCE] + 0.05)
            ]
            touching, close = (fine_m[[row for row in near if overlap(ours[row], box)]] for box in boxes)
            low, high = where[[LOW, HIGH], sample]
            touches += len(touching)
            assert ((low <= touching) & (touching <= high)).all()
            if low < np.inf:
                assert low == BEHIND_US_M or low > close.min() - STEP_M
                assert high < close.max() + 1.5 * STEP_M
    assert touches > 100


@pytest.mark.parametrize(
    ("speeds", "expected"),
    [(12 - 0.6 * np.arange(8), -6), ([0, 6, 6], 0), (10 + 0.5 * (np.arange(40) % 2), 0)],
    ids=["hard braking", "a speed that was unknown", "jitter"],
)
def test_an_acceleration_is_read_from_speeds(speeds, expected):
    tracks = Tracks()
    for step, speed in enumerate(speeds):
        (track,) = tracks.update([car(5, 30, speed)], step * 10**8)
    assert track.acceleration == pytest.approx(expected, abs=0.5)
