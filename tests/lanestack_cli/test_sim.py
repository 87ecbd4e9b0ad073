"""`lanestack sim`, on drives that are cut short."""

import json
import subprocess
import sys

import pytest

from camera_ingest.sources import open_source
from lanestack_cli.main import main

from .conftest import Run
from .test_replay import WITHOUT_ROS

PARKED = """
map: {curviness: 0, lanes: 1}
start: {speed_mps: 12}
traffic: {scripted: [{ahead_m: 8, speed_mps: 0}]}
cameras: {scale: 0.1}
"""


@pytest.fixture
def sim(monkeypatch, capfd, tmp_path):
    """Gives the report, or the one line that the command is refused with."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["lanestack", "sim", "--episodes=1", "--json", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        stdout, stderr = capfd.readouterr()
        assert ended.value.code == status, stderr
        if status:
            assert (stdout, stderr.count("\n")) == ("", 1)
        return stderr if status else json.loads(stdout)

    return run


def test_a_seed_gives_the_same_drive_alone_and_among_others_in_processes_without_ros(sim):
    arguments = ["sim", "following", "--distance=40", "--seed=6", "--episodes=2", "--jobs=2", "--json"]
    both = json.loads(subprocess.run([sys.executable, *WITHOUT_ROS, *arguments], capture_output=True).stdout)
    assert both["results"][1:] == sim("following", "--distance=40", "--seed=7")["results"]
    assert (both["episodes"], both["completed"], both["at_fault_collisions"]) == (2, 2, 0)
    assert both["km"] == pytest.approx(0.08, rel=0.02)


def test_the_car_stops_behind_one_that_brakes_hard_and_then_goes_on(sim):
    report = sim("following/hard-braking", "--distance=170")
    assert (report["completed"], report["collisions"], report["rule_violations"]) == (1, 0, 0)
    assert report["comfort"]["max_braking_mps2"] > 2.5
    assert report["lateral_error_rms_m"] < 0.2


def test_the_karlsruhe_map_is_driven(sim, shared):
    report = sim(shared / "data/maps/mapping_example.osm", "--distance=60")
    assert (report["completed"], report["km"]) == (1, pytest.approx(0.06, rel=0.1))


def test_a_crash_is_counted_and_recorded(sim, tmp_path):
    (tmp_path / "parked.yaml").write_text(PARKED)
    (tmp_path / "rig.yaml").write_text("cameras: [{name: back, mount: {x_m: 0, z_m: 1, yaw_deg: 180}}, {name: front}]")
    report = sim("parked.yaml", "--seed=5", "--out=out", "--rig=rig.yaml", "--all-cameras", "--device=cpu")
    assert (report["completed"], report["at_fault_collisions"], report["endings"]) == (0, 1, {"collision": 1})

    run = Run(None, tmp_path / "out/seed-5")
    frames = run.frames()
    assert run.summary()["episode"] | {"plans": run.summary()["status"]} == report["results"][0]
    assert frames[0]["objects"][0]["x"] == pytest.approx(8 + 1.35, abs=0.5)
    assert run.overlay_frames() == len(run.recorded("/camera/back/image_raw")) == len(frames) > 1
    assert len(run.recorded("/control/command")) == len(run.recorded("/imu")) == len(run.recorded("/odom")) > 10
    assert run.recorded("/control/command")[-1].drive.speed < 12
    assert len(list(open_source(str(run.out / "drive")).captures())) == len(frames)
    assert "--overwrite" in sim("parked.yaml", "--seed=4", "--episodes=2", "--out=out", status=2)


def test_parameters_reach_the_planner(sim, tmp_path):
    (tmp_path / "slow.yaml").write_text("planner: {ros__parameters: {lateral_acceleration_mps2: 0.3}}")
    report = sim("lane-keeping/street", "--distance=30", "--params=slow.yaml")
    assert report["comfort"]["max_braking_mps2"] > 1


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["lanekeeping"], "lanekeeping: no such file or folder, and the suites are "),
        (["wrong.yaml"], "wrong.yaml: unknown key planner"),
        (["junk.osm"], "junk.osm: "),
        (["following", "--params=wrong.yaml"], "wrong.yaml: planner.ros__parameters.timeout_s: "),
        (["following", "--rig=missing.yaml"], "missing.yaml: No such file"),
        (["following", "--vehicle=wrong.yaml"], "wrong.yaml: unknown key planner"),
        (["following", "--rate=nan"], "--rate"),
        (["following", "--scale=2"], "--scale"),
        (["following", "--all-cameras"], "add --out"),
    ],
)
def test_one_line_names_the_cause(sim, tmp_path, arguments, expected):
    (tmp_path / "wrong.yaml").write_text("planner: {ros__parameters: {timeout_s: -1}}")
    (tmp_path / "junk.osm").write_text("junk")
    assert expected in sim(*arguments, status=2)
