"""A small grey copy of a frame, for following the picture's motion."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.frame import Frame

_COPIED_PIXELS = 640 * 480
_PIXELS = 400 * 300


@dataclass(frozen=True, eq=False)
class Thumbnail:
    """`green` holds the frame's samples from pixel `origin`, every `step`. Taking them is all that delays the lanes."""

    stamp_ns: int
    green: Array
    origin: tuple[int, int]
    step: int

    @classmethod
    def of(cls, frame: Frame) -> "Thumbnail":
        step = max(1, round((frame.width * frame.height / _COPIED_PIXELS) ** 0.5))
        if frame.bayer_pattern is None:
            return cls(frame.stamp_ns, frame.pixels[::step, ::step, 1].copy(), (0, 0), step)
        # A packed group starts with the top bytes of its samples.
        group, words = {0: (2, 2), 12: (2, 3), 10: (4, 5)}[frame.packed_bits]
        groups, column = max(1, step // group), frame.bayer_pattern.index("g")
        green = frame.pixels[:: groups * group, column :: groups * words].copy()
        return cls(frame.stamp_ns, green, (column, 0), groups * group)

    @cached_property
    def picture(self) -> Array:
        """float32 logarithms, so that a change of exposure only adds a constant."""
        scale = min(1.0, (_PIXELS / self.green.size) ** 0.5)
        width, height = (max(1, round(side * scale)) for side in self.green.shape[::-1])
        small = cv2.resize(self.green.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)
        return np.asarray(np.log(small + np.float32(0.1 * small.mean() + 1)))

    def to_frame(self, points: Array) -> Array:
        """(..., 2) pixels of `picture` to the frame's."""
        return np.asarray(((points + 0.5) * self._shrink - 0.5) * self.step + self.origin)

    def from_frame(self, pixels: Array) -> Array:
        return np.asarray(((pixels - self.origin) / self.step + 0.5) / self._shrink - 0.5)

    @property
    def _shrink(self) -> Array:
        return np.asarray(np.divide(self.green.shape, self.picture.shape)[::-1])
