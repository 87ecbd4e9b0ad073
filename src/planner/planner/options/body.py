"""The way of the rear axle that keeps the whole body in its lane."""

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.vehicle import Vehicle
from planner.reference import STATIONS_M, STEP_M, Reference

_TRAIL = 0.63  # the share of the front's reach at which both ends swing equally wide
_UNNOTICED_M = 0.03
_CLEARANCE_M = 0.35
_AROUND_ROWS = 3


def axle_reference(traced: Array, own_row: int, vehicle: Vehicle) -> Reference:
    """From (N, 3) x, y and half widths of the lane's middle, STEP_M apart. The car is beside `own_row`.

    The middle of the body follows the middle of the lane, and the rear axle trails inside it. Where either end would
    still come near an edge, the way is moved aside.
    """
    centre, rows, trail_m = traced[:, :2], len(traced), _TRAIL * vehicle.front_m
    middle = Reference.along(centre)
    swing_m = np.abs(middle.curvature[:rows]).max() * trail_m**2 / 2
    if swing_m < _UNNOTICED_M:
        return middle.after(own_row * STEP_M)
    way, room_m = middle.trailed(trail_m, rows), (traced[:, 2] - vehicle.width_m / 2 - _CLEARANCE_M).clip(0)
    if 2 * swing_m > room_m.min():
        lane, axle = Reference.exactly(centre), way.points[:rows]
        front = axle + vehicle.front_m * np.exp(1j * way.heading[:rows])
        stations, offsets = lane.locate(np.append(axle, front)[:, None].view(float), rows * STEP_M)
        room_m = np.interp(stations, STATIONS_M[:rows], room_m)
        excess_m = ((offsets - offsets.clip(-room_m, room_m)) * (stations < STATIONS_M[rows - 1])).reshape(2, rows)
        around = np.arange(rows) + np.arange(-_AROUND_ROWS, _AROUND_ROWS + 1)[:, None]
        nearby_m = excess_m.take(around, axis=1, mode="clip")
        way = way.shifted(-nearby_m.max(axis=(0, 1), initial=0) - nearby_m.min(axis=(0, 1), initial=0))
    return way.after(way.locate(centre[None, own_row], 2 * own_row * STEP_M)[0, 0])
