"""One moment's sparse labels, padded to arrays of a fixed size."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from drive_sim.samples.settings import SampleSettings
from drive_sim.truth.lanes import LocalGraph, evenly, lane_lines
from drive_sim.truth.road_users import in_base_link
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import Control, LaneKind, Marking, SignalColour, Turn
from lanestack_core.pose import Pose

KINDS, TURNS, CONTROLS, MARKINGS = get_args(LaneKind), get_args(Turn), get_args(Control), get_args(Marking)
SIGNALS = (None, *get_args(SignalColour))


def box_tables(bodies: Array, world_from_base: Pose, settings: SampleSettings) -> dict[str, Array]:
    bodies = bodies[: settings.boxes]
    turns, centres, velocities = in_base_link(bodies, world_from_base)
    yaws = np.arctan2(turns[:, 1, 0], turns[:, 0, 0])
    boxes = np.column_stack([centres, bodies["size"], yaws, velocities[:, :2], bodies["yaw_rate"]])
    return {
        "boxes": _padded(boxes.astype(np.float32), settings.boxes),
        "box_classes": _padded(bodies["semantic"].astype(np.uint8), settings.boxes),
        "box_ids": _padded(bodies["id"], settings.boxes),
    }


def lane_tables(local: LocalGraph, settings: SampleSettings) -> dict[str, Array]:
    count = settings.lanes
    lanes = sorted(local.lanelets, key=lambda lane: _distance(lane.centre))[:count]
    lines = sorted(lane_lines(local), key=lambda line: _distance(line.points))[:count]
    rows, links = {lane.id: row for row, lane in enumerate(lanes)}, np.zeros((count, count), bool)
    for lane in lanes:
        links[rows[lane.id], [rows[id] for id in lane.successors if id in rows]] = True
    attributes = [
        (
            KINDS.index(lane.kind),
            TURNS.index(lane.turn),
            CONTROLS.index(lane.control),
            SIGNALS.index(local.signals.get(lane.id)),
        )
        for lane in lanes
    ]
    return {
        "lanes": _curves([lane.centre for lane in lanes], settings),
        "lane_attributes": _padded(np.array(attributes, np.int8).reshape(-1, 4), count, -1),
        "lane_links": links,
        "lines": _curves([line.points for line in lines], settings),
        "line_markings": _padded(np.array([MARKINGS.index(line.marking) for line in lines], np.int8), count, -1),
    }


def _distance(points: Array) -> float:
    return float(np.hypot(points[:, 0], points[:, 1]).min())


def _curves(curves: Sequence[Array], settings: SampleSettings) -> Array:
    points = np.array([evenly(curve, settings.lane_points) for curve in curves], np.float32)
    return _padded(points.reshape(-1, settings.lane_points, 3), settings.lanes)


def _padded(rows: Array, count: int, filler: int = 0) -> Array:
    return np.concatenate([rows, np.full((count - len(rows), *rows.shape[1:]), filler, rows.dtype)])
