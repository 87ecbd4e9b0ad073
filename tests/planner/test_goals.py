"""Where the car goes and stops on a lane graph, in free space and for a destination."""

from dataclasses import replace

import numpy as np
import pytest

from lanestack_core.pose import Pose
from planner.stage import Destination

from .roads import VEHICLE, planner
from .streets import LEFT_TURN, LINE_M, RIGHT_TURN, Street, car, crossroads, lane, two_lanes, two_way

MIDDLE_M = VEHICLE.front_m - VEHICLE.length_m / 2


def at(x, y=0.0, yaw=0.0):
    return Destination.at(Pose.from_euler(x, y, yaw=yaw))


@pytest.mark.parametrize(("route", "x", "side"), [(LEFT_TURN, 49.75, 1), (RIGHT_TURN, 46.25, -1)])
def test_the_route_picks_the_turn_which_is_taken_slowly(route, x, side):
    driven = Street(crossroads(), route=route).drive(11, at=15, speed=8)
    assert driven.x[-1] == pytest.approx(x, abs=0.4)
    assert side * driven.y[-1] > 15
    assert driven.speed.min() < 6
    assert set(driven.status) == {"ok"}


def test_without_a_route_the_car_goes_straight_on():
    plan, _ = Street(crossroads()).search(at=25)
    assert plan.x[-1] > 50
    assert np.abs(plan.y).max() < 0.1


def test_a_slow_car_is_not_passed_in_a_lane_that_leads_off_the_route():
    lanes = [
        lane(1, -30, 45, left_neighbour=2, left_marking="dashed", successors=(3,)),
        lane(2, -30 + 3.5j, 45 + 3.5j, right_neighbour=1, right_marking="dashed", successors=(4,)),
        lane(3, 45, 400, successors=(5,)),
        lane(4, 45 + 3.5j, 200 + 3.5j, 300 + 30j, 400, successors=(5,)),
        lane(5, 400, 500, successors=(99,)),
    ]
    assert Street(lanes, [car(5, 30, 6)], route=(1, 3, 5)).drive(8).y.max() < 0.5


@pytest.mark.parametrize("taper_m", [20, 90])
def test_a_slow_car_is_passed_in_a_lane_that_runs_beside_the_route_and_joins_it(taper_m):
    lanes = [
        lane(1, -30, 120, left_neighbour=2, left_marking="dashed", successors=(3,)),
        lane(2, -30 + 3.5j, 120 + 3.5j, right_neighbour=1, right_marking="dashed", successors=(4,)),
        lane(3, 120, 120 + taper_m, successors=(5,)),
        lane(4, 120 + 3.5j, 120 + taper_m, successors=(5,)),
        lane(5, 120 + taper_m, 500, successors=(99,)),
    ]
    assert Street(lanes, [car(5, 30, 6)], route=(1, 3, 5)).drive(8).y.max() > 3


def test_a_lower_limit_is_met_where_it_begins():
    driven = Street([lane(1, -30, 50, successors=(2,)), lane(2, 50, 400, speed_limit_mps=6.0)]).drive(9, speed=12)
    assert driven.speed.max() < 12.3
    assert driven.speed[driven.x > 52] == pytest.approx(6, abs=0.7)


@pytest.mark.parametrize(
    ("street", "y"),
    [
        (Street(two_lanes(), route=(2,)), 3.5),
        (Street(two_lanes(right_ends_m=110)), 3.5),
        (Street(two_lanes(), [car(5, 30, 3)]), 3.5),
        (Street(two_lanes("solid"), [car(5, 30, 3)]), 0),
        (Street([replace(each, successors=(99,)) for each in two_lanes()], [car(5, 40, 11.5)]), 0),
    ],
    ids=["route", "lane ends", "slow car", "solid line", "no gain"],
)
def test_the_car_changes_lane_when_it_must_or_gains_by_it(street, y):
    street = (
        replace(street, lanes=[replace(each, successors=(99,)) for each in street.lanes]) if street.users else street
    )
    driven = street.drive(9)
    assert driven.y[-1] == pytest.approx(y, abs=0.5)
    assert driven.y.max() < y + 0.5
    assert not driven.hit.any()


