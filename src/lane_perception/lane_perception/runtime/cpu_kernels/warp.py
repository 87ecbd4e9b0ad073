"""`preprocess`, made quick: it develops only the rows that the view reads, and warps them straight into planes."""

import cv2
import numba
import numpy as np

from lane_perception.model_card import NativeImage
from lane_perception.runtime.cpu_kernels.team import Team
from lane_perception.runtime.preprocess import View, binned, preprocess
from lanestack_core.arrays import Array
from lanestack_core.frame import Frame
from lanestack_core.raw import GAMMA, RawFormat, light_table, meter, unpack

_BYTE_GAINS = np.full(3, 1 / 255, np.float32)


def preprocess_into(planes: Array, frame: Frame, raw: RawFormat, view: View, team: Team) -> None:
    """Fill (3, INPUT_HEIGHT, INPUT_WIDTH) float32 with BGR from 0 to 1."""
    if isinstance(view, NativeImage):
        planes[:] = preprocess(frame, raw, view).transpose(2, 0, 1)
        return
    first_bin = max(0, view.first_source_row // view.binning - 1) // 2 * 2  # even, which keeps the Bayer pattern
    frame = unpack(frame, raw)
    pixels, gains = frame.pixels[first_bin * view.binning :], _BYTE_GAINS
    if frame.bayer_pattern:
        conversion = getattr(cv2, f"COLOR_Bayer{frame.bayer_pattern.upper()}2BGR")
        pixels, gains = cv2.cvtColor(_look_up(light_table(raw), _plain(pixels)), conversion), meter(frame, raw)
    source, points = _plain(binned(pixels, view.binning)), view.sample_points

    def fill_band(member: int) -> None:
        top, bottom = (len(points) * edge // team.size for edge in (member, member + 1))
        _warp(source, points, first_bin, gains, planes, top, bottom)
        if frame.bayer_pattern:
            for plane in planes[:, top:bottom]:
                cv2.pow(plane, 1 / GAMMA, plane)

    team.run(fill_band)


def _plain(pixels: Array) -> Array:
    """Contiguous and read-only, since Numba compiles a kernel anew for each kind of array."""
    plain = np.ascontiguousarray(pixels).view()
    plain.flags.writeable = False
    return plain


@numba.njit(nogil=True, cache=True)  # type: ignore[untyped-decorator]
def _look_up(table: Array, words: Array) -> Array:
    light = np.empty(words.shape, np.uint16)
    for row in range(words.shape[0]):
        for column in range(words.shape[1]):
            light[row, column] = table[np.uint16(words[row, column])]
    return light


@numba.njit(nogil=True, cache=True)  # type: ignore[untyped-decorator]
def _warp(pixels: Array, points: Array, first_row: int, gains: Array, planes: Array, first: int, end: int) -> None:
    """Rows `first` to `end`: bilinear interpolation, black outside `pixels`, times `gains`, up to 1."""
    height, width, _ = pixels.shape
    for row in range(first, end):
        for column in range(points.shape[1]):
            left, right, left_weight, right_weight = _neighbours(points[row, column, 0], 0, width)
            top, bottom, top_weight, bottom_weight = _neighbours(points[row, column, 1], first_row, height)
            for channel in range(3):
                upper = left_weight * pixels[top, left, channel] + right_weight * pixels[top, right, channel]
                lower = left_weight * pixels[bottom, left, channel] + right_weight * pixels[bottom, right, channel]
                value = (top_weight * upper + bottom_weight * lower) * gains[channel]
                planes[channel, row, column] = min(value, np.float32(1))


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _neighbours(position: np.float32, origin: int, size: int) -> tuple[np.uintp, np.uintp, np.float32, np.float32]:
    """The indices on either side, and their weights. One that lies outside becomes index 0 with no weight."""
    floor = np.floor(position)
    low, high = np.uintp(int(floor) - origin), np.uintp(int(floor) - origin + 1)  # so a negative one is huge
    low_weight, high_weight = np.float32(1) - (position - floor), position - floor
    if low >= np.uintp(size):
        low, low_weight = np.uintp(0), np.float32(0)
    if high >= np.uintp(size):
        high, high_weight = np.uintp(0), np.float32(0)
    return low, high, low_weight, high_weight
