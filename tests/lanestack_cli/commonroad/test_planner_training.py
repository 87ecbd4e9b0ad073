"""`lanestack train planner` and `eval planner`, on one short episode and on a made-up recording."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from lanestack_cli.main import app
from lanestack_cli.planner_training.drives import needed_help
from lanestack_cli.planner_training.examples import Example
from lanestack_cli.planner_training.fitting import fit
from lanestack_cli.planner_training.measuring import area_under_curve
from lanestack_cli.planner_training.recordings import views
from lanestack_core.errors import InputError
from planner.learned.model import COURSE_INPUTS, MODES, SECONDS, load_model
from planner.pedals import SPEED

T = np.arange(50) * 0.1


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def recording(make, tmp_path):
    """One car eases off for another that crosses."""
    cars = make.moving(10, 10 + 10 * T - 0.8 * T**2), make.moving(11, 55 + 6j * (T - 4), orientation=np.pi / 2)
    (tmp_path / "traffic.xml").write_text(make.text(*cars))
    return tmp_path / "traffic.xml"


def test_a_view_holds_what_the_driver_did_and_shows_the_planner_no_future(make):
    found = []
    for braking in 2.0, 5.0:
        braked_s = np.maximum(T - 1.5, 0).clip(max=10 / braking)
        places = 10 + 10 * (np.minimum(T, 1.5) + braked_s) - braking * braked_s**2 / 2
        found.append(next(views(make.scenario(make.moving(10, places), make.moving(11, 30 + 6 * T)))))
    gentle, harsh = found
    assert [track.id for track in gentle.problem.situation.tracks] == [11]
    np.testing.assert_array_equal(gentle.driven.course.root.profile, harsh.driven.course.root.profile)
    assert gentle.driven.profile[SPEED, 15] == pytest.approx(10 - 2 * 1.9, abs=0.1)
    assert (gentle.is_good, harsh.is_good) == (True, False)
    assert gentle.needs_help(gentle.with_speeds(np.full(31, 14.0)))


def test_an_intervention_is_what_the_plan_did_not_foresee():
    steady, braking, passed = np.full(16, 12.0), np.maximum(12 - 0.8 * np.arange(16), 0), np.zeros(16, bool)
    assert needed_help(steady, steady, passed, crashed=True) is False  # that was later
    assert needed_help(steady, braking, passed, crashed=False) is True
    assert needed_help(braking, braking, passed, crashed=False) is False
    assert needed_help(steady, steady, np.arange(16) == 9, crashed=False) is True
    assert needed_help(steady, steady, ~passed, crashed=False) is None
    assert needed_help(steady, steady[:5], passed[:5], crashed=True) is True
    assert needed_help(steady, steady[:5], passed[:5], crashed=False) is None


def test_the_area_under_the_curve_counts_ties_as_half():
    assert area_under_curve(np.array([0.1, 0.4, 0.4, 0.8]), np.array([False, False, True, True])) == 0.875
    assert area_under_curve(np.array([0.1]), np.array([False])) is None


def test_the_proposer_keeps_going_and_yielding_apart():
    inputs = np.ones(COURSE_INPUTS)
    examples = [Example(inputs, np.array([*[side] * (SECONDS - 1), np.nan])) for side in (-1.0, 1.0) * 8]
    speeds = fit("proposer", examples, seed=0)(inputs).reshape(MODES, -1)[:, 1:-1]
    for side in -1, 1:
        assert np.abs(speeds - side).max(axis=1).min() < 0.25


def test_training_needs_no_recordings(tmp_path):
    run("train", "planner", "--episodes", 1, "--out", tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert "from seed 100000" in model.card.training_data
    assert model.proposer.weights[0].any()
    assert not model.likeness.weights[0].any()


def test_a_seed_repeats_and_what_was_trained_on_is_not_measured_on(tmp_path, recording):
    for name, seed in ("a", 0), ("b", 0), ("c", 1):
        run("train", "planner", recording, "--episodes", 0, "--seed", seed, "--out", tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert (load_model(tmp_path / "a").proposer.weights[0] != load_model(tmp_path / "c").proposer.weights[0]).any()
    with pytest.raises(InputError, match=r"traffic\.xml: the model was trained on it"):
        run("eval", "planner", recording, "--model", tmp_path / "a")
    with pytest.raises(InputError, match="no scene left anything to decide"):
        run("train", "planner", "--episodes", 0, "--out", tmp_path / "d")
    assert not (tmp_path / "d").exists()


def test_the_search_is_measured_with_and_without_the_networks(recording):
    result = json.loads(run("eval", "planner", recording, "--episodes", 0, "--json").stdout)
    rows = {(row["expansions"], row["aids"]): row for row in result["search"] if row["scenes"] == "recorded"}
    assert rows[18, "plain"]["as_good"] == rows[18, "plain"]["pass"] == 1
    assert rows[0, "proposer"]["excess_cost"] < rows[0, "plain"]["excess_cost"]
