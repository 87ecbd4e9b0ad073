"""The scene's lane graph, packed for kernels, and where on it a pose lies. Lanes are named by their index in it."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.compiled import Indices, Stack, Table, Vector, kernel
from lanestack_core.scene import Lane

_MATCHES = 4
_BESIDE_M = 1.2  # a pose this far outside a lane may still be on its way along it
_BEYOND_M = 1.0
_ASKEW_RAD = 0.9
_USUAL_OFFSET_M, _USUAL_ERROR_RAD = 0.8, 0.2
_FARTHEST_M = 1e4


class Packed(NamedTuple):
    """All lanes' (P, 2) points and their values, end to end. Lane i has those from `first[i]` to `first[i + 1]`."""

    points: Table
    stations: Vector
    half_widths: Vector
    first: Indices


class Match(NamedTuple):
    """`error_rad` is the heading less the lane's, and `misfit` the negative log of how likely the match is."""

    lane: int
    station_m: float
    offset_m: float
    error_rad: float
    half_width_m: float
    misfit: float


class LaneMap:
    """Lanes that have no length, or are not finite, are left out."""

    def __init__(self, lanes: Sequence[Lane]) -> None:
        self._pack([lane for lane in lanes if 2 <= len(lane.centre) == len(lane.half_width_m)])
        if not all(self._sound):
            self._pack([lane for lane, sound in zip(self.lanes, self._sound, strict=True) if sound])
        self.index = {lane.id: index for index, lane in enumerate(self.lanes)}
        self.successors = [[self.index[id] for id in lane.successors if id in self.index] for lane in self.lanes]

    def _pack(self, lanes: list[Lane]) -> None:
        self.lanes = lanes
        points = np.concatenate([np.empty((0, 2)), *(lane.centre for lane in lanes)])
        half_widths = np.concatenate([np.empty(0), *(lane.half_width_m for lane in lanes)])
        first = np.cumsum([0, *(len(lane.centre) for lane in lanes)])
        self.packed = Packed(np.ascontiguousarray(points), np.zeros(len(points)), half_widths, first)
        self._boxes = _measure(self.packed)
        self.lengths_m: list[float] = self.packed.stations[first[1:] - 1].tolist()
        self._sound = [0 < length_m < _FARTHEST_M for length_m in self.lengths_m]

    @cached_property
    def predecessors(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.lanes]
        for lane, successors in enumerate(self.successors):
            for successor in successors:
                found[successor].append(lane)
        return found

    def matches(self, poses: Array) -> list[list[Match]]:
        """For each of (N, 3) x, y and headings, the lanes that it runs along, the likeliest first."""
        found = _match(self.packed, self._boxes, np.ascontiguousarray(poses, float)).tolist()
        return [[Match(int(lane), *rest) for lane, *rest in rows if lane >= 0] for rows in found]

    def trace(self, chain: Sequence[int], stations_m: Array) -> Array:
        """(N, 3) x, y and half widths at rising stations along lanes that follow each other, and straight on beyond."""
        return trace(self.packed, np.array(chain, np.int64), np.ascontiguousarray(stations_m, float))


@kernel
def _measure(lanes: Packed) -> Table:
    """Fills in the stations, which are not finite if anything else is not. Returns the lanes' (L, 4) bounding boxes."""
    boxes = np.empty((len(lanes.first) - 1, 4))
    for lane in range(len(boxes)):
        left = bottom = math.inf
        right = top = -math.inf
        for row in range(lanes.first[lane], lanes.first[lane + 1]):
            x, y, reach = lanes.points[row, 0], lanes.points[row, 1], lanes.half_widths[row] + _BESIDE_M
            left, right, bottom, top = (
                min(left, x - reach),
                max(right, x + reach),
                min(bottom, y - reach),
                max(top, y + reach),
            )
            if row > lanes.first[lane]:
                step = math.sqrt((x - lanes.points[row - 1, 0]) ** 2 + (y - lanes.points[row - 1, 1]) ** 2)
                lanes.stations[row] = lanes.stations[row - 1] + step + 0 * (reach + lanes.half_widths[row - 1])
        boxes[lane, 0], boxes[lane, 1], boxes[lane, 2], boxes[lane, 3] = left, right, bottom, top
    return boxes


@kernel
def _match(lanes: Packed, boxes: Table, poses: Table) -> Stack:
    found = np.full((len(poses), _MATCHES + 1, 6), -1.0)
    for pose in range(len(poses)):
        x, y, count = poses[pose, 0], poses[pose, 1], 0
        for lane in range(len(boxes)):
            if not (boxes[lane, 0] <= x <= boxes[lane, 1] and boxes[lane, 2] <= y <= boxes[lane, 3]):
                continue
            least, nearest, along, offset, beyond = math.inf, 0, 0.0, 0.0, 0.0
            for row in range(lanes.first[lane], lanes.first[lane + 1] - 1):
                length = lanes.stations[row + 1] - lanes.stations[row]
                cos = (lanes.points[row + 1, 0] - lanes.points[row, 0]) / length
                sin = (lanes.points[row + 1, 1] - lanes.points[row, 1]) / length
                east, north = x - lanes.points[row, 0], y - lanes.points[row, 1]
                ahead, left = east * cos + north * sin, north * cos - east * sin
                outside = ahead - min(max(ahead, 0.0), length)
                if outside**2 + left**2 < least:
                    least, nearest, along, offset, beyond = outside**2 + left**2, row, ahead, left, outside
            east = lanes.points[nearest + 1, 0] - lanes.points[nearest, 0]
            north = lanes.points[nearest + 1, 1] - lanes.points[nearest, 1]
            error = (poses[pose, 2] - math.atan2(north, east) + math.pi) % math.tau - math.pi
            half_width = lanes.half_widths[nearest]
            if abs(offset) > half_width + _BESIDE_M or abs(beyond) > _BEYOND_M or abs(error) > _ASKEW_RAD:
                continue
            misfit = ((offset / _USUAL_OFFSET_M) ** 2 + (error / _USUAL_ERROR_RAD) ** 2) / 2 + 10 * abs(beyond)
            place = count
            while place and found[pose, place - 1, 5] > misfit:
                for column in range(6):
                    found[pose, place, column] = found[pose, place - 1, column]
                place -= 1
            match = float(lane), lanes.stations[nearest] + along, offset, error, half_width, misfit
            for column in range(6):
                found[pose, place, column] = match[column]
            count = min(count + 1, _MATCHES)
    return found


@kernel
def trace(lanes: Packed, chain: Indices, stations: Vector) -> Table:
    """See `LaneMap.trace`. The chain ends at its first negative entry."""
    traced = np.empty((len(stations), 3))
    link, row, passed = 0, lanes.first[chain[0]], 0.0
    for index in range(len(stations)):
        while stations[index] - passed >= lanes.stations[row + 1]:
            if row + 2 < lanes.first[chain[link] + 1]:
                row += 1
            elif link + 1 < len(chain) and chain[link + 1] >= 0:
                link, passed = link + 1, passed + lanes.stations[row + 1]
                row = lanes.first[chain[link]]
            else:
                break
        share = (stations[index] - passed - lanes.stations[row]) / max(
            lanes.stations[row + 1] - lanes.stations[row], 1e-9
        )
        for axis in range(2):
            traced[index, axis] = lanes.points[row, axis] + share * (
                lanes.points[row + 1, axis] - lanes.points[row, axis]
            )
        widening = lanes.half_widths[row + 1] - lanes.half_widths[row]
        traced[index, 2] = lanes.half_widths[row] + min(max(share, 0.0), 1.0) * widening
    return traced
