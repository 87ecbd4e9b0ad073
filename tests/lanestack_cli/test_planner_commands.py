import json

import cv2
import pytest
from typer.testing import CliRunner

from lanestack_cli.main import app
from lanestack_core.errors import InputError


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_the_planner_is_timed_beside_its_baseline_up_to_300_road_users():
    result = json.loads(run("bench", "planner", "--drives", 1, "--frames", 8, "--json"))
    assert (result["road_users"], result["horizon_s"], result["compiled_while_driving"]) == (30, 6, 0)
    assert 0 < result["p50_ms"] <= result["p99_ms"]
    assert result["baseline_p50_ms"] > 0
    assert [row["road_users"] for row in result["growth"]] == [10, 30, 100, 300]


def test_a_moment_of_a_drive_is_explained_in_words_and_in_a_picture(tmp_path):
    words = run("explain", "left-turn", "--at", 0.5, "--out", tmp_path / "why.png")
    assert "winner: " in words
    assert cv2.imread(str(tmp_path / "why.png")).std() > 10
    with pytest.raises(InputError, match=r"why\.png"):
        run("explain", "left-turn", "--at", 0.5, "--out", tmp_path / "why.png")


def test_the_planner_turns_across_traffic_in_the_simulator():
    result = json.loads(run("sim", "left-turn", "--episodes", 1, "--jobs", 1, "--json"))
    assert (result["completed"], result["collisions"], result["rule_violations"]) == (1, 0, 0)
