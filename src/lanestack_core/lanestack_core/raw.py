"""From a sensor's Bayer samples to light, and from light to the tones of a picture."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import cv2
import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.frame import Frame

GAMMA = 2.2
FULL_SCALE = 65535
MIDDLE_GREY = 0.18
MAX_GAIN = 256.0
MAX_COLOUR_GAIN = 3.0
_METERED_CELLS = 32  # along each side of the metered area

# OpenCV names a pattern by its second row and column, so ROS's RGGB is its BayerBG.
_DEMOSAIC = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}


@dataclass(frozen=True)
class RawFormat:
    """How a sensor fills its 16-bit words.

    `knees` are the (sample, light) corners of a companding curve that starts at (0, 0).
    `black_level` is subtracted after that curve.
    """

    bits: int = 12
    alignment: Literal["low", "high"] = "low"
    black_level: int = 0
    knees: tuple[tuple[int, int], ...] = ()


@lru_cache(maxsize=16)
def light_table(raw: RawFormat) -> Array:
    """For every 16-bit word, its light as uint16 from 0 (black) to FULL_SCALE."""
    top = 2**raw.bits - 1
    words = np.arange(2**16)
    samples = words >> (16 - raw.bits) if raw.alignment == "high" else words
    knee_samples, knee_light = zip((0, 0), *(raw.knees or [(top, top)]), strict=True)
    light = (np.interp(samples, knee_samples, knee_light) - raw.black_level) / (knee_light[-1] - raw.black_level)
    return np.asarray(np.rint(light.clip(0, 1) * FULL_SCALE), np.uint16)


def packed_shift(frame: Frame, raw: RawFormat) -> int:
    """How far a packed sample is moved up, or if negative down, to lie in its word as `raw` says."""
    return (16 if raw.alignment == "high" else raw.bits) - frame.packed_bits


def unpack(frame: Frame, raw: RawFormat) -> Frame:
    """A packed frame as `bayer_<pattern>16`; any other as it is.

    A group holds the top eight bits of each of its samples, then one byte with all their low bits, first sample lowest.
    """
    if not frame.packed_bits:
        return frame
    low_bits = frame.packed_bits - 8
    group = 8 // low_bits
    words = np.empty((frame.height, frame.width), np.uint16)
    lows = frame.pixels[:, group :: group + 1]
    for index in range(group):
        tops = frame.pixels[:, index :: group + 1].astype(np.uint16)
        words[:, index::group] = tops << low_bits | (lows >> index * low_bits) & (2**low_bits - 1)
    shift = packed_shift(frame, raw)
    return Frame(frame.stamp_ns, words << shift if shift >= 0 else words >> -shift, f"bayer_{frame.bayer_pattern}16")


def demosaic(frame: Frame, raw: RawFormat) -> Array:
    """(H, W, 3) uint16 light in BGR order, by bilinear interpolation."""
    return cv2.cvtColor(light_table(raw).take(unpack(frame, raw).pixels), _DEMOSAIC[str(frame.bayer_pattern)])


def metered_cells(width: int, height: int) -> tuple[int, int, int]:
    """The first row of the 2×2 cells that `meter` reads, and the steps between their rows and their columns."""
    row_step, column_step = (2 * max(1, size // (2 * _METERED_CELLS)) for size in (height // 2, width))
    return height // 4 * 2, row_step, column_step


def meter(frame: Frame, raw: RawFormat) -> Array:
    """(3,) float32 BGR gains that turn the light of the frame's lower half, the road, to middle grey."""
    first_row, row_step, column_step = metered_cells(frame.width, frame.height)
    table, words = light_table(raw), unpack(frame, raw).pixels
    means = {
        colour: table.take(words[first_row + site // 2 :: row_step, site % 2 :: column_step]).mean() + 1.0
        for site, colour in enumerate(str(frame.bayer_pattern))
    }
    balance = np.clip([means["g"] / means[colour] for colour in "bgr"], 1 / MAX_COLOUR_GAIN, MAX_COLOUR_GAIN)
    return np.asarray(balance * min(MIDDLE_GREY / means["g"], MAX_GAIN / FULL_SCALE), np.float32)


def tone(light: Array, gains: Array) -> Array:
    """(..., 3) light to float32 tones from 0 to 1."""
    return np.asarray(cv2.pow(np.minimum(light * gains, np.float32(1), dtype=np.float32), 1 / GAMMA))


def picture(frame: Frame, raw: RawFormat) -> Array:
    """(H, W, 3) uint8 BGR for people to look at. Networks take the full depth instead."""
    if frame.bayer_pattern is None:
        return frame.pixels
    return cv2.convertScaleAbs(tone(demosaic(frame, raw), meter(frame, raw)), alpha=255)
