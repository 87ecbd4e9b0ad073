"""A drive's frames, laid on the road's surface as a ribbon."""

from collections.abc import Iterable
from itertools import islice

import cv2
import numpy as np

from data_engine.mapping.ribbon import Ribbon, offsets_within, weighted_blur
from data_engine.mapping.spine import STEP_M, Spine
from data_engine.mapping.surface import Surface
from data_engine.odometry.views import View
from lanestack_core.arrays import Array
from lanestack_core.pose import Pose

RANGE_M = 22.0
_OFFSETS_M = offsets_within(10.0)
_BATCH, _LEAST_BATCH = 40, 8  # views
_SURROUNDINGS = (21, 21)  # cells
_SHARP_PX = 1.5  # of a cell's shorter side in the picture
_STILL = 0.3  # of the change that the road's pixels have from frame to frame
_OUTSIDE = -1e3


def paint(spine: Spine, surface: Surface, shots: Iterable[Iterable[tuple[View, Pose, float]]]) -> Ribbon:
    """`shots` are each camera's views, with the car's pose and station at each."""
    cells = np.zeros((len(spine.points), len(_OFFSETS_M), 3), np.float32)
    for own in map(iter, shots):
        still = None
        while batch := list(islice(own, _BATCH)):
            if len(batch) >= _LEAST_BATCH or not still:
                still = _what_stands_still([view.grey for view, *_ in batch])
            _add_batch(cells, spine, surface, batch, still)
    return Ribbon.of_sums(spine, cells)


def _add_batch(
    sums: Array, spine: Spine, surface: Surface, batch: list[tuple[View, Pose, float]], still: tuple[Array, Array]
) -> None:
    first, last = (pick(station_m for *_, station_m in batch) for pick in (min, max))
    rows = _rows(spine, first - RANGE_M, last + RANGE_M)
    ground = surface.lift(spine.places(np.arange(rows.start, rows.stop)[:, None] * STEP_M, _OFFSETS_M))
    veil, clear = still
    for view, pose, station_m in batch:
        ahead = view.camera.base_from_camera.rotation[0, 2]
        near = _rows(spine, station_m - RANGE_M * (ahead < 0.8), station_m + RANGE_M * (ahead > -0.8))
        if near.stop - near.start > 1:
            points = pose.inverse().apply(ground[near.start - rows.start : near.stop - rows.start])
            sums[near] += _from_above(np.dstack([view.grey, view.grey - veil]), clear, view.camera.project(points))


def _rows(spine: Spine, from_m: float, to_m: float) -> slice:
    return slice(*np.clip([round(from_m / STEP_M), round(to_m / STEP_M)], 0, len(spine.points)).tolist())


def _what_stands_still(greys: list[Array]) -> tuple[Array, Array]:
    """What all these views share, and a mask without the bonnet and the mud, where nothing ever moves."""
    if len(greys) < _LEAST_BATCH:
        return np.zeros_like(greys[0]), np.ones_like(greys[0])
    small = [cv2.resize(each, (160, 90), interpolation=cv2.INTER_AREA) for each in greys]
    detail = np.array([each - cv2.blur(each, (7, 7)) for each in small])
    change = cv2.blur(np.abs(np.diff(detail, axis=0)).mean(axis=0), (3, 3))
    clear = cv2.erode((change > _STILL * np.median(change[len(change) // 2 :])).astype(np.float32), np.ones((3, 3)))
    return np.median(greys[:: max(len(greys) // 20, 1)], axis=0), cv2.resize(clear, greys[0].shape[::-1])


def _from_above(greys: Array, clear: Array, pixels: Array) -> Array:
    """Weighted cells at (H, W, 2) pixels of a picture with two channels. Each is the mean of the pixels it covers."""
    pixels = pixels.astype(np.float32)
    along, across = (np.nan_to_num(np.abs(each)) for each in np.gradient(pixels, axis=(0, 1)))
    pixels = np.nan_to_num(pixels, nan=_OUTSIDE).clip(_OUTSIDE, -10 * _OUTSIDE)
    extent = np.maximum(along, across).clip(0, 50)
    # OpenCV interpolates in steps of 1/32, and the sums are divided by the area that was really summed.
    low, high = (np.rint(32 * (pixels + 0.5 + side * extent.clip(1))) / 32 for side in (-0.5, 0.5))
    sums = cv2.integral(greys, sdepth=cv2.CV_64F)
    corners = [cv2.remap(sums, x[..., 0], y[..., 1], cv2.INTER_LINEAR) for y in (low, high) for x in (low, high)]
    means = (corners[0] - corners[1] - corners[2] + corners[3]) / (high - low).prod(axis=2, keepdims=True)
    seen = ((low >= 0) & (high <= clear.shape[::-1])).all(axis=2) * cv2.remap(clear, pixels, None, cv2.INTER_LINEAR)
    weight = seen * np.minimum(extent.min(axis=2) / _SHARP_PX, 1.5) ** 2
    return np.dstack([*(weight * _contrast(grey, seen) for grey in cv2.split(means.astype(np.float32))), weight])


def _contrast(grey: Array, seen: Array) -> Array:
    """Paint is left out of the second mean, or it would darken the road beside it."""
    brighter = np.maximum(grey - weighted_blur(grey, seen, _SURROUNDINGS), 0)
    return np.asarray(grey - weighted_blur(grey, seen / (1 + np.square(np.square(brighter / 0.2))), _SURROUNDINGS))
