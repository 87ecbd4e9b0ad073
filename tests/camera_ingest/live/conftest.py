"""A kernel's side of V4L2: the system calls are answered here, and a real file stands in for the buffers' memory."""

import errno
import itertools
import os
import select
import time
from collections import deque
from contextlib import ExitStack, closing
from threading import Condition
from types import SimpleNamespace

import pytest
import yaml

from camera_ingest.live import LiveCameras, feed
from camera_ingest.live.pixel_formats import PIXEL_FORMATS
from camera_ingest.live.v4l2 import abi, device

BUFFER_BYTES = 1 << 16
REQUESTS = {number: name.removeprefix("VIDIOC_").lower() for name, number in vars(abi).items() if "VIDIOC_" in name}


def fail(code):
    raise OSError(code, os.strerror(code))


def entry(items, index):
    return list(items)[index] if index < len(items) else fail(errno.EINVAL)


class FakeCamera:
    """`modes` is {code: {(width, height): rates}}. `errors` is the errno of each call that is to fail."""

    def __init__(self, path, memory, modes, driver="fake", can=abi.CAP_VIDEO_CAPTURE, padding=0):
        self.path, self.memory, self.modes = path, memory, modes
        self.driver, self.can, self.padding = driver, can, padding
        self.planar = can == abi.CAP_VIDEO_CAPTURE_MPLANE
        self.data_offset = 128 * self.planar
        self.code = next(iter(modes))
        self.size = next(iter(modes[self.code]))
        self.bus, self.rate, self.sequence, self.starts, self.errors, self.controls = "usb-1", 30, 0, 0, {}, {}
        self.streaming, self.queued, self.done, self.changed = False, deque(), deque(), Condition()
        memory.write_bytes(b"")
        os.truncate(memory, 8 * BUFFER_BYTES)

    def expose(self, data, stamp_ns=None, flags=abi.BUF_FLAG_TSTAMP_SRC_SOE, lost=0):
        """Fills a buffer with bytes, or with an array's rows, and waits until it has been taken."""
        with self.changed:
            assert self.changed.wait_for(lambda: self.streaming and self.queued, 5)
            if not isinstance(data, bytes):
                data = b"".join(row.tobytes().ljust(self.stride, b"\xaa") for row in data)
            index = self.queued.popleft()
            with self.memory.open("r+b") as file:
                file.seek(index * BUFFER_BYTES + self.data_offset)
                file.write(data)
            self.sequence += 1 + lost
            stamp_ns = time.monotonic_ns() if stamp_ns is None else stamp_ns
            self.done.append((index, len(data), stamp_ns, flags, self.sequence % 2**32))
            self.changed.notify_all()
            assert self.changed.wait_for(lambda: not self.done, 5)

    def unplug(self):
        with self.changed:
            self.errors = {"open": errno.ENOENT, "dqbuf": errno.ENODEV, "qbuf": errno.ENODEV}
            self.changed.notify_all()

    def ioctl(self, request, argument):
        name = REQUESTS[request]
        with self.changed:
            if name in self.errors:
                fail(self.errors[name])
            if name in ("enum_fmt", "g_fmt", "s_fmt", "reqbufs", "qbuf", "dqbuf", "s_parm"):
                assert argument.type == (9 if self.planar else 1)
            getattr(self, name)(argument)
            self.changed.notify_all()

    def querycap(self, about):
        about.driver, about.card, about.bus_info = self.driver.encode(), b"Test camera", self.bus.encode()
        about.device_caps = self.can | abi.CAP_STREAMING
        about.capabilities = about.device_caps | abi.CAP_VIDEO_CAPTURE | abi.CAP_DEVICE_CAPS

    def enum_fmt(self, found):
        found.pixelformat = abi.fourcc(entry(self.modes, found.index))

    def enum_framesizes(self, found):
        found.type = abi.FRMSIZE_TYPE_DISCRETE
        found.discrete = entry(self.modes[abi.fourcc_name(found.pixel_format)], found.index)

    def enum_frameintervals(self, found):
        rates = self.modes[abi.fourcc_name(found.pixel_format)].get((found.width, found.height), [])
        found.type, found.discrete = abi.FRMIVAL_TYPE_DISCRETE, (100, round(100 * entry(rates, found.index)))

    def g_fmt(self, message):
        picture = message.fmt.pix_mp if self.planar else message.fmt.pix
        picture.pixelformat, (picture.width, picture.height) = abi.fourcc(self.code), self.size

    def s_fmt(self, message):
        picture = message.fmt.pix_mp if self.planar else message.fmt.pix
        rows = picture.plane_fmt[0] if self.planar else picture
        self.code = abi.fourcc_name(picture.pixelformat)
        if (picture.width, picture.height) in self.modes[self.code]:
            self.size = picture.width, picture.height
        self.g_fmt(message)
        least = PIXEL_FORMATS[self.code].row_bytes(self.size[0]) + self.padding
        self.stride = rows.bytesperline = max(rows.bytesperline, least)

    def s_parm(self, message):
        interval = message.parm.capture.timeperframe
        self.rate = interval.denominator / interval.numerator

    def g_parm(self, message):
        fail(errno.ENOTTY)

    def s_ctrl(self, control):
        self.controls[control.id] = control.value, self.streaming

    def s_ext_ctrls(self, message):
        self.controls[message.controls[0].id] = message.controls[0].value64, self.streaming

    def reqbufs(self, request):
        request.count = min(request.count, 4)

    def querybuf(self, buffer):
        if self.planar:
            buffer.m.planes[0].length, buffer.m.planes[0].m.mem_offset = BUFFER_BYTES, buffer.index * BUFFER_BYTES
        else:
            buffer.length, buffer.m.offset = BUFFER_BYTES, buffer.index * BUFFER_BYTES

    def qbuf(self, buffer):
        assert buffer.index not in self.queued
        self.queued.append(buffer.index)

    def streamon(self, _):
        self.streaming, self.starts = True, self.starts + 1

    def dqbuf(self, buffer):
        if not self.done:
            fail(errno.EAGAIN)
        buffer.index, used, stamp_ns, buffer.flags, buffer.sequence = self.done.popleft()
        buffer.timestamp = divmod(stamp_ns // 1000, 10**6)
        if self.planar:
            buffer.m.planes[0].bytesused, buffer.m.planes[0].data_offset = used + self.data_offset, self.data_offset
        else:
            buffer.bytesused = used


class FakeKernel:
    O_RDWR, O_NONBLOCK, POLLIN = os.O_RDWR, os.O_NONBLOCK, select.POLLIN

    def __init__(self):
        self.cameras, self.opened = {}, {}

    def open(self, path, flags):
        camera = self.cameras.get(path) or fail(errno.ENOENT)
        if "open" in camera.errors:
            fail(camera.errors["open"])
        fd = os.open(camera.memory, flags)
        self.opened[fd] = camera
        return fd

    def close(self, fd):
        camera = self.opened.pop(fd)
        with camera.changed:
            camera.streaming, camera.queued = False, deque()
        os.close(fd)

    def ioctl(self, fd, request, argument):
        self.opened[fd].ioctl(request, argument)

    def poll(self):
        watched = []

        def poll(timeout_ms):
            camera = self.opened[watched[0]]
            with camera.changed:
                return camera.changed.wait_for(lambda: camera.done or "dqbuf" in camera.errors, timeout_ms / 1000)

        return SimpleNamespace(register=lambda fd, _: watched.append(fd), poll=poll)


@pytest.fixture
def plug(monkeypatch, tmp_path):
    """Plugs in a fake camera. Every one must have been closed by the end of the test."""
    kernel, numbers = FakeKernel(), itertools.count()
    for name, stand_in in (("os", kernel), ("select", kernel), ("ioctl", kernel.ioctl)):
        monkeypatch.setattr(device, name, stand_in)

    def plug(modes="RG12", path="", **options):
        number = next(numbers)
        modes = {modes: {(32, 16): [30]}} if isinstance(modes, str) else modes
        camera = FakeCamera(path or f"/dev/v4l/by-id/fake-{number}", tmp_path / f"memory{number}", modes, **options)
        kernel.cameras[camera.path] = camera
        return camera

    yield plug
    assert not kernel.opened


@pytest.fixture
def live(plug, monkeypatch, tmp_path):
    """Opens a rig's cameras, with short waits. Keywords describe the front one."""
    monkeypatch.setattr(feed, "RETRY_S", 0.02)
    monkeypatch.setattr(feed, "_POLL_S", 0.01)
    with ExitStack() as stack:

        def live(source, /, *others, **front):
            (tmp_path / "rig.yaml").write_text(yaml.safe_dump({"cameras": [front, *others]}))
            return stack.enter_context(closing(LiveCameras(source, str(tmp_path / "rig.yaml"))))

        yield live


@pytest.fixture
def until():
    def until(condition):
        deadline_s = time.monotonic() + 10
        while not (found := condition()):
            assert time.monotonic() < deadline_s
            time.sleep(0.002)
        return found

    return until
