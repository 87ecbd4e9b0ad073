"""The ARM system counter, by which a Jetson stamps its frames.

It starts at power-on, before the kernel's clocks, and JetPack 6 no longer publishes the difference. No system call
reads it, but one instruction does.
"""

import ctypes
import mmap
import os
import platform
import struct
from collections.abc import Callable
from functools import cache

_MRS_X0_CNTVCT_EL0, _MRS_X0_CNTFRQ_EL0, _RET = 0xD53BE040, 0xD53BE000, 0xD65F03C0


@cache
def arm_counter() -> Callable[[], int] | None:
    """A clock in nanoseconds, or None on another processor."""
    if platform.machine() != "aarch64":
        return None
    ticks, rate_hz = _register_reader(_MRS_X0_CNTVCT_EL0), _register_reader(_MRS_X0_CNTFRQ_EL0)()
    return lambda: ticks() * 10**9 // rate_hz


def _register_reader(instruction: int) -> Callable[[], int]:
    # The code is written to a file first, so that the kernel readies the instruction cache when it maps the page.
    with os.fdopen(os.memfd_create("arm_counter"), "wb", buffering=0) as file:
        file.write(struct.pack("<II", instruction, _RET))
        code = mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    read = ctypes.PYFUNCTYPE(ctypes.c_uint64)(ctypes.addressof(ctypes.c_char.from_buffer(code)))
    read.code = code  # type: ignore[attr-defined]  # keeps the page mapped
    return read
