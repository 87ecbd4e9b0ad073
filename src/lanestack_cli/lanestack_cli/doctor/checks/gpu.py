"""The NVIDIA GPU, as its driver sees it."""

import ctypes
from collections.abc import Iterator
from functools import cache
from typing import TypedDict

from lanestack_cli.doctor.finding import Finding
from lanestack_cli.doctor.machine import Machine, ProbeError

_NVIDIA, _DISPLAY_CLASS = "0x10de", "0x03"
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76  # CUdevice_attribute


class Gpu(TypedDict):
    """`cuda` is the newest version that the driver knows, as major and minor."""

    name: str
    architecture: str
    memory_bytes: int
    cuda: list[int]


def check(machine: Machine) -> Iterator[Finding]:
    try:
        gpu = machine.ask(probe)
    except ProbeError as error:
        if machine.is_jetson or _has_card(machine):
            found = f"the NVIDIA GPU cannot be used: {error}"
            yield Finding("error" if machine.is_jetson else "warning", found, _fix(machine))
        else:
            yield Finding("note", "no NVIDIA GPU, so lanes run on the CPU", "Camera-rate lanes need an NVIDIA GPU.")
        return
    memory, (major, minor) = f"{gpu['memory_bytes'] / 2**30:.1f} GiB", gpu["cuda"]
    yield Finding("ok", f"{gpu['name']} ({gpu['architecture']}, {memory}), with a driver for CUDA {major}.{minor}")


@cache
def usable_gpu(machine: Machine) -> Gpu | None:
    try:
        return machine.ask(probe)
    except ProbeError:
        return None


def probe() -> Gpu:
    driver = ctypes.CDLL("libcuda.so.1")

    def call(function: str, *arguments: object) -> None:
        if result := getattr(driver, function)(*arguments):
            error = ctypes.c_char_p()
            driver.cuGetErrorName(result, ctypes.byref(error))
            raise OSError(f"{function} gave {error.value.decode() if error.value else result}")

    version, device, major, minor = (ctypes.c_int() for _ in range(4))
    name, memory = ctypes.create_string_buffer(256), ctypes.c_size_t()
    call("cuInit", 0)
    call("cuDriverGetVersion", ctypes.byref(version))
    call("cuDeviceGet", ctypes.byref(device), 0)
    call("cuDeviceGetName", name, len(name), device)
    call("cuDeviceGetAttribute", ctypes.byref(major), _CAPABILITY_MAJOR, device)
    call("cuDeviceGetAttribute", ctypes.byref(minor), _CAPABILITY_MINOR, device)
    call("cuDeviceTotalMem_v2", ctypes.byref(memory), device)
    return Gpu(
        name=name.value.decode(),
        architecture=f"sm_{major.value}{minor.value}",
        memory_bytes=memory.value,
        cuda=[version.value // 1000, version.value % 1000 // 10],
    )


def _has_card(machine: Machine) -> bool:
    return any(
        machine.read(f"{device}/vendor") == _NVIDIA and machine.read(f"{device}/class").startswith(_DISPLAY_CLASS)
        for device in machine.glob("/sys/bus/pci/devices/*")
    )


def _fix(machine: Machine) -> str:
    if "CUDA_VISIBLE_DEVICES" in machine.environment:
        return "Unset CUDA_VISIBLE_DEVICES."
    if machine.is_container:
        return "Start the container with `--runtime nvidia`, as docker/compose.yaml does."
    if machine.is_jetson:
        return "Run `sudo usermod -aG video,render $USER` and log in again."
    return "Install NVIDIA's driver (on Ubuntu, `sudo ubuntu-drivers install`) and reboot."
