from dataclasses import replace

import numpy as np
import pytest

from lanestack_core.trajectory import Trajectory
from planner.last_check import fault_of

from .roads import VEHICLE, assert_drivable, planner
from .streets import Street, car, walker

T = np.arange(31) * 0.2
STEADY = Trajectory(0, "ok", "", T, 10 * T, 0 * T, 0 * T, 10 + 0 * T, 0 * T, 0 * T)
LATE = np.where(T > 3, 1.0, 0.0)


@pytest.mark.parametrize("name", ["t", "x", "y", "yaw", "speed", "acceleration", "curvature"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_plan_must_be_finite(name, value):
    plan = replace(STEADY, **{name: np.where(LATE, value, getattr(STEADY, name))})
    assert fault_of(plan, Street().scene(), VEHICLE) == "the plan is not finite"


@pytest.mark.parametrize(
    ("limit", "changes"),
    [
        ("speed", {"speed": 10 + 40 * LATE}),
        ("acceleration", {"acceleration": 3 + 0 * T}),
        ("braking", {"acceleration": -7 + 0 * T}),
        ("jerk", {"acceleration": LATE}),
        ("steering", {"curvature": 0.3 + 0 * T}),
        ("steering rate", {"curvature": 0.039 * LATE}),
        ("cornering", {"curvature": 0.05 + 0 * T}),
        ("grip", {"y": 0.2 * LATE}),
    ],
)
def test_the_limit_that_a_plan_exceeds_is_named(limit, changes):
    assert fault_of(replace(STEADY, **changes), Street().scene(), VEHICLE) == f"the plan exceeds the vehicle's {limit}"


@pytest.mark.parametrize(
    ("street", "expected"),
    [
        (Street(users=[car(5, 12)]), "the plan runs into car 5"),
        (Street(users=[car(5, 10 - 12j, 20j)]), "the plan runs into car 5"),
        (Street(users=[walker(6, 10.6 + 0.3j)]), "the plan runs into pedestrian 6"),
        (Street(blocks=[(10.5 - 3j, 11 + 3j, 1)]), "the plan runs into an obstacle"),
        (Street(free=lambda cells: cells.real < 10), "the plan runs into an obstacle"),
        (Street(users=[car(5, 12, 10), car(6, 10 + 2.2j), car(7, -6, 15), car(8, 40)]), ""),
        (Street(blocks=[(5 + 1.5j, 30 + 3j, 1)]), ""),
    ],
    ids=["standing", "crossing", "between steps", "thin wall", "road's end", "others clear", "wall beside"],
)
def test_a_plan_must_be_clear_for_the_next_second(street, expected):
    assert fault_of(STEADY, street.scene(), VEHICLE) == expected


def test_a_search_that_has_gone_wrong_gives_a_hard_stop_with_the_reason(monkeypatch):
    monkeypatch.setattr("planner.deliberation.intents", lambda tracks, lanes: [])
    plan = planner().process(Street(users=[car(5, 13)]).scene())
    assert_drivable(plan)
    assert (plan.status, plan.reason, plan.speed[-1]) == ("stop", "the plan runs into car 5", 0)
    assert plan.acceleration.min() < -4
