"""Each cost and gate tells a plan with its fault from one without."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

from lanestack_core.pose import Pose
from planner.candidates import Candidates
from planner.motion import KNOTS
from planner.search.decisions import YIELD
from planner.stage import Destination, PlannerSettings

from .roads import planner
from .streets import LEFT_TURN, Street, car, crossroads, two_lanes, walker

EMPTY, RED = Street(), Street(crossroads(control="signal", signal="red"))
CROSSED, CUT_OFF = Street(users=[walker(5, 30 - 4j, 1.4j)]), Street(crossroads(), [car(5, 49.75 - 45j, 12j)])
BAY = replace(Destination.at(Pose.from_euler(60)), speed_mps=(8, 12), stamp_ns=(55 * 10**8, 60 * 10**8))


def judged(module, street, acceleration=0.0, curvature=None, at=0j, speed=10.0, destination=None, goal=0, **memory):
    """A plan that holds this acceleration, and this curvature or else its lane."""
    stage = planner()
    stage.process(street.scene(at=at, speed=speed), destination)
    situation = replace(stage.last_round.situation, **memory)
    root = [node.branch for node in stage.last_round.tree.nodes if node.branch.parent is None][goal]
    profile = root.course.urgent.hold(situation.start, acceleration)
    steering = np.empty(0) if curvature is None else np.full(KNOTS, curvature)
    branch = root.course.branch(root, "held", np.full_like(root.decided, YIELD), root.bounds, profile, steering)
    judge = import_module(f"planner.{module}")
    (amount,) = getattr(judge, "cost" if module.startswith("costs") else "violation")(
        Candidates.of([branch]), situation
    )
    return amount


CASES = {
    "costs.collision": (CROSSED, {}, {"acceleration": -5}),
    "costs.occupancy": (Street(blocks=[(30 - 3j, 32 + 3j, 1)]), {}, {"acceleration": -5}),
    "costs.road_edges": (EMPTY, {"curvature": 0.002}, {}),
    "costs.signals": (RED, {}, {"acceleration": -3}),
    "costs.speeding": (EMPTY, {"acceleration": 1}, {"acceleration": 0.2}),
    "costs.courtesy": (CUT_OFF, {"at": 12}, {"at": 12, "acceleration": -3}),
    "costs.commitment": (
        CROSSED,
        {"acceleration": -5, "last_order": {5: 1}},
        {"acceleration": -5, "last_order": {5: -1}},
    ),
    "costs.centring": (EMPTY, {"curvature": 0.005}, {}),
    "costs.comfort": (EMPTY, {"acceleration": -6}, {"acceleration": 0.2}),
    "costs.cornering": (EMPTY, {"curvature": 0.035}, {"curvature": 0.015}),
    "costs.progress": (EMPTY, {"acceleration": -1}, {"acceleration": 1}),
    "costs.route": (Street(two_lanes(), route=(2,)), {"goal": 0}, {"goal": 1}),
    "costs.destination": (EMPTY, {"destination": BAY, "acceleration": -1}, {"destination": BAY, "speed": 10.1}),
    "gates.lane_departure": (EMPTY, {"curvature": 0.002}, {}),
    "gates.stopping_room": (Street(users=[car(5, 30, 8)]), {"acceleration": 2.5, "speed": 13.0}, {"acceleration": -2}),
    "gates.collision": (CROSSED, {}, {"acceleration": -5}),
    "gates.way_out": (
        Street(crossroads(), [car(5, 75 + 3.5j, -11)], LEFT_TURN),
        {"at": 38, "speed": 4.0},
        {"at": 36, "speed": 2.0, "acceleration": -5},
    ),
}


@pytest.mark.parametrize("module", CASES)
def test_a_fault_is_noticed(module):
    street, faulty, sound = CASES[module]
    gate = module.startswith("gates")
    assert judged(module, street, **faulty) > (0 if gate else 0.5)
    assert 0 <= judged(module, street, **sound) <= (0 if gate else 0.2)


def test_leaving_the_lane_chosen_before_costs():
    street, stage = Street(two_lanes(), route=(2,)), planner()
    stage.process(street.scene())
    own = stage.last_round.tree.nodes[0].branch.course.goal
    stays, changes = (judged("costs.lane_choice", street, goal=goal, last_goal=own) for goal in (0, 1))
    assert stays == 0 < changes


def test_a_weight_scales_its_cost_alone():
    plain, weighed = (
        CROSSED.search(costs=(name, "comfort"))[1].options[0].score for name in ("collision", "collision:3")
    )
    assert weighed.costs == pytest.approx(
        {"collision": 3 * plain.costs["collision"], "comfort": plain.costs["comfort"]}
    )
    assert weighed.total == pytest.approx(sum(weighed.costs.values()))


def test_a_gate_outranks_any_cost():
    _, found = CROSSED.search(costs=("progress:1000",), gates=PlannerSettings().gates)
    root, winner = found.options[0].score, found.options[found.winner].score
    assert (bool(root.failed), winner.failed) == (True, ())
    assert root.total < winner.total
