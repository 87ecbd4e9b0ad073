"""The encodings of `sensor_msgs/Image`. 16-bit Bayer stays raw; all else becomes `bgr8`."""

from typing import NamedTuple

import cv2
import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.frame import BAYER_PATTERNS, Frame
from lanestack_core.limits import excess_size
from lanestack_core.ros import Message
from lanestack_core.sample_depth import SampleDepth

_SMALLEST = 4


class _Layout(NamedTuple):
    """`planes` is the data's size in units of the first plane's, and `cell` the pixels that share their colour."""

    sample_bytes: int
    channels: int
    to_bgr: int | None = None
    cell: tuple[int, int] = (1, 1)
    planes: float = 1


_RAW = {f"bayer_{pattern}16" for pattern in BAYER_PATTERNS}
_LAYOUTS = {
    **dict.fromkeys(_RAW, _Layout(2, 1)),
    **{
        name: _Layout(bits // 8, channels, to_bgr)
        for bits in (8, 16)
        for names, channels, to_bgr in (
            ((f"mono{bits}", f"{bits}uc1"), 1, cv2.COLOR_GRAY2BGR),
            ((f"bgr{bits}", f"{bits}uc3"), 3, None),
            ((f"bgra{bits}", f"{bits}uc4"), 4, None),
            ((f"rgb{bits}",), 3, cv2.COLOR_RGB2BGR),
            ((f"rgba{bits}",), 4, cv2.COLOR_RGB2BGR),
        )
        for name in names
    },
    **dict.fromkeys(["yuv422", "uyvy"], _Layout(1, 2, cv2.COLOR_YUV2BGR_UYVY, (2, 1))),
    **dict.fromkeys(["yuv422_yuy2", "yuyv"], _Layout(1, 2, cv2.COLOR_YUV2BGR_YUY2, (2, 1))),
    "nv12": _Layout(1, 1, cv2.COLOR_YUV2BGR_NV12, (2, 2), planes=1.5),
    "nv21": _Layout(1, 1, cv2.COLOR_YUV2BGR_NV21, (2, 2), planes=1.5),
    "nv24": _Layout(1, 1, planes=3),
    # OpenCV names a pattern by its second row and column.
    "bayer_rggb8": _Layout(1, 1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr8": _Layout(1, 1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg8": _Layout(1, 1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg8": _Layout(1, 1, cv2.COLOR_BayerGB2BGR),
}
# BT.601 in video range, as OpenCV takes the other YUV encodings. It has no such conversion at 4:4:4.
_BGR_FROM_YUV = np.array([[1.164, 2.018, 0, -276.9], [1.164, -0.391, -0.813, 135.5], [1.164, 0, 1.596, -222.9]])


class UnreadableImageError(ValueError):
    """One image is damaged or of an unknown kind. The next may be fine."""


def check_size(width: int, height: int) -> None:
    if min(width, height) < _SMALLEST:
        raise UnreadableImageError(f"{width}×{height} is no size for a picture")
    if excess := excess_size(width, height):
        raise UnreadableImageError(excess)


def unpack_image(message: Message) -> tuple[Array, str]:
    """An Image's samples without their padding and in this machine's byte order, with their encoding."""
    encoding, width, height = message.encoding.lower(), int(message.width), int(message.height)
    if (layout := _LAYOUTS.get(encoding)) is None:
        raise UnreadableImageError(f"the encoding {message.encoding!r:.40} is not supported")
    check_size(width, height)
    if width % layout.cell[0] or height % layout.cell[1]:
        raise UnreadableImageError(f"{width}×{height} is no size for a picture in {encoding}")
    data, step = np.frombuffer(message.data, np.uint8), int(message.step)
    row_bytes, row_count = width * layout.channels * layout.sample_bytes, int(height * layout.planes)
    # Scripts leave the step at zero, and the drivers of planar formats disagree on what it covers.
    if data.size == row_count * row_bytes and (step == 0 or layout.planes > 1):
        step = row_bytes
    if step < row_bytes:
        raise UnreadableImageError(f"a step of {step} bytes is too short for a row of {width} in {encoding}")
    if data.size < row_count * step:
        raise UnreadableImageError(f"the data is too short for {width}×{height} {encoding}")
    if encoding == "nv24":
        return _from_nv24(data, width, height, step), "bgr8"
    rows = np.ascontiguousarray(data[: row_count * step].reshape(row_count, step)[:, :row_bytes])
    word = f"u{layout.sample_bytes}"
    samples = rows.view(f"{'>' if message.is_bigendian else '<'}{word}").astype(word, copy=False)
    return samples if layout.channels == 1 else samples.reshape(height, width, layout.channels), encoding


def to_frame(stamp_ns: int, pixels: Array, encoding: str, depth: SampleDepth | None) -> Frame:
    if encoding in _RAW:
        return Frame(stamp_ns, pixels, encoding)
    layout = _LAYOUTS[encoding]
    if layout.channels == 4:  # before the depth is judged, since alpha is at full scale
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR)
    if pixels.itemsize == 2:
        pixels = (depth or SampleDepth()).to_8_bits(pixels)
    return Frame(stamp_ns, pixels if layout.to_bgr is None else cv2.cvtColor(pixels, layout.to_bgr))


def _from_nv24(data: Array, width: int, height: int, step: int) -> Array:
    luma = data[: height * step].reshape(height, step)[:, :width]
    chroma = data[height * step : 3 * height * step].reshape(height, step, 2)[:, :width]
    return np.asarray(cv2.transform(np.dstack([luma, chroma]), _BGR_FROM_YUV))
