"""One exposure of one camera."""

from dataclasses import dataclass

from lanestack_core.arrays import Array

BAYER_PATTERNS = ("rggb", "bggr", "gbrg", "grbg")


@dataclass(frozen=True, eq=False)
class Frame:
    """`bgr8` pixels are (H, W, 3) uint8. `bayer_<pattern>16` pixels are (H, W) uint16, as the sensor gave them.

    `bayer_<pattern>10p` and `12p` pixels are (H, W × bits / 8) uint8, in MIPI CSI-2's packing. Rows may be padded,
    in that the array is a view with longer strides.
    """

    stamp_ns: int
    pixels: Array
    encoding: str = "bgr8"

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1]) * 8 // (self.packed_bits or 8)

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    @property
    def bayer_pattern(self) -> str | None:
        """The colours of the top-left 2×2 cell, row by row, or None for a developed picture."""
        return self.encoding[6:10] if self.encoding.startswith("bayer_") else None

    @property
    def packed_bits(self) -> int:
        """10 or 12, or 0 where the samples are not packed."""
        return int(self.encoding[10:12]) if self.encoding.endswith("p") else 0
