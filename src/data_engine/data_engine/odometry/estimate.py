"""A drive's trajectory, from whichever of cameras, IMU and wheels it has."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import RotationSpline

from data_engine.drive import Drive
from data_engine.odometry.front_end import FrontEnd, Sight, Tracker, height_sigma_m, track_other_camera
from data_engine.odometry.landmarks import triangulate, under_the_car
from data_engine.odometry.pose_track import PoseTrack
from data_engine.odometry.reckoning import Reckoning
from data_engine.odometry.smoother import SensorErrors, Window, smooth
from data_engine.odometry.views import views, views_at
from lanestack_core.arrays import Array
from lanestack_core.calibration import camera_assumptions
from lanestack_core.errors import InputError
from lanestack_core.pose import Pose

PERIOD_NS = 10_000_000
_WINDOW, _OVERLAP = 160, 20  # keyframes
_LONGEST_GAP_S = 10.0
_GROUND_ASIDE_M, _GROUND_AHEAD_M, _GROUND_HEIGHT_M, _GROUND_SIGMA_M = 7.0, 20.0, 0.3, 0.06
_LEAST_POINTS = 8


@dataclass(frozen=True, eq=False)
class Motion:
    """In a frame with its origin and heading at the drive's start. It is level if there is an IMU.

    `track` has 100 poses a second. `ground` is (N, 5): points near the road, the sigmas of their heights, and the
    keyframes that they are nearest to.
    `mount` is the front camera's, with its height as measured. `tracked` is the share of keyframes that saw enough.
    """

    track: PoseTrack
    keyframes: PoseTrack
    ground: Array
    mount: Pose
    sensors: tuple[str, ...]
    tracked: float


def estimate_motion(drive: Drive, without: Collection[str] = (), mount: Pose | None = None) -> Motion:
    """`without` may hold "imu" and "wheels", which are then not even read. `mount` replaces the front camera's."""
    reckoning = Reckoning([] if "wheels" in without else drive.odometry(), [] if "imu" in without else drive.imu())
    drive.warnings += reckoning.warnings
    front, frames = FrontEnd(reckoning), views(drive, drive.cameras[0], mount)
    first = next(frames)
    drive.warnings += camera_assumptions(first.source).values()
    guess = front.run(chain([first], frames))
    _check(drive, guess)
    sights, cameras = _all_sights(drive, guess, front.tracker)
    spans = list(pairwise(guess.stamps_ns.tolist()))
    has_wheels, has_imu = (any(read(*span) for span in spans) for read in (reckoning.wheel_step, reckoning.imu_samples))
    tracked = len({each.keyframe for each in sights if len(each.ids) >= _LEAST_POINTS}) / len(guess)
    if not has_wheels and tracked < 0.5:
        raise InputError(drive.path, "has no odometry, and its pictures show too little to follow the car by")

    mount = first.camera.base_from_camera
    foot, sigma_m = mount.translation * (1, 1, 0), height_sigma_m(first.camera, has_wheels)
    parts, grounds, heights_m = zip(*_smoothed(guess, sights, reckoning, foot, sigma_m), strict=True)
    lowered = Pose.from_euler(z=-float(np.median(heights_m)))
    keyframes = PoseTrack.of(guess.stamps_ns, [pose @ lowered for part in parts for pose in part.poses()])
    sensors = (*cameras, *["imu"] * has_imu, *["wheels"] * has_wheels)
    return Motion(
        _filled_in(keyframes, reckoning), keyframes, np.vstack(grounds), lowered.inverse() @ mount, sensors, tracked
    )


def _check(drive: Drive, guess: PoseTrack) -> None:
    if len(guess) < 2:
        raise InputError(drive.path, "has only one frame, and odometry needs two")
    if (gap_s := np.diff(guess.stamps_ns).max() * 1e-9) > _LONGEST_GAP_S:
        raise InputError(drive.path, f"has no frame for {gap_s:.0f} s: cut it there into two drives")


def _all_sights(drive: Drive, guess: PoseTrack, front: Tracker) -> tuple[list[Sight], list[str]]:
    """Those of all cameras whose mounts are known, and those cameras' names."""
    trackers = {drive.cameras[0]: front}
    for name in drive.cameras[1:]:
        near = views_at(drive, name, None, guess.stamps_ns)
        if (first := next(near, None)) is None or first[1].camera.mount_assumed or first[1].camera.lens_assumed:
            drive.warnings.append(f"the camera {name} is not used: it has no calibration, or no frame near the front's")
            continue
        trackers[name] = Tracker(max(each.next_id for each in trackers.values()))
        track_other_camera(chain([first], near), guess, trackers[name])
    return [sight for tracker in trackers.values() for sight in tracker.sights], list(trackers)


def _smoothed(
    guess: PoseTrack, sights: list[Sight], reckoning: Reckoning, foot: Array, sigma_m: float
) -> Iterator[tuple[PoseTrack, Array, float]]:
    """A window at a time, so that a long drive takes no more memory: its poses, its ground and the camera's height."""
    keyframes = np.array([each.keyframe for each in sights])
    first, start, errors = 0, Pose(), SensorErrors()
    while True:
        own = guess[first : first + _WINDOW]
        own = own.transformed(start @ own[:1].poses()[0].inverse())
        within = [sights[index] for index in np.flatnonzero((keyframes >= first) & (keyframes < first + len(own)))]
        own, errors, seen = smooth(Window(first, within, reckoning, foot, sigma_m), own, errors)
        landmarks = triangulate(seen, own, first)
        over, local = under_the_car(landmarks.points, seen, own, first, foot)
        kept = len(own) if first + len(own) == len(guess) else len(own) - _OVERLAP
        near = np.abs(local - foot + (0, 0, errors.higher_m)) < (_GROUND_AHEAD_M, _GROUND_ASIDE_M, _GROUND_HEIGHT_M)
        is_ground = near.all(axis=1) & (landmarks.height_sigmas_m < _GROUND_SIGMA_M) & (over < kept + _OVERLAP // 2)
        yield (
            own[:kept],
            np.column_stack([landmarks.points, landmarks.height_sigmas_m, first + over])[is_ground],
            errors.higher_m,
        )
        if kept == len(own):
            return
        first, start = first + kept, own[kept:].poses()[0]


def _filled_in(keyframes: PoseTrack, reckoning: Reckoning) -> PoseTrack:
    """Between keyframes the car follows a spline, and rocks as the gyroscopes felt."""
    start_ns, end_ns = keyframes.stamps_ns[[0, -1]]
    stamps_ns = np.append(np.arange(start_ns, end_ns, PERIOD_NS), end_ns)
    known_s, wanted_s = (keyframes.stamps_ns - start_ns) * 1e-9, (stamps_ns - start_ns) * 1e-9
    positions = PchipInterpolator(known_s, keyframes.positions)(wanted_s)
    if (attitudes := reckoning.attitudes(stamps_ns)) is None:
        return PoseTrack(stamps_ns, positions, RotationSpline(known_s, keyframes.rotations)(wanted_s).as_quat())
    return PoseTrack(
        stamps_ns, positions, PoseTrack(stamps_ns, positions, attitudes).bent_through(keyframes).quaternions
    )
