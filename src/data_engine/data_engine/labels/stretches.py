"""Stretches of a drive that were taken for a like road. A picture there may fit its labels, but only by chance."""

import numpy as np

from data_engine.labels.lane_labels import PAINT_DOUBT
from data_engine.labels.records import LabelledFrame
from lanestack_core import polyline
from lanestack_core.arrays import Array

_AROUND_M = 30.0
_MOSTLY_BESIDE = 0.5


def highest_agreements(places: Array, agreements: Array) -> Array:
    """For a camera's (N, 2) places and (N,) paint agreements: 1, or the median nearby where that is low."""
    stations_m = polyline.stations(places)
    firsts, lasts = stations_m.searchsorted([stations_m - _AROUND_M, stations_m + _AROUND_M])
    usual = np.array([np.median(agreements[first:last]) for first, last in zip(firsts, lasts, strict=True)])
    return np.where(usual < _MOSTLY_BESIDE, usual, 1)


def doubted(frame: LabelledFrame, factor: float) -> LabelledFrame:
    lanes = [lane.model_copy(update={"confidence": round(lane.confidence * factor, 3)}) for lane in frame.lanes]
    confidence = round(frame.confidence * factor, 3)
    return frame.model_copy(update={"lanes": lanes, "confidence": confidence, "doubt": f"{PAINT_DOUBT} nearby"})
