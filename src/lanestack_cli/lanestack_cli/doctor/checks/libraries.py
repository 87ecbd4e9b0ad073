"""Whether the compiled libraries load. Those built for another NumPy install without a word, and fail here."""

import importlib
from collections.abc import Iterator

from lanestack_cli.doctor.finding import Finding
from lanestack_cli.doctor.machine import Machine, ProbeError

_MODULES = ("numpy", "cv2", "scipy.spatial", "onnxruntime", "av", "pydantic")
_INSTALL = "Run `pip install .` in the repository, and then `pip check`."


def check(machine: Machine) -> Iterator[Finding]:
    try:
        versions, faults = machine.ask(probe)
    except ProbeError as error:
        yield Finding("error", f"one of {', '.join(_MODULES)} does not load: {error}", _INSTALL)
        return
    if versions:
        yield Finding("ok", ", ".join(f"{name} {version}" for name, version in versions.items()))
    for name, fault in faults.items():
        from_jetpack = name == "cv2" and machine.is_jetson
        fix = "Run `sudo apt install nvidia-jetpack`, and keep NumPy at 1.26." if from_jetpack else _INSTALL
        yield Finding("error", f"{name} does not load: {fault}", fix)


def probe() -> list[dict[str, str]]:
    """The versions of those that load, and the faults of the others."""
    versions, faults = {}, {}
    for module in _MODULES:
        name = module.partition(".")[0]
        try:
            importlib.import_module(module)
            versions[name] = importlib.import_module(name).__version__
        except Exception as error:
            faults[name] = str(error).strip().partition("\n")[0] or type(error).__name__
    return [versions, faults]
