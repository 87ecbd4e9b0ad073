"""Whatever a model says, the planner stays safe and keeps moving. The starter model also helps."""

import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from lane_perception.model_card import STARTER_MODEL as LANE_MODEL
from lanestack_core.errors import InputError
from lanestack_core.scene import RoadUser
from lanestack_core.vehicle import Vehicle
from planner.learned.features import course_features, pruner_inputs
from planner.learned.model import MODES, STARTER_MODEL, WIDTHS, Model, ModelCard, Network, load_model, save_model
from planner.learned.plan_features import plan_features
from planner.search.decisions import GO, YIELD
from planner.stage import PlannerSettings

from .roads import VEHICLE, Car, Road, assert_drivable, planner

CARD = ModelCard(training_data="none", licence="none")
PLAIN_COSTS = tuple(cost for cost in PlannerSettings().costs if cost != "learned")
OFF = {"proposals": 0, "pruning": False, "costs": PLAIN_COSTS}
ON = {"proposals": MODES, "pruning": True, "costs": (*PLAIN_COSTS, "learned")}
TRUCK = Vehicle(length_m=12, width_m=2.5, wheelbase_m=6, max_acceleration_mps2=0.6, max_braking_mps2=3, max_jerk_mps3=2)
ROAD = Road(sight_m=120)


def write_model(path, spread=0.0, **outputs):
    """Random weights, and for the networks that are named, these last biases."""
    rng, networks = np.random.default_rng(0), {}
    for name, widths in WIDTHS.items():
        biases = [np.zeros(width) for width in widths[1:]]
        biases[-1] += outputs.get(name, 0)
        networks[name] = Network(tuple(rng.normal(0, spread, shape) for shape in pairwise(widths)), tuple(biases))
    save_model(path, Model(CARD, **networks))
    return str(path)


def crossing(id, x, arrives_s, speed=8.0):
    return RoadUser(id, "car", x, -speed * arrives_s, np.pi / 2, 4.5, 1.8, 1.5, 0.0, speed)


def search(users, speed=10.0, vehicle=VEHICLE, **settings):
    stage = planner(vehicle, **settings)
    assert_drivable(stage.process(replace(ROAD.scene(speed=speed), objects=tuple(users))), vehicle)
    return stage.last_round


def crossings(rng, speed, count=3):
    times = rng.uniform(2.5, 5.5, count)
    return [crossing(id, 5 + max(speed, 4) * t, t + rng.normal(0, 0.7)) for id, t in enumerate(times)]


def test_a_model_comes_back_as_it_was_saved(tmp_path):
    starter = load_model(STARTER_MODEL)
    save_model(tmp_path / "copy", starter)
    assert (tmp_path / "copy").read_bytes() == STARTER_MODEL.read_bytes()
    assert STARTER_MODEL.stat().st_size < 1 << 20
    assert "NGSIM" in starter.card.training_data


@pytest.mark.parametrize(
    ("tensors", "card", "cause"),
    [
        ({"pruner.0.bias": None}, CARD, "tensor pruner.0.bias is missing"),
        ({"pruner.2.bias": np.zeros(2, np.float32)}, CARD, r"tensor pruner.2.bias is F32 \[2\], not F32 \[1\]"),
        ({"pruner.2.bias": np.full(1, np.nan, np.float32)}, CARD, "tensor pruner.2.bias holds NaN"),
        ({}, CARD.model_copy(update={"format_version": 99}), "has model format 99"),
        ({}, None, "not a whole lanestack model"),
    ],
)
def test_a_damaged_model_is_refused_by_name(tmp_path, tensors, card, cause):
    kept = {name: tensor for name, tensor in (load_file(STARTER_MODEL) | tensors).items() if tensor is not None}
    save_file(kept, tmp_path / "bad", card and {"lanestack": card.model_dump_json()})
    with pytest.raises(InputError, match=f"bad: {cause}"):
        planner(model=str(tmp_path / "bad"))


def test_a_missing_cut_off_or_foreign_file_is_refused_by_name(tmp_path):
    (tmp_path / "cut").write_bytes(STARTER_MODEL.read_bytes()[:-1])
    for path, cause in (tmp_path / "no", "no such"), (tmp_path / "cut", "not a whole"), (LANE_MODEL, "holds a clrnet"):
        with pytest.raises(InputError, match=f"{path.name}: {cause}"):
            planner(model=str(path))


