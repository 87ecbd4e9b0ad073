"""The recipe of the starter lane model: rendered roads and real frames, with rounds of self-training."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch

from drive_sim.generate.layout import RoadShape
from drive_sim.lane_data.photo_tiles import cut_textures
from drive_sim.lane_data.rendered_roads import RenderedRoads
from lane_perception.datasets import Example
from lane_perception.datasets import read_footage as read_footage
from lane_perception.network.clrnet import ClrNet
from lane_perception.training.loss import LossWeights
from lane_perception.training.photos import Photos
from lane_perception.training.self_labels import self_label
from lane_perception.training.targets import Batch

LOSS_WEIGHTS = LossWeights(score=4, anchor=0.25, iou=4, mask=1)
_REAL_SHARE_AT_FIRST, _REAL_SHARE_WITH_SELF_LABELS = 0.16, 0.3
_TRUSTED_WEIGHT = 2.0


@dataclass(frozen=True)
class RealData:
    """`labelled` frames have every boundary. `footage` has some or none."""

    labelled: Sequence[Example]
    footage: Sequence[Example]
    shapes: Sequence[RoadShape]


def mixed_batches(
    data: RealData, teacher: ClrNet | None, size: int, seed: int, workers: int, device: torch.device
) -> Iterator[Batch]:
    """One round's batches. With a `teacher`, it first labels the footage."""
    footage = self_label(teacher, data.footage, workers) if teacher else [each for each in data.footage if each.lanes]
    real = [*data.labelled, *footage]
    share = _REAL_SHARE_WITH_SELF_LABELS if teacher else _REAL_SHARE_AT_FIRST
    real_size = max(1, round(size * share))
    real_workers = workers * 2 // 5

    # A folder is mostly one camera or one drive, so its share grows only with the square root of its size.
    sizes = Counter(example.image.parent for example in real)
    trust = [_TRUSTED_WEIGHT] * len(data.labelled) + [1.0] * len(footage)
    weights = [weight * sizes[example.image.parent] ** -0.5 for example, weight in zip(real, trust, strict=True)]
    pictures = {example.image: example for example in [*data.footage, *real]}
    roads = RenderedRoads(cut_textures(list(pictures.values())), data.shapes, seed)
    streams = zip(
        Photos(real, weights, seed).batches(real_size, 0, real_workers, device),
        roads.batches(size - real_size, 0, workers - real_workers, device),
        strict=True,
    )
    return (Batch(*map(torch.cat, zip(*parts, strict=True))) for parts in streams)
