"""The Jetson and its JetPack."""

import re
from collections.abc import Iterator

from lanestack_cli.doctor.finding import Finding
from lanestack_cli.doctor.machine import Machine

_RELEASE_FILE = "/etc/nv_tegra_release"
_JETPACK_6_1 = (36, 4)  # the first with CUDA 12.6 and TensorRT 10


def check(machine: Machine) -> Iterator[Finding]:
    if not machine.is_jetson:
        return
    board = machine.model or "A Jetson"
    release = re.match(r"# R(\d+) .*?REVISION: ((\d+)[\d.]*)", machine.read(_RELEASE_FILE))
    if not release:
        fix = f"Mount {_RELEASE_FILE}, as docker/compose.yaml does." if machine.is_container else "Flash JetPack 6.2."
        yield Finding("note", f"{board}, whose {_RELEASE_FILE} names no release", fix)
        return
    found = f"{board} with Jetson Linux {release[1]}.{release[2]}"
    if (int(release[1]), int(release[3])) < _JETPACK_6_1:
        yield Finding("warning", f"{found}, which is older than JetPack 6.1", "Flash JetPack 6.2.")
    else:
        yield Finding("ok", found)
