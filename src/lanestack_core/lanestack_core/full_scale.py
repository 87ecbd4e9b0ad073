"""Raw frames as other software expects them, and back without loss.

cv_bridge and image_proc take 65535 for white in any 16-bit image, so 12-bit samples at the low end of their words come
out nearly black. On the standard topics, samples are moved to the top, with their highest bits repeated below them.
That repetition, in every word of a frame that is too bright for low samples, is also how such a frame is known again.
"""

from dataclasses import replace

from lanestack_core.arrays import Array
from lanestack_core.frame import Frame
from lanestack_core.raw import RawFormat, unpack

_DEPTHS = (12, 10, 14, 8)


def to_full_scale(frame: Frame, raw: RawFormat) -> Frame:
    """A frame stays as it is if its samples exceed `raw.bits`, or are so dark that it could not be known again."""
    frame = unpack(frame, raw)
    if not _is_low(frame, raw):
        return frame
    peak = int(frame.pixels.max())
    if peak >> raw.bits or not (peak << 16 - raw.bits) >> raw.bits:
        return frame
    return replace(frame, pixels=frame.pixels << 16 - raw.bits | frame.pixels >> 2 * raw.bits - 16)


def from_full_scale(frame: Frame, raw: RawFormat) -> tuple[Frame, RawFormat]:
    """The sensor's own samples, and `raw` with their depth. Any other frame stays as it is."""
    if _is_low(frame, raw) and int(frame.pixels.max()) >> raw.bits:
        for bits in (raw.bits, *_DEPTHS):
            if _repeats(frame.pixels[frame.height // 2], bits) and _repeats(frame.pixels, bits):
                return replace(frame, pixels=frame.pixels >> 16 - bits), replace(raw, bits=bits)
    return frame, raw


def _is_low(frame: Frame, raw: RawFormat) -> bool:
    return frame.bayer_pattern is not None and not frame.packed_bits and raw.alignment == "low" and raw.bits < 16


def _repeats(words: Array, bits: int) -> bool:
    return bool((words & (1 << 16 - bits) - 1 == words >> bits).all())
