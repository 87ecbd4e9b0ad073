"""Room in /dev/shm for Fast DDS, and whether a frame gets through the ring, which needs none."""

import shutil
from collections.abc import Iterator
from contextlib import closing

from lanestack_cli.doctor.checks.transport import segment_bytes
from lanestack_cli.doctor.finding import Finding
from lanestack_cli.doctor.machine import Machine, ProbeError

_FOLDER = "/dev/shm"
_PARTICIPANTS = 6  # the four nodes, the recorder, and a driver or RViz


def check(machine: Machine) -> Iterator[Finding]:
    yield _room(machine)
    try:
        machine.ask(probe)
    except ProbeError as error:
        fix = "It needs Linux 5.1 or later, and libatomic: run `sudo apt install libatomic1`."
        yield Finding("error", f"the frame ring does not work: {error}", fix)
    else:
        yield Finding("ok", "a frame gets through the ring")


def _room(machine: Machine) -> Finding:
    if not machine.has(_FOLDER):
        return Finding("warning", f"there is no {_FOLDER}", f"Mount a tmpfs of 1 GiB at {_FOLDER}.")
    need = _PARTICIPANTS * (segment_bytes(machine) or 0)
    size, _, free = shutil.disk_usage(machine.path(_FOLDER))
    found = f"{_FOLDER} has {free // 2**20} MiB free, and the nodes take up to {need // 2**20} MiB"
    if free >= need:
        return Finding("ok", found)
    if size >= need:
        fix = f"Stop all ROS programs, and remove what killed ones have left: `rm {_FOLDER}/fastrtps_*`."
    elif machine.is_container:
        fix = "Start the container with `--ipc host`, as docker/compose.yaml does, or with `--shm-size=1g`."
    else:
        fix = f"Run `sudo mount -o remount,size={-(-need // 2**30)}G {_FOLDER}`."
    return Finding("warning", f"{found}, or else lose images", fix)


def probe() -> None:
    import numpy as np

    from lanestack_core.frame import Frame
    from lanestack_core.frame_ring import RingError, RingReader, RingWriter

    sent = Frame(0, np.full((16, 16, 3), 7, np.uint8), "bgr8")
    with closing(RingWriter("doctor")) as writer:
        received = RingReader().read(writer.write(sent))
    if not np.array_equal(received.frame.pixels, sent.pixels) or not received.intact():
        raise RingError("the frame came out changed")