@pytest.mark.parametrize(("above", "decision"), [(-1.5, YIELD), (2.0, GO)])
def test_a_proposal_becomes_the_decision_that_it_implies(tmp_path, above, decision):
    model = write_model(tmp_path / "model", proposer=above)
    found = search([crossing(1, 60, 4.9)], speed=12, **ON, model=model, expansions=0)
    proposed = [node.branch for node in found.tree.nodes if node.branch.label == "as proposed"]
    assert {tuple(branch.decided) for branch in proposed} == {(decision,)}


def test_a_proposal_takes_no_decision_that_the_settings_forbid(tmp_path):
    model = write_model(tmp_path / "model", proposer=1.0)
    found = search([crossing(1, 60, 4.9)], speed=12, **ON, model=model, decisions=("yield",))
    assert not any(GO in node.branch.decided for node in found.tree.nodes)


def test_a_pruner_that_fears_everything_leaves_the_way_to_yield(tmp_path):
    users, settings = [crossing(1, 60, 4.9)], OFF | {"pruning": True}
    fearful, fearless = (search(users, 12, **settings, model=write_model(tmp_path / "m", pruner=x)) for x in (9, -9))
    assert any(GO in node.branch.decided for node in fearless.tree.nodes)
    assert not any(GO in node.branch.decided for node in fearful.tree.nodes)
    assert "yield to car 1" in [node.branch.label for node in fearful.tree.nodes]
    assert not fearful.winner.score.violation


@pytest.mark.parametrize(("vehicle", "speed"), [(VEHICLE, 0.0), (VEHICLE, 10.0), (VEHICLE, 40.0), (TRUCK, 15.0)])
def test_no_model_makes_a_plan_unsafe_or_sees_a_wild_input(tmp_path, vehicle, speed):
    rng, wild, safe = np.random.default_rng(1), write_model(tmp_path / "wild", spread=3.0), 0
    for _ in range(6):
        users = crossings(rng, speed)
        plain = search(users, speed, vehicle, **OFF, expansions=200)
        safe += not plain.winner.score.violation
        for model in wild, "":
            best = search(users, speed, vehicle, **ON, model=model, expansions=200).winner
            assert bool(best.score.violation) <= bool(plain.winner.score.violation)
            assert 0 <= best.score.costs["learned"] <= 0.4 + 1e-9
        for branch, _ in plain.tree.nodes:
            inputs = pruner_inputs(course_features(branch.course), branch, 0, GO)
            assert np.abs([*inputs, *plan_features(branch)]).max() <= 1
    assert safe


def test_a_score_that_loves_standing_does_not_keep_the_car_back(tmp_path):
    write_model(tmp_path / "model")
    model = load_model(tmp_path / "model")
    weights, biases = model.intervention
    weights[0][6 * 3 + 1, 0], weights[1][0, 0], weights[2][0, 0], biases[2][0] = 100, 10, 1, -20  # any speed at 3 s
    save_model(tmp_path / "model", model)
    parked, ends = RoadUser(1, "car", 12.5, 0, 0, 4.5, 1.8, 1.5, 0, 0), []
    for settings in OFF, ON | {"model": str(tmp_path / "model")}:
        car, stage = Car(ROAD, 0.0), planner(**settings)
        car.drive(lambda _, scene, car=car, stage=stage: stage.process(behind(parked, car, scene)), 4, rate_hz=5)
        ends.append(car.position.real)
    assert ends[0] > 1
    assert ends[1] == pytest.approx(ends[0], abs=0.3)


def behind(user, car, scene):
    return replace(scene, objects=(replace(user, x=user.x - car.position.real),))


def test_the_starter_model_finds_better_plans_before_any_expansion():
    rng, wins = np.random.default_rng(2), 0
    for _ in range(20):
        users = crossings(rng, 9.0, count=2)
        plain, aided = (search(users, 9.0, **OFF | {"proposals": n}, expansions=0).winner.score for n in (0, MODES))
        wins += (aided.violation, aided.total + 0.5) < (plain.violation, plain.total)
    assert wins >= 12


def test_the_planner_does_not_import_pytorch():
    code = "import sys, planner.stage, planner.costs.learned; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
