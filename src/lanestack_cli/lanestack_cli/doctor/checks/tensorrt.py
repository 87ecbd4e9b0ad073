"""TensorRT, without which the network runs in cuDNN."""

from collections.abc import Iterator

from lanestack_cli.doctor.checks.gpu import usable_gpu
from lanestack_cli.doctor.finding import Finding, Status
from lanestack_cli.doctor.machine import Machine, ProbeError

_MAJOR = 10


def check(machine: Machine) -> Iterator[Finding]:
    if not (gpu := usable_gpu(machine)):
        return
    absent: Status = "warning" if machine.is_jetson else "note"
    fix = (
        "On JetPack 6.1 or later, run `sudo apt install nvidia-jetpack`."
        if machine.is_jetson
        else f"Run `pip install 'tensorrt-cu{gpu['cuda'][0]}=={_MAJOR}.*'`."
    )
    try:
        version = machine.ask(probe)
    except ProbeError as error:
        if error.lacks("tensorrt"):
            yield Finding(absent, "TensorRT is not installed, so the network runs in cuDNN", fix)
        else:
            if "libnvdla_compiler" in str(error):
                fix = "Run `sudo apt install nvidia-l4t-dla-compiler` on the board itself."
            yield Finding("warning", f"TensorRT does not work: {error}", fix)
        return
    if version.startswith(f"{_MAJOR}."):
        yield Finding("ok", f"TensorRT {version}")
    else:
        yield Finding("warning", f"TensorRT {version}, and lanestack is written for {_MAJOR}", fix)


def probe() -> str:
    import tensorrt

    tensorrt.Runtime(tensorrt.Logger())
    return str(tensorrt.__version__)
