import json
import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("gtsam", reason="needs the engine extra")

from .plain import film


@pytest.fixture
def command(lanestack, monkeypatch, tmp_path):
    """Runs `lanestack` in an empty folder, and gives its JSON, or its error if it is to fail."""
    monkeypatch.chdir(tmp_path)

    def run(arguments, status=0):
        ended = lanestack(*arguments.split(), "--json")
        assert ended.returncode == status, ended.stderr
        return ended.stderr if status else json.loads(ended.stdout)

    return run


def test_simulated_trips_are_mapped_and_the_map_is_driven(command):
    result = command("eval autolabel --seed 5 --worlds 1 --trips 2 --distance 40 --out kept")

    assert result["trips_aligned"] == 2
    assert result["line_error_m"] < 0.15
    assert result["coverage"] > 0.9
    assert result["drift_cm_per_m"] < 1.3
    driven = command("sim kept/seed-5/map/map.osm --episodes 1 --distance 30")
    assert (driven["completed"], driven["km"] > 0.02) == (1, True)


def test_map_skips_a_corrupt_drive_resumes_and_keeps_what_is_there(command, tmp_path):
    film(tmp_path / "good", [10] * 5)
    (tmp_path / "bad.mcap").write_bytes(b"\x89MCAP0\r\n" + bytes(100))

    first = command("map good bad.mcap --out m --workers 1")
    written = (tmp_path / "m/map.npz").read_bytes()

    assert (first["drives"], first["resumed"], len(first["skipped"])) == (1, 0, 1)
    assert "pass --overwrite" in command("map good --out m", 2)
    assert command("map good --out m --overwrite")["resumed"] == 1
    assert (tmp_path / "m/map.npz").read_bytes() == written
    assert "bad.mcap" in command("map bad.mcap --out m --overwrite", 2)
    assert (tmp_path / "m/map.npz").read_bytes() == written


def test_a_map_its_clips_and_their_labels_can_share_a_folder(command, tmp_path):
    film(tmp_path / "good", [10] * 30)

    command("map good --out all")
    assert "is not a folder that `lanestack label` wrote" in command("review all", 2)
    command("mine good --trigger lanes_flicker --rate 2 --out all")

    assert command("label good --map all --out all")["pictures"] == 15
    assert command("map good --out all --overwrite")["resumed"] == 1


def test_reconstruct_writes_a_hundred_poses_a_second_even_of_a_car_that_stands(command, tmp_path):
    film(tmp_path / "still", [0] * 6)

    result = command("reconstruct still --out r")

    poses = np.loadtxt(tmp_path / "r/trajectory.txt")
    np.testing.assert_allclose(poses[:, 0], 1 + np.arange(51) / 100)
    assert np.abs(poses[:, 1:4]).max() < 0.02
    assert result["sensors"] == ["front", "imu", "wheels"]


def test_bad_input_takes_one_line_and_leaves_nothing(command, tmp_path):
    film(tmp_path / "short", [10, 10])
    (tmp_path / "empty").mkdir()
    for arguments, cause in {
        "reconstruct nowhere": "no such file",
        "reconstruct empty": "neither images nor a bag",
        "reconstruct /dev/video0": "video0",
        "map short --rig nowhere.yaml": "nowhere.yaml",
        "map empty": "neither images nor a bag",
        "map short nowhere": "no such file",
        "eval autolabel --distance 3": "--distance",
    }.items():
        [line] = command(f"{arguments} --out new", 2).splitlines()
        assert cause in line
        assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("words", ["map", "mine", "label --map r"])
def test_every_command_names_a_bags_odometry_as_run_does(command, tmp_path, words):
    film(tmp_path / "short", [10, 10])
    if "label" in words:
        command("reconstruct short --out r")

    assert "has no odometry on /wheels; it has it on /odom" in command(f"{words} short --odom-topic /wheels --out o", 2)


def test_without_gtsam_the_message_names_the_extra(tmp_path):
    program = "import sys; sys.modules['gtsam'] = None; from lanestack_cli.main import main; main()"
    ended = subprocess.run(
        [sys.executable, "-c", program, "map", ".", "--out", tmp_path], capture_output=True, text=True
    )
    assert (ended.returncode, ended.stderr.count("\n")) == (2, 1)
    assert "engine" in ended.stderr
