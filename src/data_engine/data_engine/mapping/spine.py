"""A smooth curve along a road, as the axis of coordinates: a station along it, and an offset to its left."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from data_engine.odometry.pose_track import PoseTrack
from lanestack_core import polyline
from lanestack_core.arrays import Array

STEP_M = 0.1  # between the rows of a ribbon
_SMOOTHING_M = 1.5


@dataclass(frozen=True, eq=False)
class Spine:
    """(N, 2) points. Row i has the station i × STEP_M, and keeps it if the spine is bent a little afterwards."""

    points: Array

    @classmethod
    def through(cls, places: Array) -> Spine:
        places = polyline.cleaned(places)
        points = polyline.points_at(places, np.arange(0, polyline.stations(places)[-1], STEP_M))
        return cls(smoothed(points, _SMOOTHING_M / STEP_M))

    @property
    def length_m(self) -> float:
        return (len(self.points) - 1) * STEP_M

    @cached_property
    def normals(self) -> Array:
        return polyline.normals(self.points)

    @cached_property
    def headings(self) -> Array:
        """(N,), without jumps."""
        return np.unwrap(np.arctan2(-self.normals[:, 0], self.normals[:, 1]))

    def places(self, stations_m: Array, offsets_m: Array) -> Array:
        """(..., 2) for stations and offsets that broadcast. Beyond its ends, the spine runs straight on."""
        rows = np.rint(stations_m / STEP_M).astype(int).clip(0, len(self.points) - 1)
        left, further_m = self.normals[rows], (stations_m - rows * STEP_M)[..., None]
        return np.asarray(self.points[rows] + further_m * left[..., ::-1] * (1, -1) + offsets_m[..., None] * left)

    def locate(self, places: Array, between_m: tuple[float, float] | None = None) -> tuple[Array, Array]:
        """The stations and offsets of (..., 2) places. `between_m` picks one passage of a spine that comes by twice."""
        if between_m is None:
            rows = self._tree.query(places)[1]
        else:
            first, last = np.clip(np.divide(between_m, STEP_M).astype(int), 0, len(self.points) - 1)
            rows = first + KDTree(self.points[first : last + 1]).query(places)[1]
        (x, y), (left_x, left_y) = (
            np.moveaxis(places - self.points[rows], -1, 0),
            np.moveaxis(self.normals[rows], -1, 0),
        )
        return rows * STEP_M + x * left_y - y * left_x, x * left_x + y * left_y

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points)


def smoothed(values: Array, sigma: float) -> Array:
    """(N, K) values blurred along their rows, with their ends and the slopes there kept."""
    margin = round(4 * sigma)
    padded = np.pad(values, ((margin, margin), (0, 0)), "reflect", reflect_type="odd")
    return np.asarray(gaussian_filter1d(padded, sigma, axis=0)[margin:-margin])


def runs(mask: Array) -> list[slice]:
    """Of consecutive true values."""
    edges = np.flatnonzero(np.diff(mask.astype(int), prepend=0, append=0)).tolist()
    return list(map(slice, edges[::2], edges[1::2]))


def spine_of(track: PoseTrack, ahead_m: float) -> tuple[Spine, Array]:
    """The car's path, and `ahead_m` more of its last bend, with each pose's (N,) station. Reversing adds nothing."""
    steps = np.diff(track.positions, axis=0)
    forwards = np.sign((steps * track.rotations[:-1].apply([1.0, 0, 0])).sum(axis=1))
    stations_m = np.concatenate([[0.0], (forwards * np.hypot(*steps[:, :2].T)).cumsum()])
    furthest = np.flatnonzero(np.diff(np.maximum.accumulate(stations_m), prepend=-1) > 0)
    yaws = np.unwrap([pose.yaw for pose in track[furthest].poses()])
    recent_m = 10.0
    bend = (yaws[-1] - np.interp(stations_m.max() - recent_m, stations_m[furthest], yaws)) / recent_m
    onward = np.exp(1j * (yaws[-1] + np.clip(bend, -0.02, 0.02) * np.arange(0.5, ahead_m))).cumsum()
    places = track.positions[furthest, :2]
    return Spine.through(np.vstack([places, places[-1] + np.column_stack([onward.real, onward.imag])])), stations_m
