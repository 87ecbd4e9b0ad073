"""The tree: decisions about road users, the way out, memory, budgets and the optimiser."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from planner.smoothing import smoothed
from planner.steering import CURVATURE, X, Y

from .roads import VEHICLE, planner
from .streets import LEFT_TURN, STRAIGHT_ON, Street, car, crossroads, lane, two_lanes, walker, who_goes_first

CROSSING = lane(30, 47 + 13j, 53 + 13j, kind="crossing")


def left_turn(*users):
    return Street([*crossroads(), CROSSING], list(users), LEFT_TURN)


def oncoming(id, x):
    return car(id, x + 3.5j, -11)


@pytest.mark.parametrize(("x", "goes_first"), [(75, False), (125, True)])
def test_the_car_turns_before_a_far_oncoming_car_and_after_a_near_one(x, goes_first):
    street = left_turn(oncoming(5, x))
    assert who_goes_first(street.search(at=33, speed=4)[1])[5] == goes_first
    driven = street.drive(11, at=33, speed=4)
    assert not driven.hit.any()
    assert driven.y[-1] > 10


def test_yielding_to_one_car_brings_up_the_decision_about_the_next():
    _, alone = left_turn(oncoming(6, 100)).search(at=33, speed=4)
    _, both = left_turn(oncoming(5, 65), oncoming(6, 100)).search(at=33, speed=4, proposals=0)
    assert who_goes_first(alone)[6]
    assert who_goes_first(both) == {5: False, 6: False}
    assert ["yield to car 5", "yield to car 6"] in [both.story(each)[1:] for each in range(len(both.options))]


def test_a_pedestrian_on_the_exit_changes_the_decision_about_the_oncoming_car():
    """To go first would leave the car standing in the oncoming lane."""
    street = left_turn(oncoming(5, 125), walker(7, 45.5 + 7.5j, 0.6))
    assert who_goes_first(street.search(at=33, speed=4)[1]) == {5: False, 7: False}
    driven = street.drive(17, at=33, speed=4)
    assert not driven.hit.any()
    assert driven.y[-1] > 10


def test_the_car_takes_the_long_gap_in_a_stream():
    driven = left_turn(*(oncoming(id, x) for id, x in enumerate([65, 85, 105, 215, 235]))).drive(15, at=30, speed=4)
    assert not driven.hit.any()
    assert 5.5 < driven.t[driven.y > 3.5][0] < 14


def test_the_car_merges_into_a_gap():
    users = [car(id, x + 3.5j, 10) for id, x in enumerate([18, 2, -40])]
    driven = Street(two_lanes(right_ends_m=130), users).drive(14, others_react=False)
    assert not driven.hit.any()
    assert driven.y[-1] == pytest.approx(3.5, abs=0.4)
    assert -40 < driven.x[-1] - 10 * driven.t[-1] < 2


def test_a_planner_that_never_yields_collides():
    street = Street(users=[walker(5, 42 - 5.5j, 1.5j)])
    assert not street.drive(6).hit.any()
    plan, _ = street.search(decisions=("go",), gates=(), costs=("progress",))
    assert abs(np.interp(42, plan.x + VEHICLE.front_m, plan.t) - 5.5 / 1.5) < 0.5


@pytest.mark.parametrize("y", range(-75, -15, 10))
def test_a_driver_who_was_expected_to_yield_and_does_not_is_not_hit(y):
    driven = Street(crossroads(), [car(5, 49.75 + 1j * y, 12j)], STRAIGHT_ON).drive(7, at=5)
    assert not driven.hit.any()


def test_a_follower_does_not_hurry_the_car():
    plan, _ = Street(users=[car(5, -12, 16)]).search(speed=12)
    assert (plan.status, plan.speed.max()) == ("ok", pytest.approx(12, abs=0.3))


def test_near_the_tipping_point_the_last_decision_is_kept():
    def goes_first(stage, x, t=0.0):
        stage.process(left_turn(oncoming(5, x)).scene(t, at=33, speed=4.0))
        return who_goes_first(stage.explain())[5]

    places = np.arange(90, 126, 1.5)
    switches = []
    for sweep in (places, places[::-1]):
        stage = planner()
        decisions = np.array([goes_first(stage, x, step * 1e-3) for step, x in enumerate(sweep)])
        (switch,) = np.flatnonzero(decisions[1:] != decisions[:-1])
        switches.append(sweep[switch : switch + 2].mean())
    assert switches[0] > switches[1]


STREAM = left_turn(*(oncoming(id, 70 + 14 * id) for id in range(5)), walker(7, 46 + 13j, 1))


def test_the_budget_of_expansions_is_kept_and_more_of_them_never_do_worse():
    found = [STREAM.search(at=33, speed=4, expansions=count, proposals=0)[1] for count in (0, 1, 2, 100)]
    assert [each.expansions for each in found[:3]] == [0, 1, 2]
    assert 2 < found[-1].expansions < 100
    scores = [(score.violation, score.total) for score in (each.options[each.winner].score for each in found)]
    assert scores[-1] < scores[0]
    assert all(later <= (violation, total + 0.2) for (violation, total), later in itertools.pairwise(scores))


def test_at_the_deadline_the_best_plan_so_far_is_given_and_is_safe(monkeypatch):
    clock = SimpleNamespace(monotonic=itertools.count().__next__)
    for module in ("stage", "search.tree"):
        monkeypatch.setattr(f"planner.{module}.time", clock)
    unhurried, some, none = (STREAM.search(at=33, speed=4, deadline_s=s, proposals=0)[1] for s in (0, 1.5, 0.5))
    assert unhurried.expansions > some.expansions > none.expansions == 0
    assert not none.options[none.winner].score.failed
    assert not STREAM.drive(6, at=33, speed=4, deadline_s=0.5).hit.any()


def test_a_drive_repeats_exactly():
    one, other = (STREAM.drive(3, at=30, speed=4) for _ in range(2))
    np.testing.assert_array_equal([one.x, one.y, one.speed], [other.x, other.y, other.speed])


@pytest.mark.parametrize(("street", "at"), [(left_turn(), 30), (Street(two_lanes(), route=(2,)), 0), (Street(), 0.8j)])
def test_the_optimiser_evens_the_steering_out_within_its_leeway(street, at):
    stage = planner()
    stage.process(street.scene(at=at, speed=6.0))
    for rough in (node.branch for node in stage.last_round.tree.nodes if node.branch.parent is None):
        smooth = smoothed(rough, 0.15)
        roughness = [np.square(np.diff(each.path[CURVATURE])).sum() for each in (rough, smooth)]
        assert roughness[1] <= roughness[0] + 1e-12
        assert np.hypot(*(smooth.path - rough.path)[[X, Y]]).max() < 0.3
        assert smooth.bounds is rough.bounds
