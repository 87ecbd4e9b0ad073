"""What the cameras cannot see, going by the boxes and the occupancy grid."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lanestack_core.compiled import Indices, Table, kernel
from lanestack_core.vehicle import Vehicle
from planner.others.tracks import Track
from planner.solids import Layer, cell

SEEN, HIDDEN, TAKEN = range(3)
EYE_HEIGHT_M = 1.4

_X, _Y, _YAW, _LENGTH, _WIDTH, _HEIGHT = range(6)
_EYE_SHARE = 0.6  # of the wheelbase, ahead of the rear axle


class Sight(NamedTuple):
    eye_m: float
    boxes: Table
    occupancy: Layer

    @classmethod
    def of(cls, tracks: Sequence[Track], occupancy: Layer, vehicle: Vehicle) -> "Sight":
        boxes = np.array([track[2:8] for track in tracks if track.label != "pedestrian"], float).reshape(-1, 6)
        return cls(_EYE_SHARE * vehicle.wheelbase_m, boxes, occupancy)


@kernel
def look(sight: Sight, points: Table, height_m: float) -> Indices:
    """Whether something so high at each of (N, 2 or more) points is SEEN or HIDDEN, or the place TAKEN by a box."""
    found = np.zeros(len(points), np.int64)
    for box in sight.boxes:
        cos, sin = math.cos(box[_YAW]), math.sin(box[_YAW])
        east, north = sight.eye_m - box[_X], -box[_Y]
        eye = east * cos + north * sin, north * cos - east * sin
        halves = box[_LENGTH] / 2, box[_WIDTH] / 2
        for index in range(len(points)):
            east, north = points[index, 0] - sight.eye_m, points[index, 1]
            ray = east * cos + north * sin, north * cos - east * sin
            enters, leaves = 0.0, math.inf
            for axis in range(2):
                one, other = (-halves[axis] - eye[axis]) / ray[axis], (halves[axis] - eye[axis]) / ray[axis]
                enters, leaves = max(enters, min(one, other)), min(leaves, max(one, other))
            if enters <= 1 <= leaves:
                found[index] = TAKEN
            elif enters < leaves < 1 and box[_HEIGHT] > EYE_HEIGHT_M + enters * (height_m - EYE_HEIGHT_M):
                found[index] = max(found[index], HIDDEN)
    for index in range(len(points) if sight.occupancy.cells.size else 0):
        east, north = points[index, 0] - sight.eye_m, points[index, 1]
        steps = int(math.hypot(east, north) / (0.7 * sight.occupancy.resolution_m)) if found[index] == SEEN else 0
        for step in range(1, steps):
            share = step / steps
            top_m = cell(sight.occupancy, sight.eye_m + share * east, share * north) / 10
            if top_m > EYE_HEIGHT_M + share * (height_m - EYE_HEIGHT_M):
                found[index] = HIDDEN
                break
    return found
