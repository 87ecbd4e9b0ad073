"""How near a map's lines are to the true ones, after one rigid alignment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from data_engine.odometry.pose_track import PoseTrack
from drive_sim.truth.lanes import evenly
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.pose import Pose

MAPPED_WITHIN_M = 0.3
_STEP_M = 0.02  # of the points that stand for a line, when a distance to it is taken
_LABELLED_M = 5.0, 30.0
_ROUNDS, _FITTED_WITHIN_M = 30, 1.0
_ASIDE = np.array([0.0, 3.0, 0.0])  # a second point of each pose, since a straight path alone leaves the roll open


@dataclass(frozen=True)
class LineScore:
    """`error_m` is the mean distance in 3D from every point of the map to a true line, and None for an empty map."""

    error_m: float | None
    coverage: float
    length_m: float


def score_lines(lines: Sequence[Array], true_lines: Sequence[Array], wanted: Array, world_from_map: Pose) -> LineScore:
    """`coverage` is the share of the (N, 3) `wanted` points that are mapped. The pose is a first guess."""
    if not lines:
        return LineScore(None, 0.0, 0.0)
    points, truth = np.vstack(lines), KDTree(_dense(true_lines))
    for _ in range(_ROUNDS):
        distances_m, nearest = truth.query(world_from_map.apply(points))
        if (near := distances_m < _FITTED_WITHIN_M).sum() > 3:
            world_from_map = _rigid_fit(points[near], truth.data[nearest[near]])
    mapped_m = KDTree(world_from_map.apply(_dense(lines))).query(wanted)[0]
    length_m = sum(polyline.stations(line[:, :2])[-1] for line in lines)
    error_m = truth.query(world_from_map.apply(points))[0].mean()
    return LineScore(float(error_m), float((mapped_m < MAPPED_WITHIN_M).mean()), float(length_m))


def label_errors_m(lines: Sequence[Array], true_lines: Sequence[Array], located: PoseTrack, true: PoseTrack) -> Array:
    """For each pose, the mean distance of the map's lines ahead from the true ones, as the car sees both. Or NaN."""
    points, truth = np.vstack([np.empty((0, 3)), *lines]), KDTree(_dense(true_lines))
    errors_m = []
    for map_from_base, world_from_base in zip(located.poses(), true.poses(), strict=True):
        seen = map_from_base.inverse().apply(points)
        seen = seen[(seen[:, 0] > _LABELLED_M[0]) & (seen[:, 0] < _LABELLED_M[1])]
        errors_m.append(truth.query(world_from_base.apply(seen))[0].mean() if len(seen) else np.nan)
    return np.array(errors_m)


def aligned_by(tracks: Sequence[tuple[PoseTrack, PoseTrack]]) -> Pose:
    """`world_from_map`, from pairs of a trip's poses in the map and its true ones."""
    pairs = [(own.resampled(true.stamps_ns), true) for own, true in tracks]
    ours, theirs = (
        np.vstack([each.positions + each.rotations.apply(side * _ASIDE) for each in own for side in (1, -1)])
        for own in zip(*pairs, strict=True)
    )
    return _rigid_fit(ours, theirs)


def _rigid_fit(ours: Array, theirs: Array) -> Pose:
    turn = Rotation.align_vectors(theirs - theirs.mean(axis=0), ours - ours.mean(axis=0))[0].as_matrix()
    return Pose(turn, theirs.mean(axis=0) - turn @ ours.mean(axis=0))


def _dense(lines: Sequence[Array]) -> Array:
    return np.vstack([evenly(line, int(polyline.stations(line[:, :2])[-1] / _STEP_M) + 2) for line in lines])
