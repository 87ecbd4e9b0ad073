"""From frames on the host to the network's input on the GPU, by `kernels/preprocess.cu`."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from lane_perception.layout import INPUT_HEIGHT, INPUT_WIDTH
from lane_perception.runtime.base import Shot
from lane_perception.runtime.cuda_module import Kernels, Stream
from lane_perception.runtime.gpu_shot import ABSENT, SHOT, describe
from lanestack_core.arrays import Array
from lanestack_core.parallel_copy import ParallelCopier
from lanestack_core.raw import RawFormat, light_table

_UPLOAD_BLOCKS = 64
_REMEMBERED_VIEWS = 32
_TILE = (32, 8)
_SPARE_BYTES = 256  # the upload moves 16 bytes at a time, and a frame of under 4 × 4 pixels is read past its end


@lru_cache(maxsize=16)
def _light_table(raw: RawFormat) -> Tensor:
    return torch.from_numpy(light_table(raw)).cuda()


class _Slot:
    """The buffers of one place in the batch. They are made again only for a larger frame."""

    def __init__(self, record: Array) -> None:
        self._record = record
        self._pinned = self._pixels = torch.empty(0)
        # Which camera has this place changes when another is missing, or out of step.
        self._seen: dict[tuple[object, ...], tuple[Array, Array, Tensor]] = {}

    def prepare(self, shot: Shot) -> tuple[Array, Array]:
        """The pinned memory to fill, and the rows of the frame that go there."""
        pixels = shot.frame.pixels
        facts = (shot.view, shot.raw, shot.frame.encoding, pixels.shape)
        if facts not in self._seen:
            self._seen[facts] = self._describe(shot)
        self._record[:], rows, _ = self._seen[facts]
        return rows, pixels[-len(rows) :]

    def leave_out(self) -> None:
        self._record.view(SHOT)["kind"] = ABSENT

    def _describe(self, shot: Shot) -> tuple[Array, Array, Tensor]:
        """The record's bytes, the pinned rows, and the table that the record points to."""
        pixels, record, light = shot.frame.pixels, describe(shot), _light_table(shot.raw)
        if len(self._seen) == _REMEMBERED_VIEWS:
            self._seen.clear()
        if len(self._pinned) < pixels.nbytes + _SPARE_BYTES:
            self._seen.clear()
            self._pinned = torch.empty(pixels.nbytes + _SPARE_BYTES, dtype=torch.uint8, pin_memory=True)
            self._pixels = torch.empty_like(self._pinned, device="cuda")
        record["pinned"], record["pixels"] = self._pinned.data_ptr(), self._pixels.data_ptr()
        record["light_table"] = light.data_ptr()
        rows: Array = np.ndarray(pixels[record["first_row"] :].shape, pixels.dtype, self._pinned.numpy())
        return np.frombuffer(record.tobytes(), np.uint8), rows, light


class GpuInput:
    """`shots` holds each camera's `SHOT` on the GPU, once the kernels have run."""

    def __init__(self, stream: Stream, cameras: int = 1) -> None:
        self._kernels = Kernels("preprocess", stream)
        self._pinned_shots = torch.zeros((cameras, SHOT.itemsize), dtype=torch.uint8, pin_memory=True)
        self.shots = self._pinned_shots.cuda()
        self._slots = [_Slot(record) for record in self._pinned_shots.numpy()]
        self._copier = ParallelCopier()

    def put(self, shots: Sequence[Shot]) -> None:
        """Copy the rows that each view needs into pinned memory. The kernels must not be running."""
        self._copier.copy([slot.prepare(shot) for slot, shot in zip(self._slots, shots, strict=False)])
        if len(shots) > 1:  # a lone frame's graph reads no other slot
            for slot in self._slots[len(shots) :]:
                slot.leave_out()

    def enqueue(self, images: Tensor) -> None:
        """Fill the first three channels of (cameras, C, INPUT_HEIGHT, INPUT_WIDTH) float16 or float32 images."""
        strides = [images.stride(dimension) for dimension in (0, 1, 3)]
        self.enqueue_at(np.uintp(images.data_ptr()), len(images), 8 * images.element_size(), strides)

    def enqueue_at(self, address: np.uintp, cameras: int, bits: int, strides: Sequence[int]) -> None:
        """The strides are those between images, between channels and between pixels."""
        launch = self._kernels.launch
        launch("upload", (_UPLOAD_BLOCKS, cameras), (256,), self._pinned_shots, self.shots)
        launch("meter", (cameras,), (1024,), self.shots)
        grid = (INPUT_WIDTH // _TILE[0], INPUT_HEIGHT // _TILE[1], cameras)
        launch(f"develop_float{bits}", grid, _TILE, self.shots, address, *strides)

    def close(self) -> None:
        self._copier.close()
