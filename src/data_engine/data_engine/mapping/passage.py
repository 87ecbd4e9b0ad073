"""What a drive shows of where it went, without a lane model: its motion, the road's surface and the ground's look."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from data_engine.drive import Drive
from data_engine.mapping.painting import RANGE_M, paint
from data_engine.mapping.ribbon import Ribbon
from data_engine.mapping.spine import spine_of
from data_engine.mapping.surface import Surface
from data_engine.odometry.estimate import Motion, estimate_motion
from data_engine.odometry.pose_track import PoseTrack
from data_engine.odometry.views import View, views_at
from lanestack_core.arrays import Array
from lanestack_core.pose import Pose

_WHEELS = np.array([[0, 0.75, 0], [0, -0.75, 0]])
_WHEEL_SIGMA_M, _ROUGHNESS_M = 0.03, 0.01
_SHOT_EVERY_M = 1.0


@dataclass(frozen=True, eq=False)
class Passage:
    """All in the frame of its `motion`. `stations_m` are those of the keyframes, on the ribbon's spine."""

    motion: Motion
    surface: Surface
    ribbon: Ribbon
    stations_m: Array

    def keyframes_at(self, stations_m: Array) -> Array:
        """The index of the keyframe at which the car first came near each station."""
        reached_m = np.maximum.accumulate(self.stations_m)
        return np.asarray(((reached_m[1:] + reached_m[:-1]) / 2).searchsorted(stations_m))


def trace_passage(drive: Drive, without: Collection[str] = (), mount: Pose | None = None) -> Passage:
    """The arguments are those of `estimate_motion`."""
    motion = estimate_motion(drive, without, mount)
    spine, stations_m = spine_of(motion.keyframes, RANGE_M)
    ground = ground_of(motion.keyframes, motion.ground)
    surface = Surface.fit(spine.points, ground[:, :3], ground[:, 3])
    chosen = spaced(stations_m, _SHOT_EVERY_M)

    def shots(camera: str) -> Iterator[tuple[View, Pose, float]]:
        own = motion.mount if camera == drive.cameras[0] else None
        for index, view in views_at(drive, camera, own, motion.keyframes.stamps_ns[chosen]):
            yield view, motion.track.at(view.frame.stamp_ns), stations_m[chosen[index]]

    cameras = [name for name in drive.cameras if name in motion.sensors]
    return Passage(motion, surface, paint(spine, surface, map(shots, cameras)), stations_m)


def ground_of(keyframes: PoseTrack, seen: Array) -> Array:
    """(N, 4) points and the sigmas of their heights: those that were `seen`, and those that the wheels touched."""
    wheels = np.vstack([keyframes.positions + keyframes.rotations.apply(wheel) for wheel in _WHEELS])
    sigmas_m = np.concatenate([np.hypot(seen[:, 3], _ROUGHNESS_M), np.full(len(wheels), _WHEEL_SIGMA_M)])
    return np.column_stack([np.vstack([seen[:, :3], wheels]), sigmas_m])


def spaced(stations_m: Array, step_m: float) -> Array:
    """The index of the first station in each step."""
    return np.sort(np.unique(stations_m // step_m, return_index=True)[1])
