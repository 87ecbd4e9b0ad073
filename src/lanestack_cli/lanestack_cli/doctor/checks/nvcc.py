"""The CUDA compiler, with which PyCUDA builds our kernels."""

import re
from collections.abc import Iterator

from lanestack_cli.doctor.checks.gpu import usable_gpu
from lanestack_cli.doctor.finding import Finding
from lanestack_cli.doctor.machine import Machine, ProbeError

_USUAL_FOLDER = "/usr/local/cuda/bin"


def check(machine: Machine) -> Iterator[Finding]:
    if not (gpu := usable_gpu(machine)):
        return
    driver = gpu["cuda"][0]
    install = "Run `sudo apt install nvidia-jetpack`." if machine.is_jetson else f"Install the CUDA {driver} toolkit."
    if not (nvcc := machine.which("nvcc")):
        fix = f"Run `export PATH={_USUAL_FOLDER}:$PATH`." if machine.has(f"{_USUAL_FOLDER}/nvcc") else install
        yield Finding("error", "nvcc is not on PATH, so lanes run on the CPU", fix)
        return
    try:
        release = re.search(r"release ((\d+)\.\d+)", machine.run(nvcc, "--version"))
    except ProbeError as error:
        yield Finding("error", f"{nvcc} does not run: {error}", install)
        return
    if not release:
        yield Finding("error", f"{nvcc} names no CUDA release", install)
    elif int(release[2]) > driver:
        yield Finding("error", f"{nvcc} is of CUDA {release[1]}, and the driver loads CUDA {driver} at most", install)
    else:
        yield Finding("ok", f"CUDA {release[1]} at {nvcc}")
