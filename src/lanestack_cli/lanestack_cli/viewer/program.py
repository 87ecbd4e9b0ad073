"""Rerun as a program: without its usage reports, and on loopback only."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from lanestack_core.errors import InputError

# As `python -m`, but without the working folder on the path.
_START = "import sys; sys.path[:] = filter(None, sys.path); from rerun_cli.__main__ import main; sys.exit(main())"
_RERUN = [sys.executable, "-c", _START]


def check_rerun(needs_screen: bool) -> None:
    if find_spec("rerun") is None:
        raise InputError("view", "needs Rerun, which is in the `view` extra: pip install '.[view]'")
    if needs_screen and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError("view", "there is no screen: pass --out FILE.rrd, and open that with rerun elsewhere")


def silence_rerun(folder: Path) -> None:
    """Before it is imported. Only its settings file turns the reports off, so it gets one apart from the user's."""
    os.environ["XDG_CONFIG_HOME"] = str(folder)
    if subprocess.run([*_RERUN, "analytics", "disable"], capture_output=True).returncode:
        raise InputError("view", "Rerun does not start on this machine")


def show(file: Path) -> int:
    """Returns its exit status, once the window is closed."""
    return subprocess.run([*_RERUN, str(file), "--bind", "127.0.0.1", "--port", "auto"]).returncode
