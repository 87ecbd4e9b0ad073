"""A pipeline's samples as frames."""

import ctypes
import re
import weakref
from collections import Counter
from ctypes import c_int
from typing import Any

import numpy as np

from camera_ingest.live.gstreamer import abi
from camera_ingest.live.gstreamer.pipeline import Pipeline
from camera_ingest.live.pixel_formats import PIXEL_FORMATS, Layout, PixelFormat, raw_format
from camera_ingest.live.stream import LiveFrame, Loan, Stream
from lanestack_core.arrays import Array
from lanestack_core.errors import InputError
from lanestack_core.rig import RigCamera
from lanestack_core.ros.images import UnreadableImageError

_CODES = {"BGR": "BGR3", "BGRx": "XR24", "image/jpeg": "JPEG"}
_BAYER = re.compile(r"(rggb|bggr|gbrg|grbg)(?:(\d+)le)?")
_ROW_ALIGNMENT = 4  # GStreamer's own, which holds because our sink does not ask for strides


class PipelineStream(Stream):
    patience_s = 15.0  # Argus and network cameras take seconds to start
    fails_late = True

    def __init__(self, camera: RigCamera, counts: Counter[str]) -> None:
        super().__init__(camera, counts)
        self._pipeline = Pipeline(camera.source)
        self._gst = abi.gstreamer()
        self._last_time_ns: int | None = None

    def newest(self, timeout_s: float) -> Loan | None:
        sample = self._pipeline.pull(timeout_s)
        if sample and (newer := self._pipeline.pull(0)):
            self._gst.gst_mini_object_unref(sample)
            sample = newer
        try:
            loan = self._loan(sample) if sample else None
        except UnreadableImageError as error:
            self._leave_out(str(error))
            loan = None
        self._pipeline.check(has_more=sample is not None)
        return loan

    def close(self) -> None:
        self._pipeline.close()

    def _loan(self, sample: int) -> Loan:
        gst = self._gst
        buffer = gst.gst_sample_get_buffer(sample)
        data = self._mapped(sample, buffer)
        layout = self._layout(gst.gst_caps_get_structure(gst.gst_sample_get_caps(sample), 0))
        time_ns = gst.gst_segment_to_running_time(
            gst.gst_sample_get_segment(sample), abi.FORMAT_TIME, buffer.contents.pts
        )
        timed = time_ns != abi.CLOCK_TIME_NONE
        if timed:
            self._count_gap(time_ns)
        if buffer.contents.mini_object.flags & abi.BUFFER_FLAG_CORRUPTED:
            raise UnreadableImageError("GStreamer marks them as damaged")
        frame = layout.frame(self._stamp_ns(self._pipeline.base_time_ns + time_ns if timed else 0), data)
        return Loan(LiveFrame(self.camera.name, frame, raw_format(layout.format, self.camera)))

    def _mapped(self, sample: int, buffer: Any) -> Array:
        """The buffer's bytes. The sample lives for as long as any view of them does."""
        gst, mapping = self._gst, abi.GstMapInfo()
        if not gst.gst_buffer_map(buffer, mapping, abi.MAP_READ):
            gst.gst_mini_object_unref(sample)
            raise UnreadableImageError("their memory cannot be mapped")

        def release() -> None:
            gst.gst_buffer_unmap(buffer, mapping)
            gst.gst_mini_object_unref(sample)

        memory = (ctypes.c_uint8 * mapping.size).from_address(mapping.data or 0)
        weakref.finalize(memory, release)
        return np.frombuffer(memory, np.uint8)

    def _layout(self, caps: int) -> Layout:
        gst, width, height, frames, seconds = self._gst, c_int(), c_int(), c_int(), c_int()
        gst.gst_structure_get_int(caps, b"width", width)
        gst.gst_structure_get_int(caps, b"height", height)
        gst.gst_structure_get_fraction(caps, b"framerate", frames, seconds)
        self.period_s = seconds.value / frames.value if frames.value else 0.0
        media = gst.gst_structure_get_name(caps).decode()
        name = media if media in _CODES else (gst.gst_structure_get_string(caps, b"format") or b"").decode()
        if name in _CODES:
            kind = PIXEL_FORMATS[_CODES[name]]
        elif bayer := _BAYER.fullmatch(name):
            kind = PixelFormat(16 if bayer[2] else 8, bayer[1], int(bayer[2] or 8))
        else:
            raise InputError(self.camera.source, f"gives {media} {name}, which cannot be read: end it with a converter")
        stride = -(-kind.row_bytes(width.value) // _ROW_ALIGNMENT) * _ROW_ALIGNMENT
        return Layout(kind, width.value, height.value, stride)

    def _count_gap(self, time_ns: int) -> None:
        """Buffers have no dependable numbers, so lost frames are told by the time between two."""
        if self._last_time_ns is not None and self.period_s:
            self.counts["lost"] += max(0, round((time_ns - self._last_time_ns) * 1e-9 / self.period_s) - 1)
        self._last_time_ns = time_ns
