"""From predictions on the GPU to lanes on the host, by `kernels/lane_nms.cu` and `kernels/pixels.cu`."""

import numpy as np
import torch
from torch import Tensor

from lane_perception.layout import PRIORS, ROWS
from lane_perception.model_card import MAX_LANES, Decoding
from lane_perception.runtime.base import Found
from lane_perception.runtime.cuda_module import Kernels, Stream
from lane_perception.runtime.lane_nms import KeptLanes
from lanestack_core.lanes import Lane

_KEPT_LANES = np.dtype(
    [
        ("count", "i4"),
        ("finite", "i4"),
        ("priors", "i4", MAX_LANES),
        ("scores", "f4", MAX_LANES),
        ("xs", "f4", (MAX_LANES, ROWS)),
    ]
)
_FACTS = np.dtype([("finite", "i4"), ("length", "i4"), ("score", "f4"), ("bottom_column", "f4")])
_FOUND_LANE = np.dtype([("facts", _FACTS), ("points", "f4", (ROWS, 2))])
_THREADS_PER_PRIOR = 4


class GpuLanes:
    def __init__(self, stream: Stream, cameras: int = 1) -> None:
        self._nms, self._pixels = Kernels("lane_nms", stream), Kernels("pixels", stream)
        self._kept = torch.empty((cameras, _KEPT_LANES.itemsize), dtype=torch.uint8, device="cuda")
        self._pinned = torch.zeros((cameras, MAX_LANES * _FOUND_LANE.itemsize), dtype=torch.uint8, pin_memory=True)
        found = self._pinned.numpy().view(_FOUND_LANE)
        self._facts, self._points = found["facts"], found["points"]

    def enqueue_nms(self, predictions: Tensor | np.uintp, cameras: int, decoding: Decoding) -> None:
        """Choose among (cameras, PRIORS, COLUMNS) float32 predictions."""
        settings = float(decoding.min_score), float(decoding.nms_distance_px), decoding.max_lanes
        self._nms.launch("lane_nms", (cameras,), (_THREADS_PER_PRIOR * PRIORS,), predictions, *settings, self._kept)

    def enqueue_pixels(self, shots: Tensor) -> None:
        """Map the kept lanes into their frames, straight into pinned memory."""
        self._pixels.launch("lane_pixels", (len(shots),), (32, MAX_LANES), self._kept, shots, self._pinned)

    def kept(self, camera: int) -> KeptLanes:
        """What NMS kept, once it has run."""
        kept = self._kept[camera].cpu().numpy().view(_KEPT_LANES)[0]
        count = kept["count"]
        return KeptLanes(kept["priors"][:count], kept["scores"][:count], kept["xs"][:count], bool(kept["finite"]))

    def found(self, camera: int) -> Found:
        """The frame's lanes from left to right, once both kernels have run."""
        lanes = []
        for (finite, length, score, column), points in zip(
            self._facts[camera].tolist(), self._points[camera].astype(float), strict=True
        ):
            if not finite:
                return None
            if length > 1:
                lanes.append((column, Lane(score, points[:length])))
        return tuple(lane for _, lane in sorted(lanes, key=lambda entry: entry[0]))
