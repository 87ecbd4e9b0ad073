"""Keyframes, a first guess of their poses, and the points that are followed through them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from data_engine.odometry.flow import Matches, follow, road_likeness
from data_engine.odometry.pose_track import PoseTrack
from data_engine.odometry.reckoning import Reckoning
from data_engine.odometry.two_views import Step, StepFit, fit_step, scaled_step
from data_engine.odometry.views import View
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.pose import Pose

_KEYFRAME_M = 0.7
_LONGEST_WAIT_S, _LONGEST_BLIND_WAIT_S = 1.0, 0.3  # with wheels, and without
_LONGEST_TRACK = 8  # a point creeps a little with each frame
_LEAST_MATCHES, _LEAST_ON_ROAD = 12, 6
_TRIED_SPEEDS_MPS, _FOLLOWED_SPEEDS = np.arange(0.0, 40.0, 1.0), 4
_STANDING_LIKENESS = 0.6
_SEARCH_PERIOD = 5  # keyframes
_SURPRISE_M, _SURPRISE_RAD = 0.15, 0.015  # beyond these, the warp was poor enough to be worth repeating
_ACCELERATION_MPS2, _SWERVE_RADPS = 4.0, 0.2


@dataclass(frozen=True, eq=False)
class Sight:
    """What one camera saw at one keyframe: (N,) ids of points, and their (N, 2) places on the plane z = 1."""

    keyframe: int
    base_from_camera: Pose
    focal_px: float
    ids: Array
    slopes: Array


def height_sigma_m(camera: Camera, has_wheels: bool) -> float:
    """Without wheels the camera's height is the only measure of length, and so is taken as it is given."""
    return 0.001 if not has_wheels else 0.3 if camera.mount_assumed else 0.012


class Tracker:
    """One camera's points. Their ids count up from `first_id`."""

    def __init__(self, first_id: int = 0) -> None:
        self.sights: list[Sight] = []
        self.next_id = first_id
        self._pixels, self._ids, self._ages = np.empty((0, 2)), np.empty(0, int), np.empty(0, int)

    def attempt(self, earlier: View, later: View, expected: Step, has_wheels: bool) -> tuple[Matches, StepFit]:
        matches = follow(earlier, later, expected.pose, self._pixels)
        if len(matches.carried) < _LEAST_MATCHES:
            return matches, StepFit(expected.pose, np.zeros(len(matches.carried), bool), 0)
        fit = fit_step(matches, later.camera, expected, height_sigma_m(later.camera, has_wheels))
        return matches, fit if fit.inliers.sum() >= _LEAST_MATCHES else StepFit(expected.pose, fit.inliers & False, 0)

    def accept(self, matches: Matches, camera: Camera, *keyframes: tuple[int, Pose]) -> None:
        """`keyframes` are the earlier and the later, each with its `base_from_camera`."""
        new = matches.carried < 0
        ids, ages = np.append(self._ids, 0)[matches.carried], np.append(self._ages, 1)[matches.carried] + 1
        ids[new] = self.next_id + np.arange(new.sum())
        self.next_id += int(new.sum())
        seen = (ids[new], matches.earlier[new]), (ids, matches.later)
        for (keyframe, mount), (which, pixels) in zip(keyframes, seen, strict=True):
            self.sights.append(Sight(keyframe, mount, camera.lens.fx, which, camera.lens.unproject(pixels)[:, :2]))
        young = ages < _LONGEST_TRACK
        self._pixels, self._ids, self._ages = matches.later[young], ids[young], ages[young]


