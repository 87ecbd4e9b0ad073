"""The buffers that a driver fills, mapped into this process."""

import ctypes
import mmap
import os
from contextlib import suppress
from typing import Any

import numpy as np

from camera_ingest.live.v4l2 import abi
from camera_ingest.live.v4l2.device import Device
from lanestack_core.arrays import Array

_COUNT = 6  # one being read, one on its way back and one waiting leave the driver three
_MAP_FIXED = 0x10

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_void_p
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long]


class Buffers:
    """Each is mapped over ordinary memory, which `close` puts back.

    An array that outlives its frame can then neither crash the process nor hold the device open, which would make
    the camera come back under another number when it is plugged in again.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self._memory: list[Array] = []

    def start(self) -> None:
        for index in range(self._request(_COUNT)):
            buffer = self._device.call(abi.VIDIOC_QUERYBUF, self._describe(index))
            if self._device.multi_planar:
                length, offset = buffer.m.planes[0].length, buffer.m.planes[0].m.mem_offset
            else:
                length, offset = buffer.length, buffer.m.offset
            self._memory.append(np.frombuffer(mmap.mmap(-1, length), np.uint8))
            _map_over(self._memory[-1], mmap.MAP_SHARED, self._device.fd, offset)
            self.queue(index)
        self._device.call(abi.VIDIOC_STREAMON, ctypes.c_int(self._device.buffer_type))

    def queue(self, index: int) -> None:
        self._device.call(abi.VIDIOC_QBUF, self._describe(index))

    def filled(self) -> list[Any]:
        """The `v4l2_buffer` of each that the driver has finished, oldest first."""
        buffers = []
        with suppress(BlockingIOError):
            for _ in self._memory:
                buffers.append(self._device.call(abi.VIDIOC_DQBUF, self._describe()))
        return buffers

    def data(self, buffer: Any) -> Array:
        memory: Array = self._memory[buffer.index]
        if self._device.multi_planar:
            return memory[buffer.m.planes[0].data_offset : buffer.m.planes[0].bytesused]
        return memory[: buffer.bytesused]

    def close(self) -> None:
        """Closing the device then stops the stream and frees the buffers."""
        for memory in self._memory:
            _map_over(memory, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, 0)
        self._memory.clear()

    def _request(self, count: int) -> int:
        request = abi.requestbuffers(count, self._device.buffer_type, abi.MEMORY_MMAP)
        return int(self._device.call(abi.VIDIOC_REQBUFS, request).count)

    def _describe(self, index: int = 0) -> Any:
        buffer = abi.buffer(index=index, type=self._device.buffer_type, memory=abi.MEMORY_MMAP)
        if self._device.multi_planar:
            buffer.m.planes, buffer.length = ctypes.pointer(abi.plane()), 1
        return buffer


def _map_over(memory: Array, flags: int, fd: int, offset: int) -> None:
    address = memory.ctypes.data
    if _libc.mmap(address, memory.size, mmap.PROT_READ | mmap.PROT_WRITE, flags | _MAP_FIXED, fd, offset) != address:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
