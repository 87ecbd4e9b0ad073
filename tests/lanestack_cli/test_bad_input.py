import shutil
import sys

import cv2
import numpy as np
import pytest

from lanestack_cli.main import main


@pytest.fixture
def refusal(tmp_path, monkeypatch, capfd, blank_folder):
    """Runs the command beside a good picture, and gives the one line that it is refused with."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(blank_folder / "0.png", "good.png")

    def run(*arguments):
        before = sorted(tmp_path.rglob("*"))
        monkeypatch.setattr(sys, "argv", ["lanestack", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        stdout, stderr = capfd.readouterr()
        assert (ended.value.code, stdout, stderr.count("\n")) == (2, "", 1), stderr
        assert sorted(tmp_path.rglob("*")) == before
        return stderr

    return run


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["[red]missing.mp4"], "[red]missing.mp4: no such file"),
        (["junk.mp4"], "junk.mp4: not a video"),
        (["junk.bag"], "junk.bag: not a readable bag"),
        (["junk.jpg"], "junk.jpg: the image is damaged"),
        (["/dev/null"], "/dev/null: is a device"),
        (["good.png", "--rig", "missing.yaml"], "missing.yaml: No such file"),
        (["good.png", "--rig", "junk.yaml"], "junk.yaml: expected keys"),
        (["good.png", "--vehicle", "junk.yaml"], "junk.yaml: expected keys"),
        (["good.png", "--model", "junk.safetensors"], "junk.safetensors: "),
        (["good.png", "--out", "junk.mp4"], "junk.mp4: is a file"),
        (["good.png", "--out", "junk.mp4/below"], "junk.mp4/below: cannot be written"),
        (["good.png", "--topic", "/image"], "good.png: is not a bag"),
        (["good.png", "--odom-topic", "/odom"], "good.png: is not a bag"),
        (["good.png", "--frames", "0"], "--frames"),
        (["good.png", "--speed", "nan"], "--speed: "),
        (["good.png", "--device", "tpu"], "--device"),
        (["/some_camera/image_raw"], "--in-process"),
        ([], "SOURCE: give one"),
        (["good.png", "--attach"], "--attach"),
        ([f"videotestsrc name={'a' * 300}", "--topic", "/image"], "is not a bag"),
    ],
)
def test_one_line_names_the_cause_and_nothing_is_written(refusal, tmp_path, arguments, expected):
    for suffix in ("mp4", "bag", "jpg", "yaml", "safetensors"):
        (tmp_path / f"junk.{suffix}").write_text("junk")
    assert expected in refusal("run", "--in-process", *arguments)


@pytest.mark.parametrize("command", [["run", "good.png"], ["demo"]])
def test_earlier_results_are_not_overwritten(refusal, tmp_path, command):
    (tmp_path / "frames.jsonl").write_text("earlier")
    assert "--overwrite" in refusal(*command, "--out", ".")
    assert (tmp_path / "frames.jsonl").read_text() == "earlier"


def test_the_output_is_checked_before_a_folder_is_read_through(refusal, tmp_path):
    (tmp_path / "last.png").write_text("junk")
    assert "good.png: is a file" in refusal("run", ".", "--in-process", "--out", "good.png")


def test_a_cut_off_picture_late_in_a_folder_is_refused_before_the_run(refusal, tmp_path):
    whole = cv2.imencode(".png", np.random.default_rng(0).integers(0, 256, (99, 99, 3), np.uint8))[1].tobytes()
    (tmp_path / "last.png").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "folder.png").mkdir()
    assert "last.png: the image is damaged" in refusal("run", ".", "--in-process")
    assert "last.png: the image is damaged" in refusal("detect", "good.png", "last.png")


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("run drive --out . --overwrite", "drive: is an input"),
        ("run drive/0.png --out . --overwrite", "0.png: is an input"),
        ("model import good.png --out good.png --overwrite", "good.png: is an input"),
        ("model import good.png --out . --overwrite", ".: is a folder"),
        ("train lanes drive --out drive --overwrite", "drive: is a folder"),
        ("train lanes drive --out good.png/below/model", "good.png is not a writable folder"),
        ("detect raw.png", "raw.png: holds raw 16-bit samples"),
    ],
)
def test_unusable_inputs_and_outputs_of_other_commands(refusal, tmp_path, command, expected):
    (tmp_path / "drive").mkdir()
    shutil.copy("good.png", "drive/0.png")
    cv2.imwrite("raw.png", np.full((8, 8), 900, np.uint16))
    assert expected in refusal(*command.split())
