"""A camera that still sends frames, but no longer shows the road."""

import zlib
from dataclasses import replace

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.frame import Frame
from lanestack_core.health.heartbeat import SHORTEST_PATIENCE_S
from lanestack_core.lanes import LaneSet

FROZEN = "the camera is frozen: its picture does not change"
BLINDED = "the camera is blinded: its picture is blank"
_BLOCK, _BLOCKS = 6, (4, 6)  # the picture is sampled at 24 × 36 points
_OF_THE_NOISE, _OF_THE_LEVEL = 0.35, 0.01  # noise alone gives the blocks' means a sixth of its own spread


class PictureCheck:
    """One for each camera. A sensor's noise changes every frame, so equal frames are old ones."""

    def __init__(self) -> None:
        self._sample = b""
        self._checksum: int | None = None
        self._changed_ns = 0

    def check(self, frame: Frame, lanes: LaneSet) -> LaneSet:
        """The frame's lanes, with a `fault` if it has one."""
        sample = _sample(frame)
        frozen = self._unchanged_s(frame, sample.tobytes()) > SHORTEST_PATIENCE_S
        fault = BLINDED if not lanes.lanes and _is_blank(sample) else FROZEN if frozen else ""
        return replace(lanes, fault=fault) if fault and not lanes.fault else lanes

    def _unchanged_s(self, frame: Frame, sample: bytes) -> float:
        """The whole picture is read only while its sample stays the same."""
        checksum = zlib.crc32(np.ascontiguousarray(frame.pixels).data) if sample == self._sample else None
        if checksum is None or self._checksum not in (None, checksum) or frame.stamp_ns < self._changed_ns:
            self._changed_ns = frame.stamp_ns
        self._sample, self._checksum = sample, checksum
        return (frame.stamp_ns - self._changed_ns) / 1e9


def _sample(frame: Frame) -> Array:
    """Of one colour, and in a packed row of the samples' high bits."""
    pixels, cell = frame.pixels, {0: 2, 10: 5, 12: 3}[frame.packed_bits]
    rows, columns = (
        (np.arange(count * _BLOCK) * (size // step) // (count * _BLOCK)) * step
        for count, size, step in zip(_BLOCKS, pixels.shape, (2, cell), strict=False)
    )
    sample = pixels[rows[:, None], columns]
    return np.asarray(sample[..., 1] if sample.ndim == 3 else sample)


def _is_blank(sample: Array) -> bool:
    blocks = sample.reshape(_BLOCKS[0], _BLOCK, _BLOCKS[1], _BLOCK).astype(float)
    means, noise = blocks.mean(axis=(1, 3)), blocks.std(axis=(1, 3)).mean()
    return bool(means.std() <= _OF_THE_NOISE * noise + _OF_THE_LEVEL * means.mean())
