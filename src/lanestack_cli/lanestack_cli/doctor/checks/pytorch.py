"""PyTorch, and whether its build can use the GPU."""

from collections.abc import Iterator

from lanestack_cli.doctor.checks.gpu import usable_gpu
from lanestack_cli.doctor.finding import Finding
from lanestack_cli.doctor.machine import Machine, ProbeError

_FOR_JETPACK = "Install a PyTorch built for this JetPack, as docs/jetson.md says. pip's own builds are not for an Orin."


def check(machine: Machine) -> Iterator[Finding]:
    gpu = usable_gpu(machine)
    fix = _FOR_JETPACK if machine.is_jetson else "Run `pip install --force-reinstall torch`."
    try:
        torch = machine.ask(probe)
    except ProbeError as error:
        yield Finding("error", f"PyTorch does not work: {error}", fix)
        return
    found = f"PyTorch {torch['version']}, built for " + (f"CUDA {torch['cuda']}" if torch["cuda"] else "the CPU")
    if not gpu:
        yield Finding("ok", found)
    elif not torch["cuda"]:
        yield Finding("error" if machine.is_jetson else "warning", f"{found}, so the GPU stays idle", fix)
    elif torch["fault"]:
        if not machine.is_jetson:
            fix = f"Install a PyTorch built for {gpu['architecture']} and CUDA {gpu['cuda'][0]}, or update the driver."
        yield Finding("error", f"{found}, fails on the GPU: {torch['fault']}", fix)
    else:
        yield Finding("ok", f"{found}, runs on the GPU")


def probe() -> dict[str, str]:
    """A build for other GPUs finds this one too, and fails only when cuDNN or cuBLAS is called."""
    import torch

    torch.zeros(1).numpy()
    fault = ""
    if torch.version.cuda:
        try:
            ones = torch.ones(8, 8, 8, 8, dtype=torch.float16, device="cuda")
            torch.conv2d(ones, ones @ ones).cpu()
        except RuntimeError as error:
            fault = str(error).strip().partition("\n")[0]
    return {"version": torch.__version__, "cuda": torch.version.cuda or "", "fault": fault}
