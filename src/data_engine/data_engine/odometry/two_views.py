"""The car's step between two views. All points tell its turn and direction, and those on the road its length."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from data_engine.odometry.flow import Matches, on_road
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.pose import Pose

_TOLERANCES_PX = (8.0, 4.0, 4.0, 2.0, 2.0, 1.0, 0.7, 0.7, 0.7)  # wide at first, so that a poor guess is drawn in
_NUDGE = 1e-4
_INLIER_PX, _NEAREST_M = 1.2, 1.5
_STEEP, _DEEPEST = 0.08, 2.5  # what is seen so far below the horizon is at most so many camera heights down
_TILT_RAD = 0.02  # of the road, as the car sees it
_SLIP = 0.03  # of a step, sideways or upwards
_ROAD_WEIGHT = 0.5  # no road is a plane


@dataclass(frozen=True, eq=False)
class Step:
    """`pose` is `earlier_from_later` of `base_link`. The sigmas are of its turn and of its length."""

    pose: Pose
    sigma_rad: float
    sigma_m: float


@dataclass(frozen=True, eq=False)
class StepFit:
    """`inliers` is (N,), for the matches that fit a still world. `on_road` of them also fit the road's plane."""

    pose: Pose
    inliers: Array
    on_road: int

    @property
    def support(self) -> int:
        return int(self.inliers.sum()) + self.on_road


def fit_step(matches: Matches, camera: Camera, expected: Step, height_sigma_m: float) -> StepFit:
    mount, focal = camera.base_from_camera, camera.lens.fx
    earlier, later = (_unit(camera.rays(pixels)) for pixels in (matches.earlier, matches.later))
    road = on_road(camera, matches.later) & on_road(camera, matches.earlier)
    slip_m = 0.01 + _SLIP * abs(expected.pose.translation[0])
    # The unknowns, in sigmas from what is expected: a turn, a shift, the road's two slopes and the camera's height.
    sigmas = np.array(
        [*[expected.sigma_rad] * 3, expected.sigma_m, slip_m, slip_m, _TILT_RAD, _TILT_RAD, height_sigma_m]
    )

    def errors_px(unknowns: Array) -> Array:
        """(K, N + R) for (K, 9): across each point's epipolar line, and then for those of the road, along it."""
        turns, shifts, planes = np.split(unknowns * sigmas, 3, axis=1)
        rotations = expected.pose.rotation @ Rotation.from_rotvec(turns).as_matrix()
        baselines = (rotations @ mount.translation + expected.pose.translation + shifts - mount.translation)[:, None]
        turned = later @ rotations.swapaxes(1, 2)
        across = _unit(np.cross(baselines + 1e-6, turned))
        descent = planes[:, :2] @ later[road, :2].T - later[road, 2]
        nearness = descent / np.maximum(mount.translation[2] + planes[:, 2:], 0.01)
        if_on_road = _unit(turned[:, road] + nearness[..., None] * baselines)
        along = (np.cross(if_on_road, earlier[road]) * across[:, road]).sum(axis=2)
        return np.asarray(focal * np.hstack([(across * earlier).sum(axis=2), _ROAD_WEIGHT * along]))

    unknowns, identity = np.zeros(len(sigmas)), np.eye(len(sigmas))
    for tolerance_px in _TOLERANCES_PX:  # Gauss-Newton, with Cauchy's loss
        errors, *nudged = errors_px(np.vstack([unknowns, unknowns + _NUDGE * identity]))
        slopes = (np.array(nudged) - errors) / _NUDGE
        weighted = 2 * slopes / (tolerance_px**2 + errors**2)
        unknowns -= np.linalg.solve(weighted @ slopes.T + identity, weighted @ errors + unknowns)
    across_px, along_px = np.split(np.abs(errors_px(unknowns[None])[0]), [len(later)])
    turn, shift, _ = np.split(unknowns * sigmas, 3)
    pose = Pose(expected.pose.rotation @ Rotation.from_rotvec(turn).as_matrix(), expected.pose.translation + shift)
    baseline = pose.apply(mount.translation) - mount.translation
    parallax, widest = (np.linalg.norm(np.cross(earlier, each), axis=1) for each in (later @ pose.rotation.T, baseline))
    inliers = (across_px < _INLIER_PX) & (parallax < widest / _NEAREST_M + _INLIER_PX / focal)
    if_on_road = widest * -later[:, 2] / mount.translation[2]
    inliers &= (later[:, 2] > -_STEEP) | (parallax > if_on_road / _DEEPEST - _INLIER_PX / focal)
    return StepFit(pose, inliers, int((inliers[road] & (along_px < _INLIER_PX / 2)).sum()))


def scaled_step(step: Pose, factor: float) -> Pose:
    """The same motion, kept up for `factor` times as long."""
    turn = Rotation.from_matrix(step.rotation).as_rotvec()
    chord = Rotation.from_rotvec(turn * (factor - 1) / 2).apply(step.translation * factor)
    return Pose(Rotation.from_rotvec(turn * factor).as_matrix(), chord)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))
