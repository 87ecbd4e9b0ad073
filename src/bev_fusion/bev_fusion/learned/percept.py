"""What the network makes of one frame, on the host."""

import math
from dataclasses import dataclass

import numpy as np

from bev_fusion.learned.lane_graph.language import Points, Token
from bev_fusion.learned.layout import OBJECT_LABELS, PATH_STEP_S, PATH_STEPS, PATHS
from lanestack_core.arrays import Array
from lanestack_core.scene import PredictedPath, RoadUser

_LEAST_SCORE = 0.3
_SCORE, _CENTRE, _SIZE, _CHANCES = 0, np.s_[2:4], np.s_[4:7], 13


@dataclass(frozen=True, eq=False)
class Percept:
    """Grids are [x, y] in cells of VOXEL_M, around the rear axle."""

    drivable: Array  # chances, as are `vehicles`
    vehicles: Array
    ground_m: Array
    in_view: Array  # whether a camera points there, though something may be in the way
    top_m: Array  # over the ground, of what is in a car's way; 0 where nothing is
    is_road_user: Array  # whether that is one
    points: Points
    sentence: list[Token]
    objects: list[RoadUser]  # without ids

    @classmethod
    def of(cls, surface: Array, points: Points, sentence: list[Token], objects: list[RoadUser]) -> "Percept":
        """`surface` is the network's output of that name, without its first axis."""
        drivable, vehicles, ground_m, in_view, top_m, is_user = surface
        return cls(drivable, vehicles, ground_m, in_view > 0, top_m, is_user > 0, points, sentence, objects)


def road_users(rows: Array) -> list[RoadUser]:
    """From the network's output `objects`."""
    rows = rows[np.isfinite(rows).all(axis=1) & (rows[:, _SCORE] >= _LEAST_SCORE)].astype(float)
    rows = rows[np.argsort(-rows[:, _SCORE])]
    centres, (lengths, widths, _), (cos, sin, cos_twice, sin_twice) = (
        rows[:, _CENTRE] @ (1, 1j),
        rows[:, _SIZE].T,
        rows[:, 7:11].T,
    )
    yaws = np.arctan2(sin_twice, cos_twice) / 2
    yaws = np.where(np.cos(yaws) * cos + np.sin(yaws) * sin < 0, yaws - np.copysign(math.pi, yaws), yaws)
    yaws = np.where(lengths < 1.5 * widths, np.arctan2(sin, cos), yaws)  # a pedestrian has no long axis
    local = (centres - centres[:, None]) * np.exp(-1j * yaws[:, None])
    inside = (np.abs(local.real) < 0.6 * lengths[:, None] + 0.2) & (np.abs(local.imag) < 0.6 * widths[:, None] + 0.2)
    repeats = np.triu(inside | inside.T, 1).any(axis=0)
    rows, yaws = rows[~repeats], yaws[~repeats]

    likeliest_first = np.arange(len(rows))[:, None], np.argsort(-rows[:, _CHANCES : _CHANCES + PATHS], axis=1)
    moves = rows[:, _CHANCES + PATHS :].reshape(-1, PATHS, PATH_STEPS, 2)[likeliest_first]
    paths = np.concatenate([0 * moves[:, :, :1], moves], 2) + rows[:, None, None, _CENTRE]
    chances, found = rows[:, _CHANCES:][likeliest_first].tolist(), []
    for row, yaw, ways, shares in zip(rows[:, :_CHANCES].tolist(), yaws.tolist(), paths, chances, strict=True):
        score, label, x, y, length, width, height, *_, vx, vy = row
        own = tuple(map(PredictedPath, ways, [PATH_STEP_S] * PATHS, shares))
        found.append(RoadUser(0, OBJECT_LABELS[int(label)], x, y, yaw, length, width, height, vx, vy, score, own))
    return found
