import os

import pytest

from lanestack_cli.doctor.machine import Machine

RELEASE = "# R36 (release), REVISION: 4.3, GCID: 38968081, BOARD: generic, EABI: aarch64\n# KERNEL_VARIANT: oot\n"


@pytest.fixture
def computer(tmp_path):
    """Makes a machine of the given files. Its programs are in /bin, and the modules in /python hide the real ones."""

    def make(files=None, patience_s=300, **variables):
        for name, text in (files or {}).items():
            path = tmp_path / name.lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            path.chmod(0o755)
        modules = os.pathsep.join(filter(None, [str(tmp_path / "python"), os.environ.get("PYTHONPATH")]))
        environment = os.environ | {"PATH": str(tmp_path / "bin"), "PYTHONPATH": modules} | variables
        return Machine(tmp_path, environment, patience_s)

    return make


@pytest.fixture
def jetson(computer):
    def make(files=None, model="NVIDIA Jetson AGX Orin Developer Kit", **variables):
        board = {"/etc/nv_tegra_release": RELEASE, "/proc/device-tree/model": f"{model}\0"}
        return computer(board | (files or {}), **variables)

    return make
