"""The layouts that cameras deliver, by their V4L2 codes, and how each becomes a Frame."""

from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.errors import InputError
from lanestack_core.frame import BAYER_PATTERNS, Frame
from lanestack_core.raw import RawFormat
from lanestack_core.rig import RigCamera
from lanestack_core.ros.images import UnreadableImageError, decode_pixels, decoded_frame

_END_OF_JPEG = b"\xff\xd9"
_SMALLEST = 4  # pixels each way, as for an image message


@dataclass(frozen=True)
class PixelFormat:
    """`stored_bits` are a pixel's in memory, or 0 for JPEG. `bits` are a Bayer sample's. `to_bgr` is OpenCV's code."""

    stored_bits: int
    pattern: str | None = None
    bits: int = 0
    to_bgr: int | None = None

    @property
    def packed(self) -> bool:
        return self.stored_bits % 8 != 0

    @property
    def pixels_in_a_group(self) -> int:
        """Neighbours share a byte of their low bits, or in YUV their colour."""
        if self.packed:
            return 8 // (self.bits - 8)
        return 2 if self.stored_bits == 16 and not self.pattern else 1

    def row_bytes(self, width: int) -> int:
        return width * self.stored_bits // 8


# By stored bits and sample bits, in the order of BAYER_PATTERNS.
_BAYER_CODES = {
    (12, 12): ("pRCC", "pBCC", "pGCC", "pgCC"),
    (16, 12): ("RG12", "BG12", "GB12", "BA12"),
    (16, 14): ("RG14", "BG14", "GB14", "GR14"),
    (16, 16): ("RG16", "BYR2", "GB16", "GR16"),
    (10, 10): ("pRAA", "pBAA", "pGAA", "pgAA"),
    (16, 10): ("RG10", "BG10", "GB10", "BA10"),
    (8, 8): ("RGGB", "BA81", "GBRG", "GRBG"),
}

# Where all else is equal, an earlier one is chosen.
PIXEL_FORMATS = {
    "YUYV": PixelFormat(16, to_bgr=cv2.COLOR_YUV2BGR_YUY2),
    "UYVY": PixelFormat(16, to_bgr=cv2.COLOR_YUV2BGR_UYVY),
    "YVYU": PixelFormat(16, to_bgr=cv2.COLOR_YUV2BGR_YVYU),
    "BGR3": PixelFormat(24),
    "RGB3": PixelFormat(24, to_bgr=cv2.COLOR_RGB2BGR),
    "XR24": PixelFormat(32, to_bgr=cv2.COLOR_BGRA2BGR),
    **{
        code: PixelFormat(stored_bits, pattern, bits)
        for (stored_bits, bits), codes in _BAYER_CODES.items()
        for code, pattern in zip(codes, BAYER_PATTERNS, strict=True)
    },
    "MJPG": PixelFormat(0),
    "JPEG": PixelFormat(0),
    "GREY": PixelFormat(8, to_bgr=cv2.COLOR_GRAY2BGR),
}


@dataclass(frozen=True)
class Layout:
    """`stride` is the bytes from one row to the next."""

    format: PixelFormat
    width: int
    height: int
    stride: int

    def frame(self, stamp_ns: int, data: Array) -> Frame:
        """Bayer samples of over 8 bits, and BGR, stay a view of the bytes in `data`."""
        kind = self.format
        if not kind.stored_bits:
            return _decoded_jpeg(stamp_ns, data)
        if min(self.width, self.height) < _SMALLEST or self.width % kind.pixels_in_a_group:
            raise UnreadableImageError(f"{self.width}×{self.height} is no size for a picture in this format")
        row_bytes = kind.row_bytes(self.width)
        if self.stride < row_bytes or data.size < (self.height - 1) * self.stride + row_bytes:
            raise UnreadableImageError(f"{data.size} bytes are too few for {self.width}×{self.height}")
        rows = np.lib.stride_tricks.as_strided(data, (self.height, row_bytes), (self.stride, 1), writeable=False)
        if kind.packed:
            return Frame(stamp_ns, rows, f"bayer_{kind.pattern}{kind.bits}p")
        if kind.pattern:
            words = rows.view(np.uint16) if kind.stored_bits == 16 else rows.astype(np.uint16)
            return Frame(stamp_ns, words, f"bayer_{kind.pattern}16")
        pixels = rows.reshape(self.height, self.width, -1)
        return Frame(stamp_ns, pixels if kind.to_bgr is None else cv2.cvtColor(pixels, kind.to_bgr))


def raw_format(kind: PixelFormat, camera: RigCamera, usual_alignment: Literal["low", "high"] = "low") -> RawFormat:
    """The device knows the depth, save in a 16-bit format, which may hold fewer. The rig knows the rest."""
    raw, stated = camera.raw.format(), camera.raw.model_fields_set
    if not kind.pattern:
        return raw
    bits = raw.bits if kind.bits == 16 and "bits" in stated else kind.bits
    other_depth = "bits" in stated and bits != raw.bits and (raw.black_level or raw.knees)
    if other_depth or (not raw.knees and raw.black_level >= 2**bits - 1):
        raise InputError(camera.source, f"gives {bits} bits, but the rig's raw.black_level or raw.knees are for others")
    alignment = raw.alignment if "alignment" in stated else usual_alignment
    return replace(raw, bits=bits, alignment=alignment if kind.stored_bits == 16 else "low")


def _decoded_jpeg(stamp_ns: int, data: Array) -> Frame:
    # A decoder would fill the missing rows with grey. Cameras pad after the marker, so it need not come last.
    if data.tobytes().rfind(_END_OF_JPEG) < 0:
        raise UnreadableImageError("the JPEG is cut off")
    return decoded_frame(stamp_ns, decode_pixels(data), None)
