"""An open V4L2 node: its ioctls, what it is, and its errors in words."""

import errno
import os
import select
from collections.abc import Iterator
from fcntl import ioctl
from itertools import count
from typing import Any

from camera_ingest.live.v4l2 import abi
from lanestack_core.errors import InputError

_GONE = "the camera is unplugged"
_CAUSES = {
    errno.ENOENT: "no such device: is the camera plugged in? `lanestack doctor` lists those that are",
    errno.ENODEV: _GONE,
    errno.ENXIO: _GONE,
    errno.EBUSY: "another program is using the camera (`fuser -v` with the device names it)",
    errno.EACCES: "no permission: join the group video (`sudo usermod -aG video $USER`) and log in again",
    errno.EPERM: "no permission: a container needs the camera given with --device",
    errno.ENOSPC: "the USB bus has no bandwidth left: use another port, a smaller size, or the format MJPG",
    errno.ENOTTY: "is no V4L2 camera",
    errno.EISDIR: "is a folder: give one of the devices in it",
}
_NO_MORE = (errno.EINVAL, errno.ENOTTY, errno.ENODATA)


class NoCameraError(InputError):
    """A V4L2 node that serves another purpose."""


def explained(path: str, error: OSError) -> InputError:
    return InputError(path, _CAUSES.get(error.errno or 0, f"the driver failed: {error.strerror}"))


class Device:
    """Methods raise OSError. `buffer_type` is the kind of capture, with one plane or several, that the node does."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.fd = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        try:
            about = self.call(abi.VIDIOC_QUERYCAP, abi.capability())
            self.buffer_type = self._buffer_type(about)
        except BaseException:
            self.close()
            raise
        self.driver: str = about.driver.decode(errors="replace")
        self.name: str = about.card.decode(errors="replace")
        self.bus: str = about.bus_info.decode(errors="replace")
        self.multi_planar = self.buffer_type == abi.BUF_TYPE_VIDEO_CAPTURE_MPLANE

    def call(self, request: int, argument: Any) -> Any:
        """Returns the argument, as the driver has filled it."""
        while True:
            try:
                ioctl(self.fd, request, argument)
            except InterruptedError:
                continue
            return argument

    def call_if_supported(self, request: int, argument: Any) -> Any:
        """None where the driver has no such thing."""
        try:
            return self.call(request, argument)
        except OSError as error:
            if error.errno not in _NO_MORE:
                raise
        return None

    def entries(self, request: int, structure: Any, **fields: int) -> Iterator[Any]:
        for index in count():
            if (entry := self.call_if_supported(request, structure(index=index, **fields))) is None:
                return
            yield entry

    def picture_format(self, message: Any) -> Any:
        """The part of a `v4l2_format` that this node uses."""
        return message.fmt.pix_mp if self.multi_planar else message.fmt.pix

    def wait(self, timeout_s: float) -> bool:
        """Whether a buffer or an error has come."""
        poll = select.poll()
        poll.register(self.fd, select.POLLIN)
        return bool(poll.poll(timeout_s * 1000))

    def close(self) -> None:
        os.close(self.fd)

    def _buffer_type(self, about: Any) -> int:
        can = about.device_caps if about.capabilities & abi.CAP_DEVICE_CAPS else about.capabilities
        if can & (abi.CAP_VIDEO_M2M | abi.CAP_VIDEO_M2M_MPLANE):
            raise NoCameraError(self.path, "is a codec or a converter, not a camera")
        if not can & (abi.CAP_VIDEO_CAPTURE | abi.CAP_VIDEO_CAPTURE_MPLANE):
            if can & abi.CAP_META_CAPTURE:
                raise NoCameraError(self.path, "gives a camera's metadata: its pictures are usually one number lower")
            raise NoCameraError(self.path, "captures no video")
        if not can & abi.CAP_STREAMING:
            raise InputError(self.path, "has no mapped buffers: read it with the pipeline `v4l2src device=...`")
        return abi.BUF_TYPE_VIDEO_CAPTURE if can & abi.CAP_VIDEO_CAPTURE else abi.BUF_TYPE_VIDEO_CAPTURE_MPLANE
