"""Road users as one camera saw them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.camera import Camera

LEFT, TOP, RIGHT, BOTTOM = range(4)


@dataclass(frozen=True)
class Detection:
    """`label` is a `RoadUser`'s, and `box` is left, top, right and bottom in pixels of the camera's own image."""

    label: str
    score: float
    box: tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class DetectionSet:
    """All that a detector found in one frame. Without a `camera`, it is the front one's."""

    stamp_ns: int
    camera: Camera | None
    detections: tuple[Detection, ...]


def box_array(detections: Sequence[Detection]) -> Array:
    """(N, 4)."""
    return np.array([each.box for each in detections], float).reshape(-1, 4)


def areas(boxes: Array) -> Array:
    return np.asarray((boxes[..., RIGHT:] - boxes[..., :RIGHT]).clip(0).prod(axis=-1))


def shared_areas(first: Array, second: Array) -> Array:
    """(N, M) areas that (N, 4) and (M, 4) boxes have in common."""
    near = np.maximum(first[:, None, :RIGHT], second[:, :RIGHT])
    return areas(np.concatenate([near, np.minimum(first[:, None, RIGHT:], second[:, RIGHT:])], axis=-1))
