import json
from importlib.util import find_spec

import pytest
from typer.testing import CliRunner

from lanestack_cli.doctor import examination
from lanestack_cli.doctor.checks import cameras, libraries
from lanestack_cli.doctor.finding import Finding
from lanestack_cli.main import app


def test_the_machine_that_runs_these_tests_passes():
    result = CliRunner().invoke(app, ["doctor", "--json"])
    report = json.loads(result.stdout)

    assert (result.exit_code, report["format_version"], report["ok"]) == (0, 1, True), report
    working = {finding["check"] for finding in report["findings"] if finding["status"] == "ok"}
    assert working >= {"pytorch", "libraries", "transport", "shared_memory"}
    assert ("ros" in working) == bool(find_spec("rclpy"))
    assert all(finding["fix"] for finding in report["findings"] if finding["status"] != "ok")
    assert "could not be checked" not in result.stdout


def test_an_error_sets_the_status_and_a_failing_check_costs_no_other(monkeypatch):
    checks = {"odd": lambda _: 1 / 0, "gpu": lambda _: [Finding("error", "[b]gone", "Run `pip install '.[cuda]'`.")]}
    monkeypatch.setattr(examination, "CHECKS", checks)
    result = CliRunner().invoke(app, ["doctor"])

    assert result.exit_code == 1
    assert result.stdout.startswith("warning  odd  could not be checked: ZeroDivisionError")
    assert result.stdout.endswith(
        "error    gpu  [b]gone\n              fix: Run `pip install '.[cuda]'`.\n\nErrors: 1. Warnings: 1.\n"
    )


def test_a_library_that_does_not_load_is_named_beside_those_that_do(jetson):
    files = {f"/python/{name}.py": "__version__ = '1'" for name in ("numpy", "onnxruntime", "av", "pydantic")}
    files |= {"/python/scipy/__init__.py": "__version__ = '1'", "/python/scipy/spatial.py": ""}
    files["/python/cv2.py"] = "raise ImportError('numpy.core.multiarray failed to import')"
    working, broken = libraries.check(jetson(files))

    assert working.found == "numpy 1, scipy 1, onnxruntime 1, av 1, pydantic 1"
    assert (broken.status, broken.found) == ("error", "cv2 does not load: numpy.core.multiarray failed to import")
    assert "keep NumPy at 1.26" in broken.fix


@pytest.mark.parametrize(
    ("problem", "status", "words"),
    [
        ("", "ok", "/dev/video0 imx219: a, b, c, d, and 2 more"),
        ("no permission to open it", "warning", "usermod -aG video"),
        ("offers no format that can be read", "warning", "v4l2-ctl -d /dev/video0"),
    ],
)
def test_each_camera_is_a_finding(computer, monkeypatch, problem, status, words):
    listed = [{"path": "/dev/video0", "name": "imx219", "formats": list("abcdef"), "problem": problem}]
    monkeypatch.setattr("lanestack_cli.doctor.machine.Machine.ask", lambda *_: listed)
    [finding] = cameras.check(computer())
    assert finding.status == status
    assert words in finding.found + finding.fix
