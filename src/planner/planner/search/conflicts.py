"""Where along our path each forecast is in the way.

The map is from a place on the other's path to the distances on ours at which the two would touch. It knows nothing of
time, so it holds however either of them brakes or hurries, and a branch needs no geometry of its own.
"""

import math
from typing import NamedTuple

import numpy as np

from lanestack_core.compiled import Stack, Table, Vector, inner, kernel
from lanestack_core.vehicle import Vehicle
from planner.boxes import BoxPose, separation
from planner.others.forecast import CLEARANCE, GHOST, HALF_LENGTH, HALF_WIDTH, SAMPLES, Forecast
from planner.reference import STEP_M
from planner.steering import YAW, X, Y

LOW, HIGH, ALONG = range(3)
BEHIND_US_M = -1e3

_COARSE_ROWS = 4
_HEAD_ON_M = 8.0  # one that crosses the car's present place covers less of its path


class Body(NamedTuple):
    """`middle_m` is ahead of the rear axle."""

    middle_m: float
    half_length: float
    half_width: float

    @classmethod
    def of(cls, vehicle: Vehicle) -> "Body":
        return cls(vehicle.front_m - vehicle.length_m / 2, vehicle.length_m / 2, vehicle.width_m / 2)


@kernel
def conflict_map(path: Table, body: Body, others: Forecast, creeps_m: float) -> Stack:
    """(M, 3, SAMPLES): the LOW and HIGH distance, or infinities, and the cosine ALONG of the angle between the two.

    `path` has a column every STEP_M. LOW is BEHIND_US_M if it would touch the car where that is now. No ghost is in
    the way of the first `creeps_m`. One that comes down the path to the car is in no way at all: waiting would not
    avoid it, and a real one would be in sight on that stretch.
    """
    ours = np.empty((path.shape[1], 4))
    for row in range(len(ours)):
        cos, sin = math.cos(path[YAW, row]), math.sin(path[YAW, row])
        ours[row, 0], ours[row, 1] = path[X, row] + body.middle_m * cos, path[Y, row] + body.middle_m * sin
        ours[row, 2], ours[row, 3] = cos, sin
    found = np.empty((len(others.samples), 3, SAMPLES))
    for index in range(len(found)):
        traits, poses = others.traits[index], others.poses[index]
        along, across = traits[HALF_LENGTH], traits[HALF_WIDTH]
        # One that is already nearer than the clearance is to come no nearer.
        now_m = separation(_pose(ours, 0.0), body.half_length, body.half_width, _pose(poses, 0.0), along, across)
        clear_m = min(traits[CLEARANCE], max(now_m - 0.05, 0.0))
        reach_m = math.hypot(body.half_length, body.half_width) + math.hypot(along, across) + clear_m
        skip_to, nearest = 0, -1
        for sample in range(SAMPLES):
            found[index, LOW, sample], found[index, HIGH, sample], found[index, ALONG, sample] = (
                math.inf,
                -math.inf,
                0.0,
            )
            if not skip_to <= sample < others.samples[index]:
                continue
            theirs = poses[sample, 0], poses[sample, 1], poses[sample, 2], poses[sample, 3]
            nearest, apart_m = _nearest(ours, poses[sample], nearest)
            if apart_m > reach_m:
                skip_to, nearest = sample + int((apart_m - reach_m) / (1.2 * others.spacing[index])), -1
                continue
            low, high, rows = math.inf, -math.inf, int(math.sqrt(reach_m**2 - apart_m**2) / STEP_M) + 2
            last = math.inf
            for row in range(max(nearest - rows, 0), min(nearest + rows + 1, len(ours))):
                gap = separation(_pose(ours, row), body.half_length, body.half_width, theirs, along, across) - clear_m
                if gap < 0:
                    if low == math.inf:
                        low = (row - (gap / (gap - last) if last < math.inf else 1)) * STEP_M if row else BEHIND_US_M
                    high = (row + 1) * STEP_M
                elif last < 0:
                    high = (row - gap / (gap - last)) * STEP_M
                last = gap
            if traits[GHOST] and creeps_m and low > BEHIND_US_M:
                low = max(low, creeps_m)
            found[index, LOW, sample], found[index, HIGH, sample] = low, high
            found[index, ALONG, sample] = ours[nearest, 2] * theirs[2] + ours[nearest, 3] * theirs[3]
        if traits[GHOST] and _comes_down_the_path(found[index, LOW]):
            for sample in range(SAMPLES):
                found[index, LOW, sample], found[index, HIGH, sample] = math.inf, -math.inf
    return found


@inner
def _comes_down_the_path(lows: Vector) -> bool:
    farthest_m = 0.0
    for low in lows:
        if low == BEHIND_US_M:
            return farthest_m > _HEAD_ON_M
        if low < math.inf:
            farthest_m = max(farthest_m, low)
    return False


@inner
def _pose(poses: Table, row: float) -> BoxPose:
    return poses[int(row), 0], poses[int(row), 1], poses[int(row), 2], poses[int(row), 3]


@inner
def _nearest(ours: Table, theirs: Vector, guess: int) -> tuple[int, float]:
    """Downhill from the guess, or from the best of every few rows."""
    least, row = math.inf, guess
    for each in range(0, len(ours) if guess < 0 else 0, _COARSE_ROWS):
        squared = (ours[each, 0] - theirs[0]) ** 2 + (ours[each, 1] - theirs[1]) ** 2
        if squared < least:
            least, row = squared, each
    row = max(row, 0)
    least = (ours[row, 0] - theirs[0]) ** 2 + (ours[row, 1] - theirs[1]) ** 2
    for step in (-1, 1):
        while 0 <= row + step < len(ours):
            squared = (ours[row + step, 0] - theirs[0]) ** 2 + (ours[row + step, 1] - theirs[1]) ** 2
            if not squared < least:
                break
            least, row = squared, row + step
    return row, math.sqrt(least)
