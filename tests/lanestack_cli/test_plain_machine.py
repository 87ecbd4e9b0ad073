"""A machine with no compiler and no GPU."""

import json
import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.util import find_spec
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from lane_perception.stage import LaneSettings, LaneStage
from lanestack_core.raw import picture

# Only the modules that bind PyCUDA or TensorRT need them, and the CPU path imports none of those.
IMPORT_ALL_THEN_RUN = """
import importlib, pkgutil, sys
sys.modules.update(pycuda=None, tensorrt=None)
for package in map(importlib.import_module, ("camera_ingest", "lane_perception", "bev_fusion", "planner")):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        try:
            importlib.import_module(module.name)
        except ImportError as error:
            binds_the_gpu = module.name.split(".")[1] in ("runtime", "benchmark") or "tensorrt" in module.name
            assert binds_the_gpu and error.name.split(".")[0] in ("pycuda", "tensorrt"), module.name
from lanestack_cli.main import main
main()
"""


@pytest.mark.ros
def test_a_raw_file_gives_the_same_lanes_without_a_compiler_and_from_another_thread(simulated, tmp_path):
    camera, frame = simulated[0], simulated[1][0][0]
    cv2.imwrite(str(tmp_path / "raw.pgm"), frame.pixels)
    raw = {"pattern": frame.bayer_pattern, **vars(camera.raw)}
    (tmp_path / "rig.yaml").write_text(json.dumps({"cameras": [{"raw": raw}]}))
    command = [sys.executable, "-c", IMPORT_ALL_THEN_RUN, "detect", "raw.pgm", "--rig", "rig.yaml", "--json"]
    bare = os.environ | {"PATH": str(tmp_path), "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, cwd=tmp_path, env=bare, capture_output=True, text=True)
    assert (done.returncode, "Lanes on cpu" in done.stderr) == (0, True), done.stderr

    with closing(LaneStage(LaneSettings(device="cpu"))) as stage, ThreadPoolExecutor(1) as thread:
        lanes = thread.submit(stage.detect_still, picture(frame, camera.raw)).result()
    found = json.loads(done.stdout)["lanes"]
    assert len(found) == len(lanes) >= 2
    for listed, lane in zip(found, lanes, strict=True):
        np.testing.assert_allclose(listed["points"], lane.points, atol=0.01)


def test_ctrl_c_during_inference_releases_the_cuda_context(monkeypatch):
    """PyCUDA aborts at exit if a context is left pushed."""
    for name in ("pycuda", "pycuda.driver", "torch"):
        monkeypatch.setitem(sys.modules, name, Mock())
    current, context = runpy.run_path(find_spec("lane_perception.runtime.cuda_context").origin)["current"], Mock()
    with pytest.raises(KeyboardInterrupt), current(context):
        raise KeyboardInterrupt
    assert [name for name, _, _ in context.method_calls] == ["push", "pop"]
