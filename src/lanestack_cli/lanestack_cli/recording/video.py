"""`overlay.mp4`: H.264 that plays at the speed of the stamps."""

import os
from fractions import Fraction
from pathlib import Path

import av

from lanestack_core.arrays import Array
from lanestack_core.timeline import Timeline

_TICK = Fraction(1, 90_000)
# Fragments reach the file as they are made, and closing turns them into an ordinary MP4. The encoder holds none back.
_CONTAINER = {"movflags": "hybrid_fragmented", "frag_duration": "200000", "flush_packets": "1"}
_ENCODER = {"preset": "veryfast", "tune": "zerolatency", "crf": "21"}


class Video:
    def __init__(self, path: Path) -> None:
        self._path, self._whole_bytes = path, 0
        self._container = av.open(f"file:{path}", "w", options=_CONTAINER)
        self._stream = self._container.add_stream("libx264", options=_ENCODER)
        self._stream.pix_fmt = "yuv420p"
        self._stream.codec_context.time_base = _TICK
        self._timeline = Timeline()
        self._first_ns: int | None = None
        self._last_tick = -1

    def add(self, stamp_ns: int, picture_bgr: Array) -> None:
        """Pictures are all of one even size."""
        time_ns = self._timeline.advance(stamp_ns)
        if self._first_ns is None:
            self._first_ns = time_ns
            self._stream.height, self._stream.width = picture_bgr.shape[:2]
        frame = av.VideoFrame.from_ndarray(picture_bgr, format="bgr24")
        self._last_tick = max(round((time_ns - self._first_ns) * 1e-9 / _TICK), self._last_tick + 1)
        frame.pts, frame.time_base = self._last_tick, _TICK
        self._container.mux(self._stream.encode(frame))
        self._whole_bytes = self._path.stat().st_size

    def close(self) -> None:
        """If that fails, as on a full disk, the file ends with its last whole fragment."""
        try:
            with self._container:
                if self._first_ns is not None:
                    self._container.mux(self._stream.encode())
        except OSError:
            os.truncate(self._path, self._whole_bytes)
            raise
