"""A lane that seems to go on out of view, where the road beside it is seen to, may have no road left under it."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bev_fusion.learned.lane_graph.to_lanes import OUT_OF_VIEW
from bev_fusion.learned.layout import VOXEL_M
from bev_fusion.learned.ledger import Instant
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.scene import Lane

_SURE_WITHIN_M, _LAST_M, _BEYOND_M = 46.0, 30.0, 10.0
_ACROSS_M, _WHEELS_M = np.arange(-5, 5.1, VOXEL_M), 1.1  # from the middle of the lane
_UNDER_THE_CAR_M = _ACROSS_M[np.abs(_ACROSS_M) < _WHEELS_M]
_WHOLE_M, _LOST_M = 0.6, 1.5  # of the road's width
_OFF_THE_ROAD, _REMEMBERED_S = 0.5, 2.0


class DeadEnds:
    """The place is remembered for a while, since a taper far ahead shows in some frames and not in others."""

    def __init__(self) -> None:
        self.is_near = False
        self._seen_s, self._place, self._heading = -math.inf, 0j, 0j  # in `odom`

    def cut(self, lanes: Sequence[Lane], drivable: Array, now: Instant) -> tuple[Lane, ...]:
        """`drivable` is the grid of chances. Such a lane ends where it is still whole, to be left in time."""
        here, turn = complex(now.x, now.y), cmath.rect(1, now.yaw)
        beside = {id for lane in lanes for id in (lane.left_neighbour, lane.right_neighbour)}
        beside |= {id for lane in lanes if lane.id in beside for id in lane.successors}
        for lane in lanes:
            if lane.successors == (OUT_OF_VIEW,) and lane.id in beside and (end := _end(lane, drivable)):
                self._seen_s, self._place, self._heading = now.time_s, here + end[0] * turn, end[1] * turn
        self.is_near = 0 <= now.time_s - self._seen_s <= _REMEMBERED_S
        if not self.is_near:
            return tuple(lanes)
        return tuple(_ended(lane, (self._place - here) / turn, self._heading / turn) for lane in lanes)


def _ended(lane: Lane, place: complex, heading: complex) -> Lane:
    """At that place, if it comes there, or stops just short of it."""
    local = (lane.centre @ (1, 1j) - place) / heading
    kept = int((local.real <= 0).sum())
    goes_on = kept == len(local) and lane.successors != (OUT_OF_VIEW,)
    if lane.kind != "road" or goes_on or kept < 2 or local[-1].real < local[0].real:
        return lane
    if abs(local[kept - 1].imag) > _WHEELS_M or local[kept - 1].real < -_BEYOND_M:
        return lane
    return replace(lane, centre=lane.centre[:kept], half_width_m=lane.half_width_m[:kept], successors=())


def _end(lane: Lane, drivable: Array) -> tuple[complex, complex] | None:
    """The place and the heading from which the road narrows under it."""
    if not 0 < lane.centre[-1, 0] < _SURE_WITHIN_M or abs(lane.centre[-1, 1]) > _SURE_WITHIN_M / 2:
        return None
    own = polyline.stations(lane.centre)
    stations = np.arange(max(own[-1] - _LAST_M, 0), own[-1] + _BEYOND_M)
    onward = (lane.centre[-1] - lane.centre[-2]) / (own[-1] - own[-2])
    wheels = lane.centre[-1] + (stations[-1] - own[-1]) * onward + _UNDER_THE_CAR_M[:, None] * (-onward[1], onward[0])
    if _chances(wheels, drivable).min() > _OFF_THE_ROAD:
        return None
    line = polyline.points_at(lane.centre, stations) + (stations - own[-1]).clip(0)[:, None] * onward
    across = line[:, None] + polyline.normals(line)[:, None] * _ACROSS_M[:, None]
    widths_m = _chances(across, drivable).sum(axis=1) * VOXEL_M
    lost_m = np.sort(widths_m[: len(widths_m) // 3])[len(widths_m) // 6] - widths_m
    if lost_m[-1] < _LOST_M:
        return None
    row = max(np.flatnonzero(lost_m < _WHOLE_M)[-1], 1)
    before, place = line[row - 1 : row + 1] @ (1, 1j)
    return place, (place - before) / abs(place - before)


def _chances(places: Array, drivable: Array) -> Array:
    cells = (places / VOXEL_M + len(drivable) / 2).astype(int).clip(0, len(drivable) - 1)
    return np.asarray(drivable[cells[..., 0], cells[..., 1]])
