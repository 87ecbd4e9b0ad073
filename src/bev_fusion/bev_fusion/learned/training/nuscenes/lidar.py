"""Ranges, ground heights and occupancy from one lidar sweep. What stands up and is in no box is of no known class."""

from collections.abc import Sequence

import numpy as np

from bev_fusion.learned.layout import FLOOR_M, LAYERS, UNLABELLED, VOXEL_M, Size, Voxel
from bev_fusion.learned.training.clip import PROBES
from bev_fusion.learned.training.nuscenes.tables import Capture
from bev_fusion.learned.views import View
from lanestack_core.arrays import Array
from lanestack_core.errors import InputError
from lanestack_core.pose import Pose

_FIELDS = 5  # x, y, z, intensity and ring, in float32
_OWN_CAR_M, _PATCH_M, _GROUND_M, _SLOPE, _SHORT_M = 2.5, 2.0, 0.25, 0.06, 0.6


def read_sweep(capture: Capture, base_from_world: Pose) -> tuple[Array, Array]:
    """Where the lidar is, and its (N, 3) points, in `base_link`."""
    numbers, base_from_lidar = np.fromfile(capture.file, np.float32), base_from_world @ capture.world_from_sensor
    if len(numbers) % _FIELDS:
        raise InputError(capture.file, f"does not hold {_FIELDS} float32 numbers for each point")
    points = numbers.reshape(-1, _FIELDS)[:, :3]
    points = points[np.isfinite(points).all(axis=1) & (np.linalg.norm(points, axis=1) > _OWN_CAR_M)]
    return base_from_lidar.translation, base_from_lidar.apply(points)


def log_ranges(points: Array, views: Sequence[View], size: Size) -> Array:
    """Of a point near the middle of each cell of eight pixels, or NaN."""
    ranges = np.full((len(views), size.view_height // 8, size.view_width // 8), np.nan, np.float32)
    for view, own in zip(views, ranges, strict=True):
        columns, rows, level = view.project(points, size).T
        columns, rows = (columns + 0.5) / 8, (rows + 0.5) / 8
        shown = (
            (columns >= 0)
            & (columns < own.shape[1])
            & (rows >= 0)
            & (rows < own.shape[0])
            & (abs(rows % 1 - 0.5) < 0.25)
        )
        np.fmin.at(own, (rows[shown].astype(int), columns[shown].astype(int)), np.log(level[shown]))
    return ranges


def occupancy_labels(
    origin: Array, points: Array, labels: dict[str, Array], size: Size, dice: np.random.Generator
) -> dict[str, Array]:
    """`labels` has the boxes and the drivable cells. Half of the probes are returns, and half lie before them."""
    ends = points[dice.integers(len(points), size=PROBES // 2)] if len(points) else np.full((PROBES // 2, 3), 1e3)
    lengths = np.linalg.norm(ends - origin, axis=1, keepdims=True)
    free = origin + (ends - origin) * np.sqrt(dice.random(lengths.shape)) * (1 - _SHORT_M / lengths)
    probes = np.vstack([ends, free])

    lowest = np.full((len(size.axis(_PATCH_M)),) * 2, np.inf)
    near = points[np.abs(points[:, :2]).max(axis=1) < size.reach_m]
    np.minimum.at(lowest, _cells(near, _PATCH_M, size), near[:, 2])
    lowest[np.abs(lowest) > _GROUND_M + _SLOPE * np.linalg.norm(size.centres(_PATCH_M), axis=2)] = np.nan
    times = round(_PATCH_M / VOXEL_M)
    ground, cells = lowest.repeat(times, 0).repeat(times, 1), _cells(probes, VOXEL_M, size)

    box, is_low = labels["box_cells"][cells].astype(int) - 1, probes[:, 2] < ground[cells] + _GROUND_M
    is_free = np.arange(PROBES) >= len(ends)
    floor = np.where(labels["drivable"][cells], Voxel.ROAD, Voxel.TERRAIN)
    in_box = (box >= 0) & (labels["box_classes"][box] > 0)
    classes = np.select(
        [is_free, is_low, in_box], [Voxel.FREE, floor, Voxel.CAR - 1 + labels["box_classes"][box]], Voxel.UNKNOWN
    )
    outside = (np.abs(probes[:, :2]).max(axis=1) >= size.reach_m) | (probes[:, 2] > FLOOR_M + LAYERS * VOXEL_M)
    return {
        "ground": ground.astype(np.float16),
        "probes": probes.astype(np.float32),
        "probe_classes": np.where(outside | (is_free & is_low), UNLABELLED, classes).astype(np.uint8),
        "probe_flow": np.where(in_box[:, None], labels["boxes"][box, 6:], 0).astype(np.float32),
    }


def _cells(points: Array, cell_m: float, size: Size) -> tuple[Array, ...]:
    return tuple(((points[:, :2] + size.reach_m) / cell_m).clip(0, len(size.axis(cell_m)) - 1).astype(int).T)
