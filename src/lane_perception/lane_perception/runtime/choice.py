"""Which runtime to use."""

import ctypes.util
import importlib.util
import logging
import shutil
from pathlib import Path
from typing import Literal

from lane_perception.runtime.base import Engine, Runtime
from lanestack_core.errors import InputError

Device = Literal["auto", "cpu", "cuda"]
_log = logging.getLogger(__name__)


def uses_cuda(device: Device) -> bool:
    """Raises if `cuda` is asked for and cannot be had. Under `auto`, a GPU that has to stay idle is reported."""
    if device == "cpu":
        return False
    has_driver = ctypes.util.find_library("cuda") is not None
    obstacle = _cuda_obstacle() if has_driver else "no NVIDIA driver was found"
    if obstacle and device == "cuda":
        raise InputError("--device cuda", obstacle)
    if obstacle and has_driver:
        _log.warning("Lanes are detected on the CPU: %s", obstacle)
    return not obstacle


def open_runtime(model: Path, device: Device, cameras: int = 1, engine: Engine = "auto") -> Runtime:
    if uses_cuda(device):
        from lane_perception.runtime.cuda import CudaRuntime

        return CudaRuntime(model, cameras, engine)
    from lane_perception.runtime.cpu import CpuRuntime

    runtime = CpuRuntime(model)
    if engine != "auto":
        runtime.warnings = [f"lanes run on the CPU, where the engine {engine} does not apply"]
    return runtime


def _cuda_obstacle() -> str:
    import torch

    if not torch.cuda.is_available():
        return f"PyTorch {torch.__version__} finds no GPU"
    if importlib.util.find_spec("pycuda") is None:
        return "PyCUDA is not installed (it is in the `cuda` extra)"
    return "" if shutil.which("nvcc") else "nvcc is not on PATH (it is usually in /usr/local/cuda/bin)"
