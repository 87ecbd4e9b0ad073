"""H.264 and H.265 in `CompressedImage` messages, a picture in each, as a Jetson's encoder nodes record them."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, cast

import av

from camera_ingest.sources.video_frames import DECODER_OPTIONS, to_frame
from lanestack_core.frame import Frame
from lanestack_core.ros import Message
from lanestack_core.ros.images import UnreadableImageError

_CODECS = {"h264": "h264", "h265": "hevc", "hevc": "hevc"}
_MAX_DELAY = 64  # pictures


def video_codec(message: Message) -> str | None:
    return _CODECS.get(getattr(message, "format", "").lower())


class MessageDecoder:
    """Messages before the first key frame give no frame, and are left out."""

    def __init__(self, codec: str, leave_out: Callable[[str], None]) -> None:
        self._decoder = cast(av.VideoCodecContext, av.CodecContext.create(codec, "r"))
        self._decoder.options = dict(DECODER_OPTIONS)
        self._leave_out = leave_out
        self._numbers = count()
        self._stamps_ns: dict[int, int] = {}

    def decode(self, stamp_ns: int, data: bytes) -> Iterator[Frame]:
        packet = av.Packet(data or b"\0")  # an empty one would end the stream
        packet.pts = next(self._numbers)
        self._stamps_ns[packet.pts] = stamp_ns
        yield from self._frames(packet)
        self._give_up(keep=_MAX_DELAY)

    def finish(self) -> Iterator[Frame]:
        yield from self._frames(None)
        self._give_up(keep=0)

    def _frames(self, packet: "av.Packet[Any] | None") -> Iterator[Frame]:
        try:
            for picture in self._decoder.decode(packet):
                if picture.pts in self._stamps_ns:
                    yield to_frame(self._stamps_ns[picture.pts], picture)
                    del self._stamps_ns[picture.pts]
        except (av.FFmpegError, UnreadableImageError):
            return  # its stamp stays, and is counted when it is given up

    def _give_up(self, keep: int) -> None:
        while len(self._stamps_ns) > keep:
            del self._stamps_ns[min(self._stamps_ns)]
            self._leave_out("the video is damaged, or has had no key frame")
