"""Two models on the same tests, and whether the new one is better."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from pydantic import BaseModel

from data_engine.mining.agreement import lane_offsets, pixel_offsets
from data_engine.retraining.line_errors import LineErrors
from data_engine.retraining.sets import Sample
from lane_perception.datasets import Example
from lane_perception.evaluation.culane import CuLaneMetric
from lane_perception.evaluation.tusimple import TuSimpleMetric
from lane_perception.stage import LaneStage
from lanestack_core.frame import Frame
from lanestack_core.picture_file import read_picture

_LEAST_GAIN, _LEAST_GAIN_POINTS = 0.1, 1.0  # a share of the error, and points of it: less may be chance


class Result(BaseModel):
    """Errors in percent, so lower is better."""

    test: str
    metric: str
    pictures: int
    old: float
    new: float


class Exam(Protocol):
    def compare(self, old: LaneStage, new: LaneStage) -> Result: ...


@dataclass(frozen=True)
class MinedExam:
    """The models get each frame's calibration, as they do on the vehicle."""

    name: str
    samples: Sequence[Sample]

    def compare(self, old: LaneStage, new: LaneStage) -> Result:
        before, after = LineErrors(), LineErrors()
        for sample in self.samples:
            frame = Frame(0, read_picture(sample.example.image))
            labelled = pixel_offsets(sample.camera, sample.example.lanes)
            for stage, errors in ((old, before), (new, after)):
                errors.add(lane_offsets(stage.process(frame, sample.camera)), labelled, sample.example.complete)
        count = len(self.samples)
        return Result(test=self.name, metric="wrong lines", pictures=count, old=before.percent, new=after.percent)


@dataclass(frozen=True)
class DatasetExam:
    """As `lanestack eval lanes` scores it."""

    name: str
    examples: Sequence[Example]

    def compare(self, old: LaneStage, new: LaneStage) -> Result:
        kind, figure = (CuLaneMetric, "f1") if self.examples[0].rows is None else (TuSimpleMetric, "accuracy")
        metrics = kind(), kind()
        for example in self.examples:
            picture = read_picture(example.image)
            for stage, metric in zip((old, new), metrics, strict=True):
                metric.add([lane.points for lane in stage.detect_still(picture)], example, picture.shape[:2])
        before, after = (round(100 - float(str(metric.result()[figure])), 2) for metric in metrics)
        return Result(test=self.name, metric=f"100 - {figure}", pictures=len(self.examples), old=before, new=after)


def objections(mined: Result, earlier: Sequence[Result], tolerance: float) -> list[str]:
    """Why the new model is not promoted. It must gain on the mined test, and lose on no earlier one."""
    gain = max(_LEAST_GAIN * mined.old, _LEAST_GAIN_POINTS)
    stalled = f"{mined.test}: the error went from {mined.old:g} to {mined.new:g}, and must fall by {gain:.3g}"
    return [stalled] * (mined.old - mined.new < gain) + [
        f"{each.test}: the error rose from {each.old:g} to {each.new:g}, by more than {tolerance:g}"
        for each in earlier
        if round(each.new - each.old, 6) > tolerance
    ]
