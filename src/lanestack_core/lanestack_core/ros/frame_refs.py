"""Frames in a ring as `lanestack_msgs/FrameRef`.

The stack's nodes send and take this one message as bytes, since rclpy's conversions would be a fifth of the whole
transport's work. CDR aligns each field as `struct` does natively.
"""

from functools import lru_cache
from struct import Struct
from typing import NamedTuple

from lanestack_core.frame_ring import FrameRef
from lanestack_core.ros import Message
from lanestack_core.ros.geometry import read_time

_LITTLE_ENDIAN_CDR = b"\0\1\0\0"
_BETWEEN_STRINGS = ("iII", "I", "QIII", "IBI", "iI")  # a string's length, which counts its null, comes before it


class Announcement(NamedTuple):
    """The whole message."""

    ref: FrameRef
    frame_id: str
    raw_bits: int
    raw_alignment: str
    exposed_ns: int

    def serialise(self) -> bytes:
        ref = self.ref
        frame_id, ring, encoding, alignment = strings = [
            f"{text}\0".encode() for text in (self.frame_id, ref.ring, ref.encoding, self.raw_alignment)
        ]
        return _LITTLE_ENDIAN_CDR + _layout(tuple(map(len, strings))).pack(
            *divmod(ref.stamp_ns, 10**9),
            *(len(frame_id), frame_id, len(ring), ring, ref.sequence, ref.height, ref.width),
            *(len(encoding), encoding, ref.step, self.raw_bits, len(alignment), alignment),
            *divmod(self.exposed_ns, 10**9),
        )

    @classmethod
    def deserialise(cls, data: bytes) -> "Announcement":
        lengths: tuple[int, ...] = ()
        for _ in range(len(_BETWEEN_STRINGS) - 1):
            lengths += _layout(lengths).unpack_from(data, 4)[-1:]
        values = _layout(lengths).unpack_from(data, 4)
        sec, nanosec, _, frame_id, _, ring, sequence, height, width, _, encoding, step, bits, _, alignment = values[:-2]
        ref = FrameRef(_text(ring), sequence, sec * 10**9 + nanosec, height, width, _text(encoding), step)
        return cls(ref, _text(frame_id), bits, _text(alignment), values[-2] * 10**9 + values[-1])


def read_frame_ref(message: Message) -> FrameRef:
    """From the message as an ordinary subscription gives it."""
    shape = (message.height, message.width, message.encoding, message.step)
    return FrameRef(message.ring, message.sequence, read_time(message.header.stamp), *shape)


@lru_cache(maxsize=256)
def _layout(lengths: tuple[int, ...]) -> Struct:
    """The fields as far as the strings of known length reach."""
    rest = "".join(f"{length}s{after}" for length, after in zip(lengths, _BETWEEN_STRINGS[1:], strict=False))
    return Struct(_BETWEEN_STRINGS[0] + rest)


def _text(terminated: bytes) -> str:
    return terminated[:-1].decode(errors="replace")
