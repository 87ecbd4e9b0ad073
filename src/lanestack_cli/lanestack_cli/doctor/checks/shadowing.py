"""Packages from pip that hide JetPack's own, or that JetPack's were not built for."""

import site
import sys
from collections.abc import Iterator
from importlib.metadata import distributions
from typing import TypedDict

from lanestack_cli.doctor.finding import Finding
from lanestack_cli.doctor.machine import Machine

_JETPACKS_OPENCV = "/usr/lib/python3*/dist-packages/cv2*"


class Installed(TypedDict):
    """`versions` lists each package's copies, starting with the one that is imported."""

    python: str
    sees_system: bool
    versions: dict[str, list[str]]


def check(machine: Machine) -> Iterator[Finding]:
    if machine.is_jetson:
        yield from list(_problems(machine)) or [Finding("ok", "nothing hides JetPack's packages")]


def _problems(machine: Machine) -> Iterator[Finding]:
    installed = machine.ask(probe)
    versions = installed["versions"]
    if not installed["sees_system"]:
        yield Finding(
            "error",
            "this virtual environment cannot see JetPack's OpenCV and TensorRT",
            "Make it anew with `python3 -m venv --system-site-packages`.",
        )
    numpy = versions.get("numpy", [""])[0]
    if installed["python"] == "3.10" and numpy and not numpy.startswith("1.26."):
        yield Finding(
            "error",
            f"NumPy is {numpy}: lanestack needs 1.26 or later, and JetPack 6 and Humble are built for NumPy 1",
            "Run `pip install 'numpy==1.26.*'`.",
        )
    wheels = " ".join(name for name in versions if name.startswith("opencv-") and "python" in name)
    if wheels and machine.has(_JETPACKS_OPENCV):
        yield Finding("warning", f"{wheels} from pip hides JetPack's OpenCV", f"Run `pip uninstall {wheels}`.")
    for name in ("torch", "tensorrt"):
        copies = list(dict.fromkeys(versions.get(name, [])))
        if len(copies) > 1:
            fix = f"Unless the first is built for this JetPack, run `pip uninstall {name}` once."
            yield Finding("warning", f"{name} {copies[0]} hides {name} {copies[1]}", fix)


def probe() -> Installed:
    versions: dict[str, list[str]] = {}
    for package in distributions():
        versions.setdefault(str(package.name).lower().replace("_", "-"), []).append(package.version)
    return Installed(
        python="{}.{}".format(*sys.version_info), sees_system=sys.base_prefix in site.PREFIXES, versions=versions
    )
