"""The ARM system counter, by which a Jetson stamps its frames.

It starts at power-on, before the kernel's clocks, and JetPack 6 no longer publishes the difference. No system call
reads it, but one instruction does.
"""

import ctypes
import mmap
import platform
import struct
from collections.abc import Callable
from functools import cache

_MRS_X0_CNTVCT_EL0, _MRS_X0_CNTFRQ_EL0, _RET = 0xD53BE040, 0xD53BE000, 0xD65F03C0
_READ_AND_RUN = mmap.PROT_READ | mmap.PROT_EXEC


@cache
def arm_counter() -> Callable[[], int] | None:
    """A clock in nanoseconds, or None where it cannot be read."""
    if platform.machine() != "aarch64":
        return None
    try:
        ticks, rate_hz = _register_reader(_MRS_X0_CNTVCT_EL0), _register_reader(_MRS_X0_CNTFRQ_EL0)()
    except PermissionError:
        return None
    return lambda: ticks() * 10**9 // rate_hz


def _register_reader(instruction: int) -> Callable[[], int]:
    page = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE)
    page.write(struct.pack("<II", instruction, _RET))
    address = ctypes.addressof(ctypes.c_char.from_buffer(page))
    # The kernel readies the instruction cache when a page first becomes executable, so that comes after the writing.
    if ctypes.CDLL(None).mprotect(ctypes.c_void_p(address), ctypes.c_size_t(len(page)), _READ_AND_RUN):
        raise PermissionError("this system runs no generated code")
    read = ctypes.PYFUNCTYPE(ctypes.c_uint64)(address)
    read.page = page  # type: ignore[attr-defined]  # keeps it mapped
    return read