def test_the_car_waits_at_a_red_light_and_leaves_on_green():
    driven = Street(crossroads(), signal=lambda t: "red" if t < 11 else "green").drive(15)
    red = driven.t < 11
    assert LINE_M - 3 < driven.bumper_m[red].max() < LINE_M
    assert driven.speed[red][-1] < 0.2
    assert driven.acceleration.min() > -3
    assert driven.explanations[0].stops == ("red light",)
    assert driven.bumper_m[-1] > LINE_M + 3


@pytest.mark.parametrize(("beside", "stops"), [({}, True), ({"control": "signal", "signal": "green"}, False)])
def test_a_red_light_holds_for_the_next_lane_too_unless_that_has_a_light_of_its_own(beside, stops):
    lanes = [
        lane(1, -30, LINE_M, successors=(3,), left_neighbour=2, left_marking="dashed"),
        lane(2, -30 + 3.5j, LINE_M + 3.5j, successors=(4,), right_neighbour=1, right_marking="dashed", **beside),
        lane(3, LINE_M, 300, successors=(99,)),
        lane(4, LINE_M + 3.5j, 300 + 3.5j, successors=(99,)),
    ]
    driven = Street(lanes, signal=lambda t: "red").drive(7, at=5)
    assert (driven.bumper_m[-1] < LINE_M) == stops


@pytest.mark.parametrize(
    ("start_m", "first", "stops"),
    [(-10, "green", True), (26, "amber", False), (13, "green", False), (13, "amber", True)],
)
def test_amber_stops_the_car_unless_it_is_too_near_or_has_only_just_come(start_m, first, stops):
    street = Street(crossroads(), signal=lambda t: first if t == 0 else "amber" if t < 3 else "red")
    driven = street.drive(6, at=start_m, speed=11)
    assert (driven.bumper_m[-1] < LINE_M) == stops
    assert stops or driven.speed.min() > 10


@pytest.mark.parametrize("control", ["stop", "signal"], ids=["sign", "signal of unknown colour"])
def test_the_car_stands_at_a_stop_sign_and_then_goes_on(control):
    driven = Street(crossroads(control=control)).drive(14, at=20, speed=5)
    assert driven.speed[(driven.bumper_m > LINE_M - 3.5) & (driven.bumper_m < LINE_M)].min() < 0.2
    assert driven.bumper_m[-1] > LINE_M + 5


def test_the_car_stops_before_its_lane_ends():
    driven = Street([lane(1, -30, 40)]).drive(10)
    assert 35 < driven.bumper_m[-1] < 40
    assert driven.speed[-1] < 0.5


@pytest.mark.parametrize(("marking", "passes"), [("dashed", True), ("solid", False)])
def test_a_parked_car_is_passed_after_a_wait_where_the_line_allows(marking, passes):
    driven = Street(two_way(marking), [car(5, 30)]).drive(16, speed=5, patience_s=3)
    assert not driven.hit.any()
    assert np.abs(driven.y[driven.t < 3]).max() < 0.3
    assert (driven.x[-1] > 45) == passes
    assert abs(driven.y[-1]) < 0.6


def test_oncoming_traffic_goes_by_before_the_car_passes():
    driven = Street(two_way(), [car(5, 25), car(6, 70 + 3.5j, -10)]).drive(18, speed=4, patience_s=0)
    assert not driven.hit.any()
    assert driven.y[70 - 10 * driven.t > driven.bumper_m].max() < 1.2
    assert driven.x[-1] > 35