class FrontEnd:
    """For the front camera, which chooses the keyframes. Where it sees nothing, the car goes on as is expected."""

    def __init__(self, reckoning: Reckoning) -> None:
        self.tracker, self._reckoning = Tracker(), reckoning
        self._each_second: Pose | None = None
        self._lost_for = 0

    def run(self, views: Iterable[View]) -> PoseTrack:
        stamps_ns, poses, earlier = [], [Pose()], None
        for view in self._keyframes(views):
            stamps_ns.append(view.frame.stamp_ns)
            if earlier:
                matches, fit = self._measure(earlier, view)
                mount, index = view.camera.base_from_camera, len(poses)
                self.tracker.accept(matches[fit.inliers], view.camera, (index - 1, mount), (index, mount))
                self._each_second = scaled_step(fit.pose, 1e9 / (stamps_ns[-1] - stamps_ns[-2]))
                poses.append(poses[-1] @ fit.pose)
            earlier = view
        return PoseTrack.of(stamps_ns, poses)

    def _keyframes(self, views: Iterable[View]) -> Iterator[View]:
        """With the first view and the last."""
        last_ns, held = None, None
        for view in views:
            held = view
            if last_ns is None or self._is_due(last_ns, view.frame.stamp_ns):
                last_ns, held = view.frame.stamp_ns, None
                yield view
        if held:
            yield held

    def _is_due(self, from_ns: int, to_ns: int) -> bool:
        expected, has_wheels = self._expected(from_ns, to_ns)
        overdue = (to_ns - from_ns) * 1e-9 >= (_LONGEST_WAIT_S if has_wheels else _LONGEST_BLIND_WAIT_S)
        unknown = not has_wheels and self._each_second is None
        return overdue or unknown or abs(expected.pose.translation[0]) >= _KEYFRAME_M

    def _expected(self, from_ns: int, to_ns: int) -> tuple[Step, bool]:
        elapsed_s, wheels = (to_ns - from_ns) * 1e-9, self._reckoning.wheel_step(from_ns, to_ns)
        pose, turn = (
            wheels or scaled_step(self._each_second or Pose(), elapsed_s),
            self._reckoning.gyro_turn(from_ns, to_ns),
        )
        sigma_m = 0.005 + (0.01 * abs(pose.translation[0]) if wheels else _ACCELERATION_MPS2 * elapsed_s**2)
        if turn is None:
            return Step(pose, 0.005 + _SWERVE_RADPS * elapsed_s / (4 if wheels else 1), sigma_m), bool(wheels)
        return Step(Pose(turn, pose.translation), 0.001 + 0.005 * elapsed_s, sigma_m), bool(wheels)

    def _measure(self, earlier: View, later: View) -> tuple[Matches, StepFit]:
        expected, has_wheels = self._expected(earlier.frame.stamp_ns, later.frame.stamp_ns)
        best = self._converged(earlier, later, expected, has_wheels)
        self._lost_for = 0 if has_wheels or best[1].on_road >= _LEAST_ON_ROAD else self._lost_for + 1
        if not has_wheels and (self._each_second is None or self._lost_for % _SEARCH_PERIOD == _SEARCH_PERIOD - 1):
            found = max(self._searched(earlier, later, expected), key=lambda attempt: attempt[1].support)
            if found[1].on_road >= _LEAST_ON_ROAD and found[1].support > best[1].support:
                return found
        return best

    def _converged(self, earlier: View, later: View, expected: Step, has_wheels: bool) -> tuple[Matches, StepFit]:
        matches, fit = self.tracker.attempt(earlier, later, expected, has_wheels)
        seems_to_stand = not has_wheels and abs(fit.pose.translation[0]) < _SURPRISE_M
        if seems_to_stand and road_likeness(earlier, later, fit.pose) < _STANDING_LIKENESS:  # only the dirt stands
            return matches, StepFit(fit.pose, fit.inliers & False, 0)
        surprise = expected.pose.inverse() @ fit.pose
        if (
            np.abs(surprise.translation).max() < _SURPRISE_M
            and np.abs(surprise.quaternion[:3]).max() < _SURPRISE_RAD / 2
        ):
            return matches, fit
        return self.tracker.attempt(earlier, later, Step(fit.pose, expected.sigma_rad, expected.sigma_m), has_wheels)

    def _searched(self, earlier: View, later: View, expected: Step) -> Iterator[tuple[Matches, StepFit]]:
        """From the speeds that best lay the one view's road on the other's."""
        elapsed_s = (later.frame.stamp_ns - earlier.frame.stamp_ns) * 1e-9
        steps = [Pose(expected.pose.rotation, np.array([speed * elapsed_s, 0, 0])) for speed in _TRIED_SPEEDS_MPS]
        likeness = np.array([road_likeness(earlier, later, step) for step in steps])
        peaks = np.flatnonzero(likeness == maximum_filter1d(likeness, 3))
        for index in peaks[np.argsort(-likeness[peaks])][:_FOLLOWED_SPEEDS]:
            yield self._converged(earlier, later, Step(steps[index], expected.sigma_rad, 3 * elapsed_s), False)


def track_other_camera(views: Iterable[tuple[int, View]], guess: PoseTrack, tracker: Tracker) -> None:
    """Its views need not have the keyframes' stamps: what the car moves meanwhile counts as part of its mount."""
    last = None
    for index, view in views:
        pose, mount = guess.at(view.frame.stamp_ns), view.camera.base_from_camera
        keyframe = index, guess.at(int(guess.stamps_ns[index])).inverse() @ pose @ mount
        if last:
            earlier, earlier_pose, earlier_keyframe = last
            step = earlier_pose.inverse() @ pose
            matches, fit = tracker.attempt(
                earlier, view, Step(step, 0.003, 0.01 + 0.03 * abs(step.translation[0])), True
            )
            tracker.accept(matches[fit.inliers], view.camera, earlier_keyframe, keyframe)
        last = view, pose, keyframe
