"""`preprocess`, made quick: it develops only the rows that the view reads, and stays in 16 bits until the last step."""

from functools import lru_cache

import cv2
import numba
import numpy as np

from lane_perception.model_card import NativeImage
from lane_perception.runtime.preprocess import View, binned, preprocess
from lanestack_core.arrays import Array
from lanestack_core.frame import Frame
from lanestack_core.raw import FULL_SCALE, GAMMA, RawFormat, light_table, meter, unpack
from lanestack_core.virtual_camera import VirtualCamera

_LEVELS = np.arange(FULL_SCALE + 1, dtype=np.float32)
_TONES = _LEVELS ** np.float32(1 / GAMMA)
_BYTE_STEP = 256  # a byte is widened, so that interpolation does not round to it
_BYTE_GAINS = np.full(3, 1 / (255 * _BYTE_STEP), np.float32)


def preprocess_into(planes: Array, frame: Frame, raw: RawFormat, view: View) -> None:
    """Fill (3, INPUT_HEIGHT, INPUT_WIDTH) float32 with BGR from 0 to 1."""
    if isinstance(view, NativeImage):
        planes[:] = preprocess(frame, raw, view).transpose(2, 0, 1)
        return
    first_row, points = _without_sky(view)
    frame = unpack(frame, raw)
    pixels = frame.pixels[first_row:]
    if frame.bayer_pattern:
        words = np.ascontiguousarray(pixels).view()
        words.flags.writeable = False  # or Numba would compile once for each kind of frame
        conversion = getattr(cv2, f"COLOR_Bayer{frame.bayer_pattern.upper()}2BGR")
        source = binned(cv2.cvtColor(_look_up(light_table(raw), words), conversion), view.binning)
        # The tone of light times a gain is the product of their tones, so one table serves every frame.
        table, gains = _TONES, meter(frame, raw) ** np.float32(1 / GAMMA)
    else:
        source = np.multiply(binned(pixels, view.binning), _BYTE_STEP, dtype=np.uint16)
        table, gains = _LEVELS, _BYTE_GAINS
    _to_planes(cv2.remap(source, points, None, cv2.INTER_LINEAR), table, gains, planes)


@lru_cache(maxsize=32)
def _without_sky(view: VirtualCamera) -> tuple[int, Array]:
    """The first row that is needed, and the view's sample points in the frame from there on."""
    first_bin = max(0, view.first_source_row // view.binning - 1) // 2 * 2  # even, which keeps the Bayer pattern
    return first_bin * view.binning, view.sample_points - np.array([0, first_bin], np.float32)


@numba.njit(nogil=True, cache=True)  # type: ignore[untyped-decorator]
def _look_up(table: Array, words: Array) -> Array:
    light = np.empty(words.shape, np.uint16)
    for row in range(words.shape[0]):
        for column in range(words.shape[1]):
            light[row, column] = table[np.uint16(words[row, column])]
    return light


@numba.njit(nogil=True, cache=True)  # type: ignore[untyped-decorator]
def _to_planes(pixels: Array, table: Array, gains: Array, planes: Array) -> None:
    for row in range(pixels.shape[0]):
        for channel in range(3):
            gain = gains[channel]
            for column in range(pixels.shape[1]):
                planes[channel, row, column] = min(table[pixels[row, column, channel]] * gain, np.float32(1))
