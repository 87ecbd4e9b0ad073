"""PyCUDA, and whether it can build and load a kernel."""

from collections.abc import Iterator

from lanestack_cli.doctor.checks.gpu import usable_gpu
from lanestack_cli.doctor.finding import Finding
from lanestack_cli.doctor.machine import Machine, ProbeError

_INSTALL = "With nvcc on PATH, run `pip install --no-cache-dir --force-reinstall --no-deps pycuda`."


def check(machine: Machine) -> Iterator[Finding]:
    if not usable_gpu(machine):
        return
    try:
        pycuda = machine.ask(probe)
    except ProbeError as error:
        if error.lacks("pycuda"):
            fix = "With nvcc on PATH, run `pip install '.[cuda]'` in the repository."
            yield Finding("error", "PyCUDA is not installed, so lanes run on the CPU", fix)
        else:
            yield Finding("error", f"PyCUDA does not work: {error}", _INSTALL)
        return
    if pycuda["fault"]:
        fix = "Put an nvcc for this GPU on PATH, with a g++ that it supports."
        yield Finding("error", f"PyCUDA {pycuda['version']} cannot build a kernel: {pycuda['fault']}", fix)
    else:
        yield Finding("ok", f"PyCUDA {pycuda['version']} builds and loads a kernel")


def probe() -> dict[str, str]:
    import pycuda
    from pycuda import compiler, driver

    driver.init()
    driver.Device(0).retain_primary_context().push()
    fault = ""
    try:
        compiler.SourceModule("__global__ void nothing() {}", cache_dir=False).get_function("nothing")
    except (driver.Error, OSError) as error:
        fault = " ".join(str(getattr(error, "stderr", None) or error).split())
    return {"version": pycuda.VERSION_TEXT, "fault": fault}
