"""The lanes that the model saw in a drive, kept as rays so that a better surface gives better lines."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from data_engine.mapping.surface import Surface
from data_engine.odometry.pose_track import PoseTrack
from lanestack_core.arrays import Array
from lanestack_core.lanes import LaneSet
from lanestack_core.pose import Pose

NEAREST_M, FURTHEST_M = 2.0, 24.0
_RAYS = 16
_LEAST_SPAN_M = 3.0


@dataclass(frozen=True, eq=False)
class Sightings:
    """For each of N lanes: its keyframe, and (N, 16, 3) rays from the camera, along `base_link`'s axes.

    `shares_m` is how much of the drive each one's frame stands for.
    """

    keyframes: Array
    shares_m: Array
    rays: Array

    @classmethod
    def of(cls, found: Iterable[tuple[int, float, LaneSet]]) -> Sightings:
        """From keyframes' indices, shares and lanes."""
        about, rays = [], []
        for keyframe, share_m, lanes in found:
            for lane in lanes.lanes:
                places = lanes.camera.ground_points(lane.points) - lanes.camera.base_from_camera.translation[:2]
                places = places[np.isfinite(places).all(axis=1)]
                ranges_m = np.maximum.accumulate(np.hypot(*places.T))
                if len(places) < 2 or min(ranges_m[-1], FURTHEST_M) - max(ranges_m[0], NEAREST_M) < _LEAST_SPAN_M:
                    continue
                wanted_m = np.linspace(max(ranges_m[0], NEAREST_M), min(ranges_m[-1], FURTHEST_M), _RAYS)
                down = np.full(_RAYS, -lanes.camera.base_from_camera.translation[2])
                about.append((keyframe, share_m))
                rays.append(np.column_stack([*(np.interp(wanted_m, ranges_m, axis) for axis in places.T), down]))
        keyframes, shares_m = np.reshape(about, (-1, 2)).T
        return cls(keyframes.astype(int), shares_m, np.reshape(rays, (-1, _RAYS, 3)).astype(np.float32))

    def __getitem__(self, rows: Array) -> Sightings:
        return Sightings(self.keyframes[rows], self.shares_m[rows], self.rays[rows])

    def on(self, surface: Surface, keyframes: PoseTrack, mount: Pose) -> Iterator[tuple[int, Array, Array]]:
        """Each one's index, its (M, 2) places and their (M,) ranges."""
        poses = keyframes.poses()
        for keyframe in np.unique(self.keyframes):
            own, origin = np.flatnonzero(self.keyframes == keyframe), poses[keyframe].apply(mount.translation)
            points = surface.cast(origin, self.rays[own].reshape(-1, 3) @ poses[keyframe].rotation.T)
            for index, places in zip(own.tolist(), points[:, :2].reshape(-1, _RAYS, 2), strict=True):
                if len(places := places[np.isfinite(places).all(axis=1)]) > 1:
                    yield index, places, np.linalg.norm(places - origin[:2], axis=1)
