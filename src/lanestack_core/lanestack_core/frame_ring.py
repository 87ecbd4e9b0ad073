"""A camera's latest frames in shared memory: one copy in, and none out.

The memory is an anonymous file, which the writer hands to readers over an abstract Unix socket. Neither has a name on
a disk, so the kernel frees both with their last user, however that ends.

The writer never waits. It counts a frame as begun before it touches the frame's slot, and announces it once it is
whole. A reader uses the pixels and then looks at the count, which tells whether their slot was taken meanwhile.
"""

import ctypes
import fcntl
import mmap
import os
import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from lanestack_core.errors import InputError
from lanestack_core.frame import BAYER_PATTERNS, Frame
from lanestack_core.ring_socket import FileServer, RingError, receive_file

__all__ = ["DEFAULT_SLOTS", "FrameRef", "RingError", "RingReader", "RingWriter", "SharedFrame"]

DEFAULT_SLOTS = 8
LAYOUT_VERSION = 1

_MAGIC = b"LANERING"
_HEADER = struct.Struct("<8sIIQ")  # magic, version, slots, bytes in a slot
_BEGUN_OFFSET, _SLOTS_OFFSET = 64, 4096
_SEQUENTIALLY_CONSISTENT = 5
# Linux's own values, and memfd_create from its C library, since conda's builds of Python lack them.
_MFD_CLOEXEC, _MFD_ALLOW_SEALING = 0x1, 0x2
_F_ADD_SEALS, _F_SEAL_SHRINK, _F_SEAL_GROW, _F_SEAL_FUTURE_WRITE = 1033, 0x2, 0x4, 0x10

_BITS_PER_PIXEL = {"bgr8": 24} | {
    f"bayer_{pattern}{suffix}": bits
    for pattern in BAYER_PATTERNS
    for suffix, bits in (("16", 16), ("12p", 12), ("10p", 10))
}


@dataclass(frozen=True)
class FrameRef:
    """Where a frame lies, and its shape. `step` is the bytes from one row to the next."""

    ring: str
    sequence: int
    stamp_ns: int
    height: int
    width: int
    encoding: str
    step: int


@dataclass(frozen=True, eq=False)
class SharedFrame:
    """`frame` is a read-only view. Whatever was computed from it holds only if `intact()` is true afterwards."""

    frame: Frame
    intact: Callable[[], bool] = lambda: True

    def copy(self) -> "SharedFrame":
        """Out of the writer's reach: if the copy is intact, it stays so."""
        kept, intact = replace(self.frame, pixels=self.frame.pixels.copy()), self.intact()
        return SharedFrame(kept, lambda: intact)


