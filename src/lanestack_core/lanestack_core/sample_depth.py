"""Grey and colour pictures of over 8 bits. `mono16` and `bgr16` do not say how many of their bits are in use."""

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.rig import RigRaw

_DEPTHS = (8, 10, 12, 14, 16)


class SampleDepth:
    """The rig's, or else the least that holds every sample so far. It never falls, so the picture does not flicker."""

    def __init__(self, raw: RigRaw | None = None) -> None:
        self.bits = _DEPTHS[0]
        if raw and raw.alignment == "high":
            self.bits = 16
        elif raw and "bits" in raw.model_fields_set:
            self.bits = raw.bits

    def to_8_bits(self, pixels: Array) -> Array:
        needed = int(pixels.max()).bit_length()
        if needed > self.bits:
            self.bits = next(bits for bits in _DEPTHS if bits >= needed)
        return (pixels >> self.bits - 8).astype(np.uint8)
