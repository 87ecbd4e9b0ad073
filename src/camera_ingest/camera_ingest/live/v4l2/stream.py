"""A V4L2 camera while it streams."""

import time
from collections import Counter, deque
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from camera_ingest.live.pixel_formats import PIXEL_FORMATS, Layout, raw_format
from camera_ingest.live.stream import LiveFrame, Loan, Stream
from camera_ingest.live.v4l2 import abi, tegra
from camera_ingest.live.v4l2.buffers import Buffers
from camera_ingest.live.v4l2.choice import USUAL_RATE_HZ, choose_mode, refusal, wanted_size
from camera_ingest.live.v4l2.device import Device, explained
from camera_ingest.live.v4l2.modes import Mode, offered_modes, present_format, rate_hz
from lanestack_core.rig import RigCamera
from lanestack_core.ros.images import UnreadableImageError

_MAX_READOUT_S = 0.05
_MAX_GAP = 2**31  # a greater one is a count that went back


class DeviceStream(Stream):
    patience_s = 5.0

    def __init__(self, camera: RigCamera, counts: Counter[str]) -> None:
        super().__init__(camera, counts)
        self._given_back: deque[int] = deque()
        self._sequence: int | None = None
        try:
            with ExitStack() as stack:
                self._device = stack.enter_context(closing(Device(camera.source)))
                self._buffers = stack.enter_context(closing(Buffers(self._device)))
                self._tegra, self.place = tegra.is_tegra(self._device), self._device.bus
                self._start()
                self._opened = stack.pop_all()
        except OSError as error:
            raise explained(camera.source, error) from error

    def newest(self, timeout_s: float) -> Loan | None:
        try:
            self._requeue()
            if not self._device.wait(timeout_s):
                return None
            self._requeue()
            filled = self._buffers.filled()
        except OSError as error:
            raise explained(self.camera.source, error) from error
        if not filled:
            time.sleep(0.001)  # some drivers' poll returns at once
        for buffer in filled:
            self._count_gap(buffer.sequence)
        loan = None
        for buffer in reversed(filled):
            if loan:
                self.counts["unreadable" if buffer.flags & abi.BUF_FLAG_ERROR else "dropped"] += 1
            elif loan := self._loan(buffer):
                continue
            self._given_back.append(buffer.index)
        return loan

    def close(self) -> None:
        self._opened.close()

    def _start(self) -> None:
        device, camera = self._device, self.camera
        modes = offered_modes(device, wanted_size(camera))
        mode = choose_mode(camera, modes, present_format(device)[0])
        if self._tegra:
            tegra.leave_bypass(device)
        self._layout = self._set_format(mode, modes)
        self._raw = raw_format(self._layout.format, camera, "high" if self._tegra else "low")
        self.period_s = self._set_rate(mode)
        self._buffers.start()
        if self._tegra and camera.rate_hz:
            tegra.set_rate(device, camera.rate_hz)
            self.period_s = 1 / camera.rate_hz

    def _set_format(self, mode: Mode, modes: list[Mode]) -> Layout:
        """Drivers do not refuse a format: they answer with the one that they will give."""
        device, kind = self._device, PIXEL_FORMATS[mode.code]
        message = abi.format_(type=device.buffer_type)
        picture = device.picture_format(message)
        picture.width, picture.height = mode.size
        picture.pixelformat, picture.field = abi.fourcc(mode.code), abi.FIELD_NONE
        rows = picture.plane_fmt[0] if device.multi_planar else picture
        if self._tegra:
            rows.bytesperline = -(-kind.row_bytes(mode.size[0]) // tegra.ROW_ALIGNMENT) * tegra.ROW_ALIGNMENT
        if device.call_if_supported(abi.VIDIOC_S_FMT, message) is None:
            raise refusal(self.camera, modes)
        code, size = abi.fourcc_name(picture.pixelformat), (picture.width, picture.height)
        if code != mode.code or size != (wanted_size(self.camera) or size):
            raise refusal(self.camera, modes, " (it answers with {} {}×{})".format(code, *size))
        return Layout(kind, *size, rows.bytesperline or kind.row_bytes(picture.width))

    def _set_rate(self, mode: Mode) -> float:
        """Returns the period that the driver agrees to, or 0."""
        message = abi.streamparm(type=self._device.buffer_type)
        interval = message.parm.capture.timeperframe
        wanted_hz = mode.nearest_rate_hz(self.camera.rate_hz or USUAL_RATE_HZ)
        interval.numerator, interval.denominator = 1000, round(1000 * wanted_hz)
        for request in (abi.VIDIOC_S_PARM, abi.VIDIOC_G_PARM):
            if self._device.call_if_supported(request, message) is not None and rate_hz(interval):
                return 1 / rate_hz(interval)
        return 0.0

    def _requeue(self) -> None:
        while self._given_back:
            self._buffers.queue(self._given_back.popleft())

    def _count_gap(self, sequence: int) -> None:
        if self._sequence is not None and (gap := (sequence - self._sequence - 1) % 2**32) < _MAX_GAP:
            self.counts["lost"] += gap
        self._sequence = sequence

    def _loan(self, buffer: Any) -> Loan | None:
        if buffer.flags & abi.BUF_FLAG_ERROR:
            self._leave_out("the driver marks them as damaged")
            return None
        try:
            frame = self._layout.frame(self._exposure_ns(buffer), self._buffers.data(buffer))
        except UnreadableImageError as error:
            self._leave_out(str(error))
            return None
        return Loan(LiveFrame(self.camera.name, frame, self._raw), partial(self._given_back.append, buffer.index))

    def _exposure_ns(self, buffer: Any) -> int:
        """A stamp of the frame's end is moved to its start. A Jetson stamps the start, though its flag says the end."""
        stamp_ns = self._stamp_ns(buffer.timestamp.tv_sec * 10**9 + buffer.timestamp.tv_usec * 1000)
        at_start = self._tegra or buffer.flags & abi.BUF_FLAG_TSTAMP_SRC_SOE
        return stamp_ns if at_start else stamp_ns - round(min(self.period_s, _MAX_READOUT_S) * 1e9)