def test_what_juts_into_the_lane_is_driven_round_and_what_fills_it_is_stopped_for():
    juts = Street(blocks=[(30 - 3j, 35 - 1j, 1)]).drive(6, speed=8)
    assert 0.15 < np.interp(31, juts.x, juts.y) < 0.9
    assert juts.x[-1] > 45
    fills = Street(blocks=[(30 - 3j, 35 + 3j, 1)]).drive(9, speed=8)
    assert 24 < fills.bumper_m.max() < 29.5
    assert "the way is blocked" in fills.explanations[0].stops


def test_without_lanes_the_car_follows_free_space_round_a_bend():
    driven = Street([], free=lambda cells: np.abs(np.abs(cells - 40j) - 40) < 3.5).drive(8, speed=5)
    assert np.abs(np.hypot(driven.x, driven.y - 40) - 40).max() < 2.4
    assert driven.y[-1] > 10
    assert set(driven.status) == {"degraded"}


def test_in_free_space_the_car_heads_for_its_destination_and_stops_before_a_wall():
    plan, _ = Street([], free=lambda cells: cells.real < 99).search(speed=5, destination=at(25, -15))
    assert plan.y[-1] < -3
    driven = Street([], free=lambda cells: (cells.real < 30) & (np.abs(cells.imag) < 3)).drive(8, speed=6)
    assert driven.bumper_m.max() < 30
    assert driven.speed[-1] < 1


def test_the_car_stops_at_a_destination():
    driven = Street().drive(13, destination=at(50))
    assert driven.x[-1] + MIDDLE_M == pytest.approx(50, abs=2)
    assert driven.speed[-1] < 0.3
    assert driven.acceleration.min() > -3


def test_a_destination_picks_the_turn_and_the_lane():
    turned = Street(crossroads()).drive(16, at=20, speed=6, destination=at(49.75, 25, np.pi / 2))
    assert (turned.x[-1], turned.y[-1] + MIDDLE_M) == pytest.approx((49.75, 25), abs=2)
    changed = Street(two_lanes()).drive(8, destination=at(90, 3.5))
    assert changed.y[-1] == pytest.approx(3.5, abs=0.6)


def test_a_destination_is_reached_in_its_time_and_at_its_speed():
    driven = Street().drive(7.1, destination=replace(at(50), speed_mps=(3, 6), stamp_ns=(6 * 10**9, 7 * 10**9)))
    there = (np.abs(driven.x + MIDDLE_M - 50) < 2) & (driven.speed > 3) & (driven.speed < 6)
    assert (there & (driven.t >= 6)).any()


@pytest.mark.parametrize(
    "destination",
    [at(-20), replace(at(30), stamp_ns=(-2, -1)), Destination(()), Destination((np.full((4, 2), np.nan),)), at(1e8)],
    ids=["passed", "overdue", "no area", "nan", "far"],
)
def test_a_destination_that_cannot_be_reached_leaves_the_car_following_the_road(destination):
    plan, _ = Street().search(destination=destination)
    assert (plan.status, plan.speed.min()) == ("ok", pytest.approx(10))
    assert np.abs(plan.y).max() < 0.1


def test_a_lane_that_ends_at_short_notice_is_left_before_its_end():
    driven = Street(two_lanes(right_ends_m=26)).drive(5, speed=12)
    assert np.interp(26, driven.x, driven.y) > 2.4
    assert driven.x[-1] > 35


def test_with_no_gap_the_car_keeps_room_to_pull_out_of_a_lane_that_ends():
    file = [car(id, 30 - 6 * id + 3.5j, 12) for id in range(1, 16)]
    driven = Street(two_lanes(right_ends_m=32), file).drive(4.5, speed=12)
    assert (driven.bumper_m[-1] < 27, driven.speed[-1] < 1, driven.hit.any()) == (True, True, False)


def test_a_turn_that_is_begun_is_not_given_up_across_the_oncoming_lane():
    street = Street(crossroads(), [car(5, 88 + 3.5j, -11)], LEFT_TURN)
    plan = planner().process(street.scene(at=45 + 1.4j, yaw=0.54, speed=2.5, curvature=0.1))
    assert plan.speed[-1] > 3
