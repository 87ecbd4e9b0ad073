"""Lane models against the simulator's true lines. Nothing else in the loop reads the truth."""

from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from camera_ingest.sources import Capture
from data_engine.drive import Drive
from data_engine.mining.agreement import is_expected, matches, pixel_offsets
from data_engine.retraining.line_errors import TOLERANCE_M, LineErrors
from lane_perception.datasets import Example, ordered
from lane_perception.evaluation.culane import CuLaneMetric
from lane_perception.stage import LaneStage
from lanestack_cli.autolabel.survey import Survey
from lanestack_cli.autolabel.trips import TripTruth
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera

_REACH_M, _SAME_POINT_M, _EVERY = 50.0, 0.1, 5  # the true lines have a point every 10 cm
_CULANE_WIDTH_PX = 1640


class Score:
    """Of one model. CULane's metric is applied with the pictures enlarged to CULane's width."""

    def __init__(self, model: LaneStage) -> None:
        self._model, self._culane, self._lines, self._frames = model, CuLaneMetric(), LineErrors(), 0

    def add(self, capture: Capture, own: Sequence[Array], beyond: Sequence[Array]) -> None:
        """True lines in pixels. One `beyond` a median need not be found, and is not false either."""
        camera, self._frames = capture.camera, self._frames + 1
        others = pixel_offsets(camera, beyond)
        found = [lane.points for lane in self._model.process(capture.frame, camera).lanes]
        found = [lane for lane in found if not matches(pixel_offsets(camera, [lane]), others, TOLERANCE_M)[0].any()]
        own = [line for line in own if len(pixel_offsets(camera, [line]))]
        self._lines.add(pixel_offsets(camera, found), truth := pixel_offsets(camera, own))
        zoom = _CULANE_WIDTH_PX / camera.lens.width
        labels = Example(Path(), ordered(zoom * line for line in compress(own, is_expected(truth))))
        self._culane.add([zoom * lane for lane in found], labels, (round(zoom * camera.lens.height), _CULANE_WIDTH_PX))

    def result(self) -> dict[str, float]:
        error = round(100 - float(str(self._culane.result()["f1"])), 2)
        return {"error": error, "wrong_lines": self._lines.percent, "lines": self._lines.lines, "frames": self._frames}


def true_lines(survey: Survey, truth: TripTruth, bag: Path) -> Iterator[tuple[Capture, list[Array], list[Array]]]:
    """Each frame, with the lines of the car's carriageway and the others, in pixels."""
    carriageway = KDTree(survey.wanted)
    is_own = np.array([carriageway.query(line.points)[0].min() < _SAME_POINT_M for line in survey.lines])
    for capture in Drive(bag).captures():
        base_from_world = truth.track.at(capture.frame.stamp_ns).inverse()
        lines = [_in_view(capture.camera, base_from_world.apply(line.points[::_EVERY])) for line in survey.lines]
        yield capture, list(compress(lines, is_own)), list(compress(lines, ~is_own))


def _in_view(camera: Camera, line: Array) -> Array:
    pixels = camera.project(line[np.linalg.norm(line, axis=1) < _REACH_M])
    return np.asarray(pixels[((pixels >= 0) & (pixels < (camera.lens.width, camera.lens.height))).all(axis=1)])
