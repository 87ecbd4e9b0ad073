"""What a map's lanes say of the ground around the car. Of the ground away from them, nothing is known."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from bev_fusion.learned.layout import UNLABELLED, VOXEL_M, Size
from bev_fusion.learned.training.recorded.format import MappedLane
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.pose import Pose
from lanestack_core.scene import Lane

_FINER = 5  # a polygon is filled to its edges' far side, so it is drawn larger and sampled
_BEYOND_KERB_M = 1.5
_SPACING_M = 1.0


class Road:
    def __init__(self, lanes: Sequence[MappedLane], base_from_map: Pose, size: Size) -> None:
        borders = (base_from_map.apply(np.array([lane.left, lane.right])) for lane in lanes)
        self._size, self._near = size, []
        for lane, both in zip(lanes, borders, strict=True):
            stations = polyline.stations(both.mean(axis=0)[:, :2])
            even = np.linspace(0, stations[-1], int(stations[-1] / _SPACING_M) + 2)
            left, right = (np.transpose([np.interp(even, stations, axis) for axis in side.T]) for side in both)
            if stations[-1] > 0 and np.abs(left[:, :2]).max(axis=1).min() < 1.5 * size.reach_m:
                self._near.append((lane, left, right))

    def lanes(self) -> list[Lane]:
        return [
            Lane(
                lane.id,
                (left + right)[:, :2] / 2,
                np.hypot(*(left - right)[:, :2].T) / 2,
                lane.successors,
                left_marking=lane.left_marking,
                right_marking=lane.right_marking,
                turn=lane.turn,
            )
            for lane, left, right in self._near
        ]

    def open_borders(self) -> list[Array]:
        """The (N, 2) points of those that have no line."""
        sides = (zip(both, (lane.left_marking, lane.right_marking), strict=True) for lane, *both in self._near)
        return [border[:, :2] for own in sides for border, marking in own if marking == "none"]

    def drivable(self) -> Array:
        """1 within a lane, 0 in a strip beyond a kerb, and UNLABELLED elsewhere."""
        cells = np.full((len(self._size.axis(VOXEL_M)) * _FINER,) * 2, UNLABELLED, np.uint8)
        for lane, left, right in self._near:
            for border, other, marking in ((left, right, lane.left_marking), (right, left, lane.right_marking)):
                if marking == "kerb":
                    outwards = (border - other) / np.linalg.norm(border - other, axis=1, keepdims=True).clip(1e-3)
                    self._fill(cells, border, border + _BEYOND_KERB_M * outwards, 0)
        for _, left, right in self._near:
            self._fill(cells, left, right, 1)
        return cells[_FINER // 2 :: _FINER, _FINER // 2 :: _FINER].copy()

    def heights(self, drivable: Array) -> Array:
        """Of each drivable cell, from the nearest point along or across a lane, and NaN elsewhere."""
        heights = np.full(drivable.shape, np.nan)
        if self._near:
            shares = np.linspace(0, 1, 5)[:, None, None]
            points = np.vstack([np.vstack(left + shares * (right - left)) for _, left, right in self._near])
            _, nearest = KDTree(points[:, :2]).query(self._size.centres(VOXEL_M)[drivable == 1])
            heights[drivable == 1] = points[nearest, 2]
        return heights

    def _fill(self, cells: Array, one_side: Array, other_side: Array, value: int) -> None:
        corners = (np.vstack([one_side, other_side[::-1]])[:, 1::-1] + self._size.reach_m) / VOXEL_M * _FINER - 0.5
        cv2.fillPoly(cells, [np.rint(corners).astype(np.int32)], (value,))
