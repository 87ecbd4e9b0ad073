"""The points that a run of keyframes saw, in 3D."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from data_engine.odometry.front_end import Sight
from data_engine.odometry.pose_track import PoseTrack
from lanestack_core.arrays import Array

PIXEL_SIGMA = 0.5
_FAR_M, _NEAREST_M = 300.0, 0.5


@dataclass(frozen=True, eq=False)
class Observations:
    """A row for each time that a point was seen: indices of its sight and its point, and (N, 2) places on z = 1."""

    sights: Sequence[Sight]
    sight: Array
    point: Array
    slopes: Array

    @classmethod
    def of(cls, sights: Sequence[Sight]) -> Observations:
        ids = np.concatenate([np.empty(0, int), *(each.ids for each in sights)])
        slopes = np.concatenate([np.empty((0, 2)), *(each.slopes for each in sights)])
        sight = np.arange(len(sights)).repeat([len(each.ids) for each in sights]) if sights else ids
        return cls(sights, sight, ids, slopes).kept(np.ones(len(ids), bool))

    @property
    def count(self) -> int:
        """Of points."""
        return int(self.point.max(initial=-1)) + 1

    def kept(self, rows: Array) -> Observations:
        """Without the points that are then seen only once. The others are numbered afresh."""
        rows = np.flatnonzero(rows)
        _, point, counts = np.unique(self.point[rows], return_inverse=True, return_counts=True)
        rows = rows[counts[point] > 1]
        point = np.unique(self.point[rows], return_inverse=True)[1]
        return Observations(self.sights, self.sight[rows], point, self.slopes[rows])


@dataclass(frozen=True, eq=False)
class Landmarks:
    """(M, 3) points, (M,) standard deviations of their heights, and the (N,) errors of their observations."""

    points: Array
    height_sigmas_m: Array
    errors_px: Array


def triangulate(seen: Observations, track: PoseTrack, first: int) -> Landmarks:
    """`track` begins at keyframe `first`. A point with too little parallax is put far off."""
    poses = track.poses()
    cameras = [poses[each.keyframe - first] @ each.base_from_camera for each in seen.sights]
    turns = np.reshape([each.rotation for each in cameras], (-1, 3, 3))[seen.sight]
    origins = np.reshape([each.translation for each in cameras], (-1, 3))[seen.sight]
    focals = np.array([each.focal_px for each in seen.sights])[seen.sight]
    rays = np.einsum("nij,nj->ni", turns, np.column_stack([seen.slopes, np.ones(len(origins))]))
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    across, far = np.eye(3) - rays[:, :, None] * rays[:, None], np.zeros((seen.count, 3))
    far[seen.point] = origins + _FAR_M * rays

    ranges_m = np.full(len(rays), 10.0)
    for _ in range(3):
        weighted = across * ((focals / PIXEL_SIGMA / ranges_m) ** 2)[:, None, None]
        information, pull = np.tile(np.eye(3) / _FAR_M**2, (seen.count, 1, 1)), far / _FAR_M**2
        np.add.at(information, seen.point, weighted)
        np.add.at(pull, seen.point, np.einsum("nij,nj->ni", weighted, origins))
        covariances = np.linalg.inv(information)
        points = np.einsum("nij,nj->ni", covariances, pull)
        ranges_m = ((points[seen.point] - origins) * rays).sum(axis=1)
        behind = np.unique(seen.point[~(ranges_m > _NEAREST_M)])
        points[behind], covariances[behind] = far[behind], _FAR_M**2
        ranges_m = np.linalg.norm(points[seen.point] - origins, axis=1).clip(_NEAREST_M)
    errors_px = focals * np.linalg.norm((points[seen.point] - origins) / ranges_m[:, None] - rays, axis=1)
    return Landmarks(points, np.sqrt(covariances[:, 2, 2]), errors_px)


def under_the_car(points: Array, seen: Observations, track: PoseTrack, first: int, foot: Array) -> tuple[Array, Array]:
    """For each point, the keyframe at which the (3,) `foot` is nearest to it, and the point in that `base_link`.

    Time counts as well as place, since a drive may come by the same place again with its odometry drifted.
    """
    last_seen = np.zeros(len(points), int)
    np.maximum.at(last_seen, seen.point, np.array([each.keyframe for each in seen.sights], int)[seen.sight] - first)
    feet, along = track.positions + track.rotations.apply(foot), 0.1 * track.stations_m
    nearest = KDTree(np.column_stack([feet, along])).query(np.column_stack([points, along[last_seen]]))[1]
    turns = track.rotations.as_matrix()[nearest]
    return nearest, np.einsum("nji,nj->ni", turns, points - track.positions[nearest])
