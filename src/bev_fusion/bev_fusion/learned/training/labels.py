"""One frame's boxes and lanes as arrays of a fixed size. This needs no PyTorch, so workers start quickly."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from bev_fusion.learned.lane_graph.language import (
    CROSSING,
    LONGEST_PLAIN_M,
    PLAIN,
    USUAL_HANDLE,
    Link,
    Points,
    Token,
    curves,
    read,
)
from bev_fusion.learned.layout import UNLABELLED, VOXEL_M, Size
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.scene import Lane

FIELD_REACH_M, LINE_SIGMA_M = 1.7, 0.65
_FINE_M, _FAR_M = 0.25, 9.0


def box_labels(boxes: Array, classes: Array, futures: Array, size: Size) -> dict[str, Array]:
    """(N, 8) x, y, length, width, height, yaw, vx and vy, nearest first, with their indices into OBJECT_LABELS.

    `futures` are (N, PATH_STEPS, 2) from where each is now. In the result, class 0 is padding, or a box off the grid.
    """
    boxes, classes, futures = boxes[: size.objects], classes[: size.objects], futures[: size.objects]
    on_grid = np.abs(boxes[:, :2]).max(axis=1, initial=0) < size.reach_m
    return {
        "boxes": _padded(boxes.astype(np.float32), size.objects, 1),
        "box_classes": _padded(((classes + 1) * on_grid).astype(np.uint8), size.objects),
        "box_cells": box_cells(boxes, size).astype(np.uint8),
        "futures": _padded(futures.astype(np.float32), size.objects, np.nan),
    }


def box_cells(boxes: Array, size: Size) -> Array:
    """For each cell of VOXEL_M, 1 + the index of the box that holds its middle, or 0."""
    axis = size.axis(VOXEL_M)
    cells = np.zeros((len(axis), len(axis)), np.int16)
    for index, (x, y, length, width, _, yaw) in enumerate(boxes[:, :6].tolist(), 1):
        reach_m = np.hypot(length, width) / 2
        rows, columns = (slice(*axis.searchsorted([each - reach_m, each + reach_m])) for each in (x, y))
        local = (axis[rows, None] - x + 1j * (axis[columns] - y)) * np.exp(-1j * yaw)
        cells[rows, columns][(np.abs(local.real) <= length / 2) & (np.abs(local.imag) <= width / 2)] = index
    return cells


def lane_labels(lanes: Sequence[Lane], points: Points, sentence: Sequence[Token], size: Size) -> dict[str, Array]:
    """`lane_field` has, for each cell of 1 m, the offset to the nearest centre line outside a junction, that line's
    heading, and the heat of those inside. `lane_points` are x, y, heading, half width, and 1 if plain or 2 if key.
    """
    count, links = size.lane_points, read(sentence)
    kinds, handles = np.zeros((count, count), np.uint8), np.full((count, count, 2), USUAL_HANDLE, np.float16)
    for link in [*_skips(points, links), *links]:
        kinds[link[:2]], handles[link[:2]] = 1 + link.kind, link.handles
    table = np.column_stack([points.places, points.headings]).view(float)
    return {
        "lane_field": _field(
            lanes, curves(points, [each for each in links if each.kind not in (PLAIN, CROSSING)], 48), size
        ),
        "lane_points": _padded(np.column_stack([table, points.half_widths, 1 + points.is_key]).astype("f4"), count),
        "lane_roles": _padded(points.roles.astype(np.uint8), count),
        "lane_attributes": _padded(points.attributes.astype(np.uint8), count, UNLABELLED),
        "lane_links": kinds,
        "lane_handles": handles,
    }


def _skips(points: Points, links: Sequence[Link]) -> list[Link]:
    """Links past plain points, which the decoder takes where it has missed one."""
    onward: dict[int, list[int]] = defaultdict(list)
    for link in links:
        onward[link.source] += [link.target] * (link.kind == PLAIN)
    found = []
    for link in links:
        at = link.target
        for _ in range(3 * (link.kind == PLAIN)):
            if points.is_key[at] or not onward[at]:
                break
            at = onward[at][0]
            if 0 < abs(points.places[at] - points.places[link.source]) < LONGEST_PLAIN_M:
                found.append(Link(link.source, at))
    return found


def _field(lanes: Sequence[Lane], in_junctions: Array, size: Size) -> Array:
    cells, rows = size.centres(1).reshape(-1, 2), [np.zeros((0, 4))]
    for lane in lanes:
        if lane.kind == "road" and lane.turn == "none":
            stations = polyline.stations(lane.centre)
            line = polyline.points_at(lane.centre, np.linspace(0, stations[-1], int(stations[-1] / _FINE_M) + 2))
            rows.append(np.column_stack([line, polyline.normals(line)[:, ::-1] * (1, -1)]))
    line = np.concatenate(rows)
    line = line[np.abs(line[:, :2]).max(axis=1) < size.reach_m + FIELD_REACH_M]
    distances, nearest = _nearest(line[:, :2], cells)
    field, found = np.zeros((len(cells), 5)), np.isfinite(distances)
    field[:, :2], field[found, :4] = _FAR_M, line[nearest[found]]
    field[found, :2] -= cells[found]
    field[:, 4] = np.exp(-0.5 * (_nearest(in_junctions.reshape(-1, 1).view(float), cells)[0] / LINE_SIGMA_M) ** 2)
    return field.T.reshape(5, size.cells, size.cells).astype(np.float16)


def _nearest(points: Array, cells: Array) -> tuple[Array, Array]:
    return KDTree(points).query(cells, distance_upper_bound=FIELD_REACH_M)  # type: ignore[no-any-return]


def _padded(rows: Array, count: int, filler: float = 0) -> Array:
    return np.concatenate([rows, np.full((count - len(rows), *rows.shape[1:]), filler, rows.dtype)])
