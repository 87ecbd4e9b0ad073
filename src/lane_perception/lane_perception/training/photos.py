"""An endless stream of training batches from labelled pictures."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from lane_perception.datasets import Example
from lane_perception.horizon import convergence
from lane_perception.training.targets import Batch, encode
from lane_perception.training.windows import cut, moved, random_window
from lanestack_core.errors import InputError
from lanestack_core.picture_file import read_picture

_ENDLESS = 2**40


def horizon_of(example: Example, height: int) -> float:
    """By its lanes; failing that, just above their far ends, or in the middle."""
    if found := convergence(example.lanes):
        return min(found.row, 0.85 * height)
    return min(min((lane[-1, 1] for lane in example.lanes), default=0.5 * height), 0.85 * height) - 0.04 * height


def load(samples: Dataset[Any], batch_size: int, first_step: int, workers: int, device: torch.device) -> Iterator[Any]:
    """Batches of `samples`, in which sample n depends on n alone, so that a resumed run sees the same data."""
    loader = DataLoader(
        samples,
        batch_size,
        sampler=range(first_step * batch_size, _ENDLESS),
        num_workers=workers,
        pin_memory=device.type == "cuda",
        worker_init_fn=_one_thread,
    )
    try:
        yield from loader
    except RuntimeError as error:  # how the loader passes on a worker's exception of a type that it cannot rebuild
        _, is_ours, message = str(error).rpartition(f"{InputError.__name__}: ")
        raise (InputError(*message.split(": ", 1)) if is_ours else error) from None


def _one_thread(_worker: int) -> None:
    cv2.setNumThreads(0)


class Photos(Dataset[Any]):
    """Draws examples at random, in proportion to `weights`, and a random window on each.

    With `calibrated`, the horizon is always near its place in the window.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        weights: Sequence[float] | None = None,
        seed: int = 0,
        calibrated: bool = False,
    ) -> None:
        self._examples, self._seed, self._calibrated = examples, seed, calibrated
        self._cumulative = np.cumsum(weights or [1.0] * len(examples)).tolist()

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        dice = random.Random(self._seed * _ENDLESS + index)
        example = dice.choices(self._examples, cum_weights=self._cumulative)[0]
        picture = read_picture(example.image)
        height, width = picture.shape[:2]
        affine = random_window(dice, width, height, horizon_of(example, height), self._calibrated)
        return cut(picture, affine), *encode([moved(lane, affine) for lane in example.lanes]), example.complete

    def batches(self, size: int, first_step: int, workers: int, device: torch.device) -> Iterator[Batch]:
        for tensors in load(self, size, first_step, workers, device):
            pictures, *labels = (tensor.to(device, non_blocking=True) for tensor in tensors)
            yield Batch(pictures.permute(0, 3, 1, 2).to(image_type(device)) / 255, *labels)


def image_type(device: torch.device) -> torch.dtype:
    """Augmentation is bound by memory traffic, so on a GPU it works in half precision."""
    return torch.half if device.type == "cuda" else torch.float
