"""Video files, timed by their own stamps from zero."""

from collections.abc import Generator, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from camera_ingest.sources.source import Capture, Source
from camera_ingest.sources.video_frames import DECODER_OPTIONS, to_frame
from lanestack_core.errors import InputError
from lanestack_core.limits import excess_size
from lanestack_core.ros.images import UnreadableImageError
from lanestack_core.timeline import Timeline

_TEXT_CODECS = {"ansi", "bintext", "xbin", "idf"}  # FFmpeg plays text files as pictures of a terminal
_RATE_IF_UNSTATED = Fraction(30)
# Cameras write tags in any encoding. PyAV refuses those before version 19, and from 19 refuses this option.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
_OPTIONS = {"protocol_whitelist": "file", **DECODER_OPTIONS}  # a playlist may name files, but no address
_STATE_THEIR_LENGTH = ("mp4", "matroska")
_SLACK_S = 0.05
_TS_PACKET_BYTES = (188, 192, 204)


class VideoSource(Source):
    @staticmethod
    def accepts(path: Path) -> bool:
        return path.is_file()

    def _read(self) -> Generator[Capture, None, None]:
        try:
            # The prefix keeps a colon in the name from being read as a protocol.
            container = av.open(f"file:{self.path}", options=_OPTIONS, **_ANY_TAGS)
        except av.FFmpegError as error:
            cause = f"not a video, an image or a bag that can be read ({error.strerror})"
            raise InputError(self.path, self._without_index() or cause) from error
        with container:
            stream = container.streams.best("video") or next(iter(container.streams.video), None)
            if not isinstance(stream, av.VideoStream) or not stream.codec_context:
                raise InputError(self.path, self._without_index() or "holds no video that can be decoded")
            if stream.codec_context.name in _TEXT_CODECS:
                raise InputError(self.path, "holds no video")
            if excess := excess_size(stream.width, stream.height):
                raise InputError(self.path, excess)
            stream.codec_context.options = dict(DECODER_OPTIONS)
            self.count = stream.frames or None
            rate = stream.guessed_rate or _RATE_IF_UNSTATED
            yield from self._timed(self._decoded(container, stream, rate), rate, self._pixel_aspect(stream))

    def _decoded(
        self, container: av.container.InputContainer, stream: av.VideoStream, rate: Fraction
    ) -> Iterator[av.VideoFrame]:
        packets, end_s, cut = 0, 0.0, False
        try:
            for packet in container.demux():  # the sound too, as the stated length is the longest stream's
                if packet.size and packet.pts is not None and packet.time_base:
                    end_s = max(end_s, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                if packet.size and packet.stream.index == stream.index:
                    packets, cut = packets + 1, packet.is_corrupt
                    yield from self._pictures(stream, packet)
        except (av.FFmpegError, IndexError):  # PyAV raises the latter for a stream that begins in mid-file
            cut = True
        yield from self._pictures(stream, None)
        if any(name in container.format.name for name in _STATE_THEIR_LENGTH):
            # A phone trims a clip by an edit list, so fewer packets than frames do not prove a cut.
            lacking = packets < stream.frames or not stream.frames
            short = not container.duration or end_s < container.duration / av.time_base - _SLACK_S - 1 / rate
            cut = cut or (lacking and short)
        elif container.format.name == "mpegts":
            cut = cut or all(self.path.stat().st_size % size for size in _TS_PACKET_BYTES)
        else:
            cut = cut or packets < stream.frames
        if cut:
            stated = f" of its {stream.frames}" if packets < stream.frames else ""
            self._warn(f"the video is cut off, or was never closed, after {packets}{stated} frames")

    def _pictures(self, stream: av.VideoStream, packet: "av.Packet[Any] | None") -> list[av.VideoFrame]:
        try:
            pictures = stream.decode(packet)
        except av.FFmpegError:
            self._leave_out("the video is damaged, or beyond the limit on size")
            return []
        for picture in pictures:
            picture.time_base = stream.time_base or picture.time_base  # those that come last have none
        return pictures

    def _timed(self, pictures: Iterator[av.VideoFrame], rate: Fraction, pixel_aspect: float) -> Iterator[Capture]:
        """Joined recordings, whose stamps start again, play as one drive."""
        first_s: Fraction | None = None
        timeline = Timeline(round(10**9 / rate))
        for index, picture in enumerate(pictures):
            time_s = picture.pts * picture.time_base if picture.pts is not None and picture.time_base else index / rate
            first_s = time_s if first_s is None else first_s
            stamp_ns = timeline.advance(round((time_s - first_s) * 10**9))
            try:
                self._check_stamp(stamp_ns)
                frame = to_frame(stamp_ns, picture, pixel_aspect)
            except UnreadableImageError as error:
                self._leave_out(str(error))
            else:
                yield Capture(frame, self._calibration.camera(frame))

    def _pixel_aspect(self, stream: av.VideoStream) -> float:
        """An assumed lens has square pixels. A calibrated one is of the pixels as they are stored."""
        aspect = float(stream.sample_aspect_ratio or 1)
        if self._calibration.rig.lens or abs(aspect - 1) < 0.02 or not 0.25 <= aspect <= 4:
            return 1
        self._warn(f"the video's pixels are not square: it is read {round(stream.width * aspect)} wide, as it is shown")
        return aspect

    def _without_index(self) -> str:
        with self.path.open("rb") as file:
            start = file.read(2**20)
        if start[4:8] != b"ftyp" or b"mdat" not in start or b"moov" in start or b"meta" in start[:64]:
            return ""
        return (
            "this video was cut off before its index was written: let the camera repair it, "
            "or rebuild it from a whole clip of the same camera with a tool such as untrunc"
        )
