"""Whether the paint that a picture shows lies under its labels. It needs no model, and no paint to be seen."""

from collections.abc import Iterable

import cv2
import numpy as np

from data_engine.labels.projection import SeenLine
from lanestack_core.arrays import Array

_PAINTED = ("solid", "dashed", "double")
_NEAR_M, _STEP_M = 20.0, 0.05
_ACROSS_M = np.arange(-32, 33) * _STEP_M
_FLANK = 6  # steps from the middle of a line, even a double one, to the bare road
_UNDER_M = 0.2
_BRIGHTER = 0.2  # in logarithms of grey levels
_DARKEST = 20.0  # a grey level below which there is mostly noise
_UNBROKEN = np.ones((5, 1), np.uint8)  # a metre of a line's points
_BENEFIT_OF_THE_DOUBT = 10  # points
_USUAL = 0.7  # of the stripes lie under right labels, where sunlight falls through trees


def paint_agreement(grey: Array, fx: float, lines: Iterable[SeenLine], mask: Array | None) -> float:
    """From 0 to 1. A stretch counts against the labels only if a bright stripe runs beside it, and none beneath it.

    `grey` is the (H, W) uint8 picture of a camera that looks along the road, with the focal length `fx`.
    """
    light = np.log(cv2.blur(grey.astype(np.float32), (3, 3)) + _DARKEST)
    if mask is not None:
        light[mask > 0] = np.nan
    under, beside = _BENEFIT_OF_THE_DOUBT, 0
    for seen in lines:
        ahead_m, pixels = seen.ground[seen.shown, 0], seen.pixels[seen.shown]
        near = (ahead_m > 0) & (ahead_m <= _NEAR_M)
        if seen.line.marking in _PAINTED and near.any():
            stripes = _stripes(light, pixels[near], fx / ahead_m[near])
            is_under = stripes[:, np.abs(_ACROSS_M[_FLANK:-_FLANK]) <= _UNDER_M].any(axis=1)
            under, beside = under + int(is_under.sum()), beside + int((stripes.any(axis=1) & ~is_under).sum())
    return min(under / (under + beside) / _USUAL, 1.0)


def _stripes(light: Array, pixels: Array, pixels_a_metre: Array) -> Array:
    """For each of (N, 2) pixels and each step across, whether a stripe that runs the line's way is there."""
    columns = (pixels[:, :1] + pixels_a_metre[:, None] * _ACROSS_M).astype(np.float32)
    rows = np.broadcast_to(pixels[:, 1:], columns.shape).astype(np.float32)
    across = cv2.remap(light, columns, rows, cv2.INTER_NEAREST, borderValue=(np.nan,))
    flanks = np.maximum(across[:, : -2 * _FLANK], across[:, 2 * _FLANK :])
    bright = (across[:, _FLANK:-_FLANK] - flanks > _BRIGHTER).astype(np.uint8)
    return np.asarray(cv2.morphologyEx(bright, cv2.MORPH_OPEN, _UNBROKEN) > 0)