class RingWriter:
    """A frame stays whole until `slots` more have come. One that outgrows its slot moves the writer to a new ring."""

    def __init__(self, camera_name: str, slots: int = DEFAULT_SLOTS) -> None:
        self._camera_name, self._slots = camera_name, slots
        self._ring: _Ring | None = None
        self._server: FileServer | None = None

    def write(self, frame: Frame) -> FrameRef:
        pixels = frame.pixels
        if not (self._ring and self._server and pixels.nbytes <= self._ring.slot_bytes):
            self.close()
            self._ring, self._server = self._create(pixels.nbytes)
        ring = self._ring
        sequence = int(ring.begun[0]) + 1
        ring.begun[0] = sequence
        _fence()
        np.ndarray(pixels.shape, pixels.dtype, ring.memory, ring.offset(sequence))[...] = pixels
        _fence()
        step = pixels.nbytes // frame.height
        return FrameRef(self._server.name, sequence, frame.stamp_ns, frame.height, frame.width, frame.encoding, step)

    def close(self) -> None:
        """Readers keep the frames that they hold."""
        if self._server:
            self._server.close()
        self._ring = self._server = None

    def _create(self, frame_bytes: int) -> tuple["_Ring", FileServer]:
        slot_bytes = -(-frame_bytes // mmap.PAGESIZE) * mmap.PAGESIZE
        size = _SLOTS_OFFSET + self._slots * slot_bytes
        need = f"a ring of {self._slots} frames needs {size / 2**20:.0f} MiB of memory"
        if size > (available := _available_bytes()):  # the kernel would sooner kill a process than refuse
            raise InputError(self._camera_name, f"{need}, but {available // 2**20} MiB are free: lower ring_slots")
        file = _anonymous_file(f"lanestack-{self._camera_name}")
        try:
            os.posix_fallocate(file, 0, size)
            memory = mmap.mmap(file, size, mmap.MAP_SHARED | mmap.MAP_POPULATE)
        except OSError as error:
            os.close(file)
            raise InputError(self._camera_name, f"{need}: {error.strerror}") from error
        _HEADER.pack_into(memory, 0, _MAGIC, LAYOUT_VERSION, self._slots, slot_bytes)
        fcntl.fcntl(file, _F_ADD_SEALS, _F_SEAL_SHRINK | _F_SEAL_GROW | _F_SEAL_FUTURE_WRITE)  # only ours writes
        return _Ring(memory), FileServer(file)


class RingReader:
    """Follows one camera from ring to ring. A ring is unmapped once the next is open and its last frame let go."""

    def __init__(self) -> None:
        self._name = ""
        self._ring: _Ring | None = None

    def read(self, ref: FrameRef) -> SharedFrame:
        if not self._ring or ref.ring != self._name:
            self._name, self._ring = ref.ring, _connect(ref.ring)
        ring = self._ring
        if ref.encoding not in _BITS_PER_PIXEL:
            raise RingError(f"the encoding {ref.encoding!r} is not supported")
        bits = _BITS_PER_PIXEL[ref.encoding]
        if not (0 < ref.width * bits <= ref.step * 8 and 0 < ref.height * ref.step <= ring.slot_bytes):
            raise RingError(f"{ref.width}×{ref.height} {ref.encoding} in rows of {ref.step} bytes fits no slot")
        rows = np.ndarray((ref.height, ref.step), np.uint8, ring.memory, ring.offset(ref.sequence))
        rows = rows[:, : ref.width * bits // 8]
        pixels = rows.view(np.uint16) if bits == 16 else rows.reshape(ref.height, -1, 3) if bits == 24 else rows
        _fence()
        return SharedFrame(Frame(ref.stamp_ns, pixels, ref.encoding), lambda: ring.holds(ref.sequence))


class _Ring:
    def __init__(self, memory: mmap.mmap) -> None:
        magic, version, self.slots, self.slot_bytes = _HEADER.unpack_from(memory)
        if (magic, version) != (_MAGIC, LAYOUT_VERSION):
            raise RingError(f"the ring's layout is of version {version}, and this lanestack reads {LAYOUT_VERSION}")
        self.memory = memory
        self.begun = np.ndarray(1, np.uint64, memory, _BEGUN_OFFSET)

    def offset(self, sequence: int) -> int:
        return int(_SLOTS_OFFSET + sequence % self.slots * self.slot_bytes)

    def holds(self, sequence: int) -> bool:
        _fence()
        return bool(sequence > 0 and 0 <= int(self.begun[0]) - sequence < self.slots)


def _connect(name: str) -> _Ring:
    file = receive_file(name)
    try:
        return _Ring(mmap.mmap(file, 0, mmap.MAP_SHARED | mmap.MAP_POPULATE, mmap.PROT_READ))
    except OSError as error:
        raise RingError(f"the ring cannot be mapped: {error.strerror}") from error
    finally:
        os.close(file)


def _anonymous_file(name: str) -> int:
    file: int = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), _MFD_CLOEXEC | _MFD_ALLOW_SEALING)
    if file < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), name)
    return file


def _available_bytes() -> int:
    return int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0]) * 1024


def _fence() -> None:
    """Arm reorders loads and stores, so without this a reader could see new pixels and yet the old count."""
    _libatomic().atomic_thread_fence(_SEQUENTIALLY_CONSISTENT)


@cache
def _libatomic() -> ctypes.PyDLL:
    return ctypes.PyDLL("libatomic.so.1")  # PyDLL keeps the interpreter's lock, which another thread would hold up
