import json
import shutil
from contextlib import closing
from dataclasses import replace

import pytest

from data_engine.drive import Drive
from lanestack_core.bags.sensor_bag import SensorBag

from .road import CAMERA, LINES_M, STEP_NS, frame_at, odometry_at


@pytest.fixture
def mine(lanestack, tmp_path):
    def run(*arguments, status=0):
        ended = lanestack("mine", *arguments, "--out", tmp_path / "out", "--workers", 1, "--device", "cpu", "--json")
        assert ended.returncode == status, ended.stderr
        return json.loads(ended.stdout) if ended.stdout else None, ended.stderr

    return run


def record(path, lines_of):
    with closing(SensorBag(path, "front")) as bag:
        for n in range(6):
            stamp_ns = 5 * n * STEP_NS
            bag.add_inputs(frame_at(stamp_ns, lines_of(n)), CAMERA, [odometry_at(stamp_ns)])
    return path


def test_the_faulty_drive_is_mined_its_copy_dropped_and_a_corrupt_one_skipped(mine, tmp_path):
    steady = record(tmp_path / "steady", lambda n: LINES_M)
    faulty = record(tmp_path / "faulty", lambda n: LINES_M * (n % 2))
    copy = shutil.copytree(faulty, tmp_path / "repeated")
    (corrupt := tmp_path / "corrupt.mcap").write_bytes(b"\x89MCAP0\r\n" + bytes(100))
    arguments = steady, faulty, copy, corrupt, "--trigger", "lanes_flicker"

    result, said = mine(*arguments)

    assert [result[key] for key in ("drives", "frames", "clips", "duplicates")] == [3, 18, 1, 1]
    assert [each["drive"] for each in result["skipped"]] == [str(corrupt)]
    assert said.startswith(f"skipped {corrupt}")
    [clip] = (tmp_path / "out" / "clips").iterdir()
    assert clip.name.startswith("faulty-")
    assert len(list(Drive(clip).captures())) == result["clip_frames"] == 6
    assert mine(*arguments)[0] == result | {"resumed": 3}
    assert "other settings" in mine(*arguments, "--before", 1, status=2)[1]


def test_a_shadow_model_and_the_planner_run_beside_the_drive(mine, tmp_path):
    from lane_perception.model_card import STARTER_MODEL
    from lane_perception.model_file import load_model, save_model

    network, card = load_model(STARTER_MODEL)
    one_lane = card.model_copy(update={"decoding": card.decoding.model_copy(update={"max_lanes": 1})})
    save_model(tmp_path / "shadow.safetensors", network, one_lane)
    with closing(SensorBag(tmp_path / "braking", "front")) as bag:
        for n in range(6):
            stamp_ns, t = 5 * n * STEP_NS, 0.5 * n
            moved = odometry_at(stamp_ns, speed_mps=10 - 2 * t)
            bag.add_inputs(frame_at(stamp_ns), CAMERA, [replace(moved, speed_mps=10 - 4 * t)])

    result, _ = mine(tmp_path / "braking", "--shadow", tmp_path / "shadow.safetensors")

    assert result["clips_by_trigger"] == {"driver_deviates": 1, "models_disagree": 1}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--trigger", "flicker"), "--trigger: flicker is not one of"),
        (("--trigger", "map_disagrees"), "needs --map"),
        (("--before", "nan"), "--before: "),
        (("--shadow", "absent.safetensors"), "no such model file"),
        (("--map", "absent.npz"), "absent.npz"),
        (("absent.mp4",), "absent.mp4: no such file"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(mine, tmp_path, arguments, cause):
    result, said = mine(record(tmp_path / "drive", lambda n: ()), *arguments, status=2)
    assert (result, said.count("\n"), (tmp_path / "out").exists()) == (None, 1, False)
    assert cause in said
