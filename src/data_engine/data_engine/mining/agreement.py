"""Whether two sets of lane boundaries are the same ones, judged on the ground ahead of the car."""

from collections.abc import Iterable

import numpy as np
from scipy.optimize import linear_sum_assignment

from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.lanes import LaneSet

AHEAD_M = np.arange(6.0, 26.0)  # of `base_link`: where lines are compared
_NEIGHBOURS_M = 6.5  # the far boundaries of the next lanes lie within this
_LINES_A_SIDE = 2
_SHARED_PLACES = 4
_UNRELATED_M = 100.0


def offsets(lines: Iterable[Array]) -> Array:
    """(N, 2) lines on the ground as (lines, len(AHEAD_M)) metres to the left, NaN where a line does not reach."""
    rows = []
    for line in lines:
        known = line[np.isfinite(line).all(axis=1)]
        if len(known) > 1:
            x, y = known[np.argsort(known[:, 0])].T
            rows.append(np.interp(AHEAD_M, x, y, left=np.nan, right=np.nan))
    table = np.reshape(rows, (-1, len(AHEAD_M)))
    return np.asarray(table[np.isfinite(table).sum(axis=1) >= _SHARED_PLACES])


def pixel_offsets(camera: Camera, lanes: Iterable[Array]) -> Array:
    """`offsets` of (N, 2) pixels. The ground is taken to be flat, which on a hill bends all lines alike."""
    return offsets(camera.ground_points(lane) for lane in lanes)


def lane_offsets(found: LaneSet) -> Array:
    return pixel_offsets(found.camera, (lane.points for lane in found.lanes))


def line_offsets(camera: Camera, lines: Iterable[Array]) -> Array:
    """`pixel_offsets` of what the camera has in view of (N, 3) lines in `base_link`."""
    size = camera.lens.width, camera.lens.height
    pixels = [camera.project(line) for line in lines]
    return pixel_offsets(camera, (each[((each >= 0) & (each < size)).all(axis=1)] for each in pixels))


def is_expected(lines: Array) -> Array:
    """Which of these `offsets` a lane model must find: the two nearest on each side."""
    beside = lines[np.arange(len(lines)), np.isfinite(lines).argmax(axis=1)]
    nearer = (np.abs(beside) < np.abs(beside)[:, None]) & ((beside > 0) == (beside > 0)[:, None])
    return np.asarray((nearer.sum(axis=1) < _LINES_A_SIDE) & (np.abs(beside) < _NEIGHBOURS_M))


def matches(one: Array, other: Array, tolerance_m: float) -> tuple[Array, Array]:
    """For each line of two sets of `offsets`, whether it has a partner of its own within that mean distance."""
    apart = np.abs(one[:, None] - other[None])
    shared = np.isfinite(apart).sum(axis=2)
    gaps = np.where(shared >= _SHARED_PLACES, np.nansum(apart, axis=2) / np.maximum(shared, 1), _UNRELATED_M)
    rows, columns = linear_sum_assignment(np.where(gaps <= tolerance_m, gaps, _UNRELATED_M))
    close = gaps[rows, columns] <= tolerance_m
    return np.isin(np.arange(len(one)), rows[close]), np.isin(np.arange(len(other)), columns[close])


def disagreements(one: Array, other: Array, tolerance_m: float) -> int:
    """The expected lines of either set that the other lacks. A line in the wrong place counts twice."""
    pairs = zip((one, other), matches(one, other, tolerance_m), strict=True)
    return sum(int((is_expected(lines) & ~matched).sum()) for lines, matched in pairs)
