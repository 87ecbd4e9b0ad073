"""Lane boundaries as one camera saw them."""

import math
from dataclasses import dataclass

from lanestack_core.arrays import Array
from lanestack_core.camera import Camera


@dataclass(frozen=True, eq=False)
class Lane:
    """`points` are (N, 2) pixels of the camera's own image, nearest first, with N ≥ 2."""

    score: float
    points: Array


@dataclass(frozen=True, eq=False)
class LaneSet:
    """The lanes of one frame, left to right.

    `camera` is the one to project them with: where its mount is assumed, it holds the latest estimate.
    `fault` says why the frame could not be used, and is empty otherwise.
    """

    stamp_ns: int
    camera: Camera
    lanes: tuple[Lane, ...]
    fault: str = ""

    @property
    def is_finite(self) -> bool:
        return math.isfinite(sum(lane.points.sum() + lane.score for lane in self.lanes))
