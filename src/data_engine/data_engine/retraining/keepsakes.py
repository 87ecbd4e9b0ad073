"""The pictures on which a model is to keep its answers, none of which may be in a test."""

from collections.abc import Sequence
from pathlib import Path

from data_engine.jobs import digest
from lane_perception.datasets import Example, read_footage
from lane_perception.training.photos import Photos
from lanestack_core.errors import InputError


def kept_pictures(folders: Sequence[Path], tests: Sequence[Example], seed: int) -> Photos | None:
    """Each folder has an equal share, however large it is."""
    groups = [read_footage(folder) for folder in folders]
    pictures = [example for group in groups for example in group]
    refuse_tested(pictures, tests)
    return Photos(pictures, [1 / len(group) for group in groups for _ in group], seed) if pictures else None


def refuse_tested(training: Sequence[Example], tests: Sequence[Example]) -> None:
    """A test's picture is known by its content, under any name."""
    sizes, digests = {each.image.stat().st_size for each in tests}, {digest(each.image) for each in tests}
    for example in training:
        if example.image.stat().st_size in sizes and digest(example.image) in digests:
            raise InputError(example.image, "is in a test, so it cannot be trained on or kept")
