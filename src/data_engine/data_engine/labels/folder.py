"""A folder of labelled drives: where its files lie, and which pictures are fit for training."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ValidationError

from data_engine.jobs.job import RECEIPT, Receipt
from data_engine.labels.records import MODEL_LABELLED, LabelledFrame, Share
from data_engine.labels.verdicts import Decision, Verdict, read_decisions
from lane_perception.datasets import Example, ordered
from lanestack_core.camera import Camera
from lanestack_core.errors import InputError
from lanestack_core.yaml_file import describe

DRIVES, FRAMES, MANIFEST, DECISIONS = "drives", "frames.jsonl", "dataset.json", "decisions.json"
MIN_CONFIDENCE = 0.5


class Manifest(BaseModel):
    format_version: Literal[1] = 1
    labels: Literal["model-labelled"] = MODEL_LABELLED
    min_confidence: Share = MIN_CONFIDENCE
    counts: dict[str, int] = {}


def is_model_labelled(picture: Path) -> bool:
    """Whether it lies in a drive of a label folder."""
    return (picture.parent.parent / FRAMES).is_file()


class LabelFolder:
    """A picture is fit if a person accepted it, or if it is confident enough and nobody rejected it."""

    def __init__(self, path: Path, min_confidence: float | None = None) -> None:
        """By default, the threshold is that with which the lists were last written."""
        if not (path / DRIVES).is_dir():
            raise InputError(path, "is not a folder that `lanestack label` wrote")
        self.path = path
        self.min_confidence = self.manifest().min_confidence if min_confidence is None else min_confidence

    @cached_property
    def drives(self) -> dict[str, str]:
        """Where each was read from, by its name."""
        found = {}
        for path in sorted((self.path / DRIVES).glob(f"[!.]*/{RECEIPT}")):
            try:
                found[path.parent.name] = Receipt.model_validate_json(path.read_bytes()).drive
            except ValidationError as error:
                raise InputError(path, describe(error, Receipt)) from error
        return found

    @cached_property
    def decisions(self) -> dict[tuple[str, str], Decision]:
        """By picture and digest."""
        kept = read_decisions(self.path / DECISIONS) if (self.path / DECISIONS).exists() else []
        return {(each.picture, each.digest): each for each in kept}

    def frames(self) -> Iterator[LabelledFrame]:
        """By drive and instant."""
        for name in self.drives:
            with (path := self.path / DRIVES / name / FRAMES).open("rb") as lines:
                for number, line in enumerate(lines, 1):
                    try:
                        yield LabelledFrame.model_validate_json(line)
                    except ValidationError as error:
                        raise InputError(path, f"line {number}: {describe(error, LabelledFrame)}") from error

    def verdict(self, frame: LabelledFrame) -> Verdict:
        decision = self.decisions.get((frame.picture, frame.digest))
        return decision.verdict if decision else "undecided"

    def is_fit(self, frame: LabelledFrame) -> bool:
        verdict = self.verdict(frame)
        return verdict == "accept" or (verdict == "undecided" and frame.confidence >= self.min_confidence)

    def training_frames(self) -> Iterator[LabelledFrame]:
        """Those of the CULane and TuSimple lists."""
        return (frame for frame in self.frames() if frame.along_road and self.is_fit(frame))

    def example(self, frame: LabelledFrame) -> Example:
        lanes = ordered(np.array(lane.points) for lane in frame.slotted)
        return Example(self.path / frame.picture, lanes, frame.complete)

    @staticmethod
    def camera(frame: LabelledFrame) -> Camera:
        return Camera(frame.camera, frame.lens, frame.base_from_camera.pose())

    def manifest(self) -> Manifest:
        try:
            return Manifest.model_validate_json((self.path / MANIFEST).read_bytes())
        except FileNotFoundError:
            return Manifest()
        except ValidationError as error:
            raise InputError(self.path / MANIFEST, describe(error, Manifest)) from error
