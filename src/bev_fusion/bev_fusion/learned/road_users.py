"""The network's output `objects`, as road users without ids."""

import cmath
import math

import numpy as np

from bev_fusion.learned.layout import OBJECT_LABELS, PATH_STEP_S, PATH_STEPS, PATHS
from lanestack_core.arrays import Array
from lanestack_core.compiled import Table, Vector, inner, kernel
from lanestack_core.scene import PredictedPath, RoadUser

_LEAST_SCORE = 0.3
_SCORE, _X, _Y, _LENGTH, _WIDTH, _YAW, _CHANCES = 0, 2, 3, 4, 5, 7, 13


def road_users(rows: Array) -> list[RoadUser]:
    rows = rows[rows[:, _SCORE] >= _LEAST_SCORE]
    rows = _distinct(rows[(-rows[:, _SCORE]).argsort()].astype(float, order="C"))
    paths, chances = _paths(rows)
    found = []
    for row, ways, shares in zip(rows[:, :_CHANCES].tolist(), paths, chances.tolist(), strict=True):
        score, label, x, y, length, width, height, yaw, *_, vx, vy = row
        own = tuple(map(PredictedPath, ways, [PATH_STEP_S] * PATHS, shares))
        found.append(RoadUser(0, OBJECT_LABELS[int(label)], x, y, yaw, length, width, height, vx, vy, score, own))
    return found


@kernel
def _distinct(rows: Table) -> Table:
    """The finite rows that overlap no earlier one, with the yaw in place of its cosine."""
    is_finite, is_kept = np.empty(len(rows), np.bool_), np.empty(len(rows), np.bool_)
    for index, row in enumerate(rows):
        is_finite[index] = is_kept[index] = math.isfinite(row.sum())
        row[_YAW] = _yaw(row)
        for earlier in range(index):
            if is_finite[earlier] and (_covers(row, rows[earlier]) or _covers(rows[earlier], row)):
                is_kept[index] = False
    return rows[is_kept]


@inner
def _yaw(row: Vector) -> float:
    cos, sin, cos_twice, sin_twice = row[_YAW : _YAW + 4]
    if row[_LENGTH] < 1.5 * row[_WIDTH]:  # a pedestrian has no long axis
        return math.atan2(sin, cos)
    axis = math.atan2(sin_twice, cos_twice) / 2
    return axis - math.copysign(math.pi, axis) if math.cos(axis) * cos + math.sin(axis) * sin < 0 else axis


@inner
def _covers(row: Vector, other: Vector) -> bool:
    local = complex(other[_X] - row[_X], other[_Y] - row[_Y]) * cmath.rect(1.0, -row[_YAW])
    return bool(abs(local.real) < 0.6 * row[_LENGTH] + 0.2 and abs(local.imag) < 0.6 * row[_WIDTH] + 0.2)


@kernel
def _paths(rows: Table) -> tuple[Array, Array]:
    """(N, PATHS, 1 + PATH_STEPS, 2) places and (N, PATHS) chances, the likeliest first."""
    paths, chances = np.empty((len(rows), PATHS, 1 + PATH_STEPS, 2)), np.empty((len(rows), PATHS))
    for index, row in enumerate(rows):
        left, moves = row[_CHANCES : _CHANCES + PATHS].copy(), row[_CHANCES + PATHS :]
        for rank in range(PATHS):
            path = left.argmax()
            chances[index, rank], left[path] = left[path], -math.inf
            for step in range(1 + PATH_STEPS):
                for axis in range(2):
                    move = moves[2 * (path * PATH_STEPS + step - 1) + axis] if step else 0.0
                    paths[index, rank, step, axis] = row[_X + axis] + move
    return paths, chances
