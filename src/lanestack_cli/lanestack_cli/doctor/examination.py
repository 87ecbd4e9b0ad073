"""Runs the checks. A new one is a file in `checks/` and a line here."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from lanestack_cli.doctor.checks import (
    board,
    cameras,
    clocks,
    gpu,
    gstreamer,
    launch,
    libraries,
    nvcc,
    power_mode,
    pycuda,
    pytorch,
    ros,
    shadowing,
    shared_memory,
    tensorrt,
    transport,
)
from lanestack_cli.doctor.finding import Finding
from lanestack_cli.doctor.machine import Machine

Check = Callable[[Machine], Iterable[Finding]]

CHECKS: dict[str, Check] = {
    "board": board.check,
    "power_mode": power_mode.check,
    "clocks": clocks.check,
    "gpu": gpu.check,
    "pytorch": pytorch.check,
    "nvcc": nvcc.check,
    "pycuda": pycuda.check,
    "tensorrt": tensorrt.check,
    "libraries": libraries.check,
    "shadowing": shadowing.check,
    "cameras": cameras.check,
    "gstreamer": gstreamer.check,
    "ros": ros.check,
    "launch": launch.check,
    "transport": transport.check,
    "shared_memory": shared_memory.check,
}
_AT_ONCE = 4  # each CUDA context takes a few hundred MiB of a Jetson's memory


def examine(machine: Machine) -> list[tuple[str, Finding]]:
    """Each finding with the name of its check, in the order of `CHECKS`."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        results = pool.map(lambda check: _findings(check, machine), CHECKS.values())
        return [(name, finding) for name, findings in zip(CHECKS, results, strict=True) for finding in findings]


def _findings(check: Check, machine: Machine) -> list[Finding]:
    try:
        return list(check(machine))
    except Exception as error:  # one odd machine must not cost the other findings
        return [Finding("warning", f"could not be checked: {error!r}", "Report this line as a bug in lanestack.")]
