import json
from xml.etree import ElementTree

import cv2
import pytest
from typer.testing import CliRunner

from lanestack_cli.commonroad import drive
from lanestack_cli.main import app


@pytest.fixture
def plan(make, tmp_path, monkeypatch):
    """The command with a planner that holds its course, in a folder that has a.xml and b.xml."""

    def plan(*arguments, status=0):
        result = CliRunner().invoke(app, ["plan", *arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    plan.settings = []
    monkeypatch.setattr(drive, "PlannerStage", lambda settings, _: plan.settings.append(settings) or make.Steady())
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.xml").write_text(make.text(at=10.5))
    (tmp_path / "b.xml").write_text(make.text(make.moving(5, [30] * 30)))
    return plan


def test_solutions_pictures_and_the_table(plan, tmp_path):
    assert plan("a.xml", "b.xml", "--out", "out", "--pictures", "--jobs", "1").stdout.splitlines() == [
        "a  reached        4.0 s",
        "b  collision      1.6 s  with car 5",
        "reached 1 of 2; collision: 1",
    ]
    root = ElementTree.parse(tmp_path / "out/a.xml").getroot()
    assert root.get("benchmark_id") == "KS2:JB1:ZAM_Street-1_1_T-1:2020a"
    states = root.findall("ksTrajectory[@planningProblem='77']/ksState")
    assert [state.findtext("time") for state in states] == [str(step) for step in range(41)]
    first = {"x": 10.5, "y": 0, "steeringAngle": 0, "velocity": 10, "orientation": 0, "time": 0}
    assert {field.tag: float(field.text) for field in states[0]} == first
    assert (cv2.imread("out/b.png")[64:] == (92, 92, 250)).all(axis=2).sum() > 100  # the car that was hit


def test_bad_files_get_a_line_each_and_the_rest_are_driven(plan, tmp_path):
    (tmp_path / "cut.xml").write_text("<commonRoad")
    result = plan("cut.xml", "absent.xml", ".", "a.xml", "--out", "out", "--json", "--jobs", "1", status=2)
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == ["cut.xml", "absent.xml", "."]
    assert json.loads(result.stdout)["outcomes"] == {"bad file": 3, "reached": 1}
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["a.xml"]


def test_two_files_of_one_name_do_not_share_a_solution(plan, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "b.xml").rename(tmp_path / "other/a.xml")
    result = plan("a.xml", "./a.xml", "other/a.xml", "--out", "out", "--jobs", "1", status=2)
    assert result.stderr.startswith("lanestack: other/a.xml: out/a.xml is the result of a.xml")
    assert result.stdout.splitlines()[-1] == "reached 1 of 2; bad file: 1"


def test_only_its_own_solutions_are_replaced_and_never_an_input(plan, tmp_path):
    before = (tmp_path / "a.xml").read_text()
    (tmp_path / "link").symlink_to(".")
    assert "would replace the input" in plan("a.xml", "--out", "link", "--overwrite", status=2).stderr
    assert (tmp_path / "a.xml").read_text() == before
    for _ in range(2):
        plan("a.xml", "--out", "out", "--pictures")
    (tmp_path / "out/a.xml").write_text("another planner's")
    assert "pass --overwrite" in plan("a.xml", "--out", "out", status=2).stderr
    plan("a.xml", "--out", "out", "--overwrite")
    assert "ksState" in (tmp_path / "out/a.xml").read_text()


def test_params_reach_the_planner(plan, tmp_path):
    (tmp_path / "params.yaml").write_text("planner: {ros__parameters: {cruise_speed_mps: 3.5}}")
    plan("a.xml", "--out", "out", "--params", "params.yaml")
    assert plan.settings[0].cruise_speed_mps == 3.5


def test_files_in_several_processes_are_reported_in_their_order(plan):
    result = plan("one.xml", "two.xml", "three.xml", "--out", "out", "--jobs", "2", "--json", status=2)
    assert [each["file"] for each in json.loads(result.stdout)["results"]] == ["one.xml", "two.xml", "three.xml"]
