"""One round: new labels join the sets, the model is fine-tuned and compared, and promoted if it is better."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from pydantic import BaseModel

from data_engine.folder_lock import locked
from data_engine.jobs import digest
from data_engine.retraining.comparison import DatasetExam, Exam, MinedExam, Result, objections
from data_engine.retraining.keepsakes import kept_pictures, refuse_tested
from data_engine.retraining.sets import Sample, Sets
from data_engine.retraining.split import SIGHT_M
from data_engine.retraining.store import MODEL_FILE, REPORT_FILE, Store
from lane_perception.datasets import Example, read_dataset
from lane_perception.layout import HORIZON_ROW
from lane_perception.model_card import read_card
from lane_perception.model_file import load_model, save_model
from lane_perception.runtime.choice import Device, uses_cuda
from lane_perception.stage import LaneSettings, LaneStage
from lane_perception.training.fine_tuning import Tuning, fine_tune
from lane_perception.training.loop import Report
from lane_perception.training.photos import Photos
from lanestack_core.atomic_file import write_atomically
from lanestack_core.errors import InputError

_WHOLE_LINE_M = 35.0


@dataclass(frozen=True)
class RoundSettings:
    """`tests` are labelled data sets, and `keep` folders of pictures. `tolerance` is in points of an earlier test."""

    model: Path | None = None
    tests: Sequence[Path] = ()
    keep: Sequence[Path] = ()
    tuning: Tuning = field(default_factory=Tuning)
    tolerance: float = 0.5
    device: Device = "auto"


class RoundReport(BaseModel):
    """`results` begin with the newest mined test. `model` is the one to drive with now."""

    format_version: Literal[1] = 1
    promoted: bool
    objections: list[str]
    results: list[Result]
    frames: dict[str, int]
    steps: int
    old_model_sha256: str
    candidate: str
    model: str


def retrain(labels: Sequence[Path], folder: Path, settings: RoundSettings, report: Report) -> RoundReport:
    """`labels` are folders of `lanestack label`, and `folder` is the store."""
    store = Store(folder)
    store.check()
    with locked(folder):
        read_card(old := store.current_model(settings.model))
        device = torch.device("cuda" if uses_cuda(settings.device) else "cpu")
        sets, samples = Sets.load(folder).joined(labels, settings.tuning.seed)
        mined = _mined_exams(samples, labels[0] if labels else folder)
        datasets = [DatasetExam(str(path), read_dataset(path, "test")) for path in settings.tests]
        training = [each for each in samples if each.member.use == "train"]
        tested = [example for exam in datasets for example in exam.examples]
        refuse_tested([each.example for each in training], tested)
        tested += [each.example for exam in mined for each in exam.samples]
        keep = kept_pictures(settings.keep, tested, settings.tuning.seed + 1)
        sets.save(folder)

        candidate = store.next_round() / MODEL_FILE
        network, card = load_model(old)
        fine_tune(network, _photos(training, settings.tuning.seed), keep, settings.tuning, device, report)
        credit = f"{card.training_data}; fine-tuned on {len(training)} model-labelled frames of mined clips"
        save_model(candidate, network, card.model_copy(update={"training_data": credit, "horizon_row": HORIZON_ROW}))

        results = _compare([*mined, *datasets], old, candidate, settings.device)
        refusals = objections(results[0], results[1:], settings.tolerance)
        outcome = RoundReport(
            promoted=not refusals,
            objections=refusals,
            results=results,
            frames=Counter(each.member.use for each in samples),
            steps=settings.tuning.steps,
            old_model_sha256=digest(old),
            candidate=str(candidate),
            model=str(old if refusals else store.promoted),
        )
        write_atomically(candidate.with_name(REPORT_FILE), outcome.model_dump_json(indent=1).encode())
        if outcome.promoted:
            store.promote(candidate.parent)
        return outcome


def _mined_exams(samples: Sequence[Sample], source: Path) -> list[MinedExam]:
    """One for each batch of labels, newest first."""
    if not samples:
        raise InputError(source, "has no frame that is fit for training")
    tests = [each for each in samples if each.member.use == "test"]
    if not tests or not any(each.member.use == "train" for each in samples):
        cause = f"cannot be split into training and test places {SIGHT_M:g} m apart: label clips of more roads"
        raise InputError(source, cause)
    batches = sorted({each.member.batch for each in tests}, reverse=True)
    return [MinedExam(f"mined {batch}", [each for each in tests if each.member.batch == batch]) for batch in batches]


def _photos(training: Sequence[Sample], seed: int) -> Photos:
    """The newest batch has at least half of the draws."""
    newest = max(each.member.batch for each in training)
    count = sum(each.member.batch == newest for each in training)
    weight = max((len(training) - count) / count, 1)
    weights = [weight if each.member.batch == newest else 1.0 for each in training]
    return Photos(list(map(_lesson, training)), weights, seed, calibrated=True)


def _lesson(sample: Sample) -> Example:
    """Lines stop short where the map ends, and the model must not learn to."""
    reaches_m = [np.linalg.norm(sample.camera.ground_points(lane[-1])) for lane in sample.example.lanes]
    stops_short = any(reach_m < _WHOLE_LINE_M for reach_m in reaches_m)  # a line that rises to the horizon has NaN
    return replace(sample.example, complete=sample.example.complete and not stops_short)


def _compare(exams: Sequence[Exam], old: Path, new: Path, device: Device) -> list[Result]:
    """Both files run as they would on the vehicle."""
    settings = [LaneSettings(model=str(path), device=device, online_calibration=False) for path in (old, new)]
    with closing(LaneStage(settings[0])) as before, closing(LaneStage(settings[1])) as after:
        return [exam.compare(before, after) for exam in exams]
