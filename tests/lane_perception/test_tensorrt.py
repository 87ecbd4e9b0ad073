"""Real engines, for a board or any GPU with TensorRT. Each takes minutes to build."""

import json
import subprocess
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest

from drive_sim.drive import Drive
from lane_perception.stage import LaneSettings, LaneStage
from lanestack_core.raw import picture

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(find_spec("tensorrt") is None, reason="needs TensorRT")]
CAMERAS = 3


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.fixture(scope="module")
def seen():
    drive = Drive()
    return [frame for frame, _ in drive.frames(10 * CAMERAS)][::10], drive.camera


def export(*arguments):
    command = [sys.executable, "-m", "lanestack_cli", "model", "export", "--json", *map(str, arguments)]
    return [Path(name) for name in json.loads(subprocess.check_output(command))["engines"]]


def assert_runs_on_tensorrt(precision, frames, camera, pixels):
    """One frame, all of them, and one again, since each size has its own engine and CUDA graph."""
    with closing(LaneStage(LaneSettings(device="cpu"))) as cpu:
        expected = [cpu.process(frame, camera).lanes for frame in frames]
    with closing(LaneStage(LaneSettings(device="cuda"), len(frames))) as gpu:
        assert gpu.warnings == []
        assert "TensorRT" in gpu.backend
        assert precision in gpu.backend
        for count in (1, len(frames), 1):
            for found, lanes in zip(gpu.process_batch(frames[:count], [camera] * count), expected, strict=False):
                assert len(found.lanes) == len(lanes) >= 2
                for lane, true in zip(found.lanes, lanes, strict=True):
                    x, y = lane.points.T
                    assert np.median(np.abs(x - np.interp(-y, -true.points[:, 1], true.points[:, 0]))) < pixels


def test_exported_engines_give_the_cpus_lanes_and_a_cut_off_one_is_built_again(seen):
    single, batched = export("--cameras", CAMERAS)
    size, built = single.stat().st_size, batched.stat().st_mtime_ns
    single.write_bytes(single.read_bytes()[: size // 2])

    assert_runs_on_tensorrt("float16", *seen, pixels=1)

    assert single.stat().st_size > 0.75 * size
    assert batched.stat().st_mtime_ns == built


def test_an_int8_engine_gives_nearly_the_same_lanes(seen, tmp_path):
    frames, camera = seen
    for number, frame in enumerate(frames[1:]):
        cv2.imwrite(str(tmp_path / f"{number}.png"), picture(frame, camera.raw))

    export("--precision", "int8", "--calibration", tmp_path)

    assert_runs_on_tensorrt("int8", frames[:1], camera, pixels=6)
