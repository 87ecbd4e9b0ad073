import os
import shutil
import subprocess

import pytest

from lanestack_cli.doctor.checks import gpu, nvcc, pycuda, pytorch, tensorrt
from lanestack_cli.doctor.machine import Machine, ProbeError

ORIN = {"name": "Orin", "architecture": "sm_87", "memory_bytes": 8 * 2**30, "cuda": [12, 6]}
NO_DRIVER = ProbeError("OSError: libcuda.so.1: cannot open shared object file")
CARD = {"/sys/bus/pci/devices/1/vendor": "0x10de\n", "/sys/bus/pci/devices/1/class": "0x030000\n"}
DRIVER = r"""
#include <stdlib.h>
#include <string.h>
int cuInit(unsigned flags) { return getenv("CUDA_VISIBLE_DEVICES") ? 100 : 0; }
int cuGetErrorName(int error, const char **name) { *name = "CUDA_ERROR_NO_DEVICE"; return 0; }
int cuDriverGetVersion(int *version) { *version = 12060; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int length, int device) { strncpy(name, "Orin", length); return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) { *value = attribute == 75 ? 8 : 7; return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 15ul << 29; return 0; }
"""


@pytest.fixture
def answers(monkeypatch):
    """What probes answer or raise, by their module. The others really run."""
    given, ask = {gpu: ORIN}, Machine.ask
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    def answer(machine, probe):
        for module, result in given.items():
            if module.probe is probe:
                if isinstance(result, Exception):
                    raise result
                return result
        return ask(machine, probe)

    monkeypatch.setattr(Machine, "ask", answer)
    return given


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_driver_is_asked_through_its_c_interface(jetson, tmp_path, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    subprocess.run(["cc", "-shared", "-xc", "-o", tmp_path / "libcuda.so.1", "-"], input=DRIVER, text=True, check=True)
    libraries = os.pathsep.join([str(tmp_path), os.environ.get("LD_LIBRARY_PATH", "")])

    [finding] = gpu.check(jetson(LD_LIBRARY_PATH=libraries))
    assert (finding.status, finding.found) == ("ok", "Orin (sm_87, 7.5 GiB), with a driver for CUDA 12.6")

    [finding] = gpu.check(jetson(LD_LIBRARY_PATH=libraries, CUDA_VISIBLE_DEVICES=""))
    assert (finding.status, finding.fix) == ("error", "Unset CUDA_VISIBLE_DEVICES.")
    assert finding.found.endswith("cuInit gave CUDA_ERROR_NO_DEVICE")


@pytest.mark.parametrize(
    ("files", "status", "advice"),
    [
        ({}, "note", "need an NVIDIA GPU"),
        (CARD, "warning", "Install NVIDIA's driver"),
        (CARD | {"/.dockerenv": ""}, "warning", "--runtime nvidia"),
        ({"/etc/nv_tegra_release": ""}, "error", "usermod"),
    ],
)
def test_without_a_driver_only_the_gpu_is_reported(computer, answers, files, status, advice):
    answers[gpu] = NO_DRIVER
    machine = computer(files)
    [finding] = [finding for check in (gpu, nvcc, pycuda, tensorrt) for finding in check.check(machine)]
    assert finding.status == status
    assert advice in finding.fix


@pytest.mark.parametrize(
    ("cuda", "fault", "status", "ending"),
    [
        ("12.6", "", "ok", "built for CUDA 12.6, runs on the GPU"),
        ("", "", "error", "built for the CPU, so the GPU stays idle"),
        ("13.0", "no kernel image is available", "error", "fails on the GPU: no kernel image is available"),
    ],
)
def test_pytorchs_build_must_fit_the_board(jetson, answers, cuda, fault, status, ending):
    answers[pytorch] = {"version": "2.6.0", "cuda": cuda, "fault": fault}
    [finding] = pytorch.check(jetson())
    assert finding.status == status
    assert finding.found.endswith(ending)
    assert ("built for this JetPack" in finding.fix) == (status == "error")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (
            "raise ImportError('libcudss.so.0: no such file\\nRead more here.')",
            "ImportError: libcudss.so.0: no such file",
        ),
        ("import os; print('starting'); os.kill(os.getpid(), 9)", "it crashed (Killed)"),
        ("import os; os._exit(3)", "it ended with status 3"),
    ],
)
def test_a_broken_pytorch_is_one_finding(jetson, answers, source, cause):
    [finding] = pytorch.check(jetson({"/python/torch.py": source}))
    assert (finding.status, finding.found) == ("error", f"PyTorch does not work: {cause}")


def test_a_library_that_hangs_is_given_up(computer, answers):
    [finding] = pytorch.check(computer({"/python/torch.py": "import time; time.sleep(600)"}, patience_s=0.5))
    assert finding.found == "PyTorch does not work: no answer in 0.5 s"


def compiler(release):
    return f"#!/bin/sh\necho 'Cuda compilation tools, release {release}, V{release}.68'\n"


@pytest.mark.parametrize(
    ("files", "status", "words"),
    [
        ({"/bin/nvcc": compiler("12.6")}, "ok", "CUDA 12.6 at "),
        ({"/bin/nvcc": compiler("13.0")}, "error", "the driver loads CUDA 12 at most"),
        ({"/bin/nvcc": "not a program"}, "error", "Exec format error"),
        ({"/usr/local/cuda/bin/nvcc": compiler("12.6")}, "error", "export PATH=/usr/local/cuda/bin:$PATH"),
        ({}, "error", "apt install nvidia-jetpack"),
    ],
)
def test_nvcc_must_be_on_the_path_and_fit_the_driver(jetson, answers, files, status, words):
    [finding] = nvcc.check(jetson(files))
    assert finding.status == status
    assert words in finding.found + finding.fix


@pytest.mark.parametrize(
    ("answer", "status", "advice"),
    [
        ({"version": "2025.1", "fault": ""}, "ok", ""),
        ({"version": "2025.1", "fault": "unsupported GNU version"}, "error", "a g++ that it supports"),
        (ProbeError("ModuleNotFoundError: No module named 'pycuda'"), "error", "pip install '.[cuda]'"),
        (ProbeError("ModuleNotFoundError: No module named 'pycuda._driver'"), "error", "--force-reinstall"),
    ],
)
def test_pycuda_absent_broken_or_working(jetson, answers, answer, status, advice):
    answers[pycuda] = answer
    [finding] = pycuda.check(jetson())
    assert finding.status == status
    assert advice in finding.fix


@pytest.mark.parametrize(
    ("source", "status", "advice"),
    [
        ("print('[TRT] a notice'); __version__ = '10.3.0'; Logger = Runtime = lambda *_: None", "ok", ""),
        ("__version__ = '8.6.2'; Logger = Runtime = lambda *_: None", "warning", "JetPack 6.1 or later"),
        ("raise ModuleNotFoundError(\"No module named 'tensorrt'\")", "warning", "apt install nvidia-jetpack"),
        ("raise ImportError('libnvdla_compiler.so: cannot open')", "warning", "nvidia-l4t-dla-compiler"),
    ],
)
def test_tensorrt_absent_broken_old_or_working(jetson, answers, source, status, advice):
    [finding] = tensorrt.check(jetson({"/python/tensorrt.py": source}))
    assert finding.status == status
    assert advice in finding.fix


@pytest.mark.gpu
def test_a_real_gpu_passes():
    findings = [finding for check in (gpu, pytorch, nvcc, pycuda) for finding in check.check(Machine())]
    assert [finding.status for finding in findings] == ["ok"] * 4, findings
