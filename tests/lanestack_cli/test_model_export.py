import json

import cv2
import onnx
import pytest
from typer.testing import CliRunner

from lane_perception.model_card import STARTER_MODEL
from lane_perception.runtime.engine_check import draw_road
from lanestack_cli.commands.model import app
from lanestack_core.errors import InputError


def export(*arguments):
    return CliRunner().invoke(app, ["export", *map(str, arguments)], catch_exceptions=False)


def test_without_a_gpu_a_calibrated_graph_is_written_and_no_engine(tmp_path, monkeypatch):
    monkeypatch.setattr("ctypes.util.find_library", lambda name: None)
    cv2.imwrite(str(tmp_path / "road.png"), (draw_road(0, 48).transpose(1, 2, 0) * 255).astype("uint8"))
    out = tmp_path / "new folder" / "lanes [ü].onnx"

    result = export("--precision", "int8", "--calibration", tmp_path, "--out", out, "--json")

    assert json.loads(result.stdout) == {"onnx": str(out), "precision": "int8", "engines": []}
    assert "No engine was built: no NVIDIA driver" in result.stderr
    assert "QuantizeLinear" in {node.op_type for node in onnx.load(out).graph.node}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.safetensors"], "no such model file"),
        (["--precision", "int8"], "needs --calibration"),
        (["--calibration", "clip.mp4"], "for --precision int8 only"),
        (["--precision", "int8", "--calibration", "absent.mp4"], "absent.mp4: no such file"),
        (["--out", __file__], "--overwrite"),
        (["--out", STARTER_MODEL], "is an input"),
        (["./starter"], "no such model file"),
        (["starter", "--cameras", "9"], "serves 1 to 8 cameras, not 9"),
        (["starter", "--precision", "int8"], "float16 or float32"),
        (["starter", "--out", __file__], "--overwrite"),
    ],
)
def test_bad_arguments_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        export(*arguments)
