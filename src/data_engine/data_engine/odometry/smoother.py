"""One factor graph of a run of keyframes: the points seen, the road under the car, the IMU and the wheels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from data_engine.odometry.factors import road_factor, rolling_factor, steady_speed_factor, wheel_factor
from data_engine.odometry.front_end import Sight
from data_engine.odometry.landmarks import PIXEL_SIGMA, Landmarks, Observations, triangulate, under_the_car
from data_engine.odometry.pose_track import PoseTrack
from data_engine.odometry.reckoning import Reckoning
from data_engine.odometry.solver import gtsam, optimised, pose3, read_track, sigmas
from lanestack_core.arrays import Array
from lanestack_core.imu import GRAVITY_MPS2
from lanestack_core.pose import Pose

_OUTLIER_PX = (4.0, 1.5)  # in each round
_ITERATIONS, _SOLVED_POINTS = 5, 10  # so many of the road for each keyframe, and as many others
_GYRO_NOISE, _ACCELEROMETER_NOISE = 4e-4, 0.05  # for each √Hz, with a car's vibration
_BIAS_SIGMAS = (0.1,) * 3 + (0.0007,) * 3  # of a car's own IMU. The loss lets a cheaper one's be far larger
_WITH_AN_IMU = 4.0  # points creep alike from frame to frame, so their many errors count for less than a gyroscope's
_WHEEL_SCALE_SIGMA = 0.01
_LEVEL_RAD = 0.3  # a pull so slight that it only keeps a long drive without an IMU from curling up
_UNDER_THE_CAR_M, _AHEAD_OF_THE_CAR_M, _ROAD_POINTS = 2.0, 8.0, 6
_EXACT_M, _OFF_THE_ROAD_M = 0.06, 0.07
_BIAS, _SCALE, _HEIGHT = (gtsam.symbol(letter, 0) for letter in "bsh")
_X, _V, _L = (getattr(gtsam.symbol_shorthand, letter) for letter in "XVL")


@dataclass(frozen=True, eq=False)
class SensorErrors:
    """`imu_bias` is the accelerometers' and then the gyroscopes'. The camera is `higher_m` above where it is said."""

    imu_bias: Array = field(default_factory=lambda: np.zeros(6))
    wheel_scale: float = 0.0
    higher_m: float = 0.0


@dataclass(frozen=True, eq=False)
class Window:
    """The keyframes from `first` on. `foot` is the (3,) point of `base_link` that is below the front camera."""

    first: int
    sights: Sequence[Sight]
    reckoning: Reckoning
    foot: Array
    height_sigma_m: float


def smooth(window: Window, track: PoseTrack, errors: SensorErrors) -> tuple[PoseTrack, SensorErrors, Observations]:
    """The first pose stays where it is, and the observations that come back are those that fit."""
    every = fitting = Observations.of(window.sights)
    for limit_px in _OUTLIER_PX:
        worst_px = np.zeros(every.count)
        np.maximum.at(worst_px, every.point, triangulate(every, track, window.first).errors_px)
        fitting = every.kept(worst_px[every.point] < limit_px)
        seen = _most_telling(window, track, fitting)
        graph, values = gtsam.NonlinearFactorGraph(), gtsam.Values()
        landmarks = triangulate(seen, track, window.first)
        has_imu = _add_motion(graph, values, window, track, errors)
        _add_points(graph, values, window, seen, landmarks, PIXEL_SIGMA * (_WITH_AN_IMU if has_imu else 1))
        _add_road(graph, window, track, seen, landmarks)
        values = optimised(graph, values, _ITERATIONS)
        track = read_track(values, [_X(index) for index in range(len(track))], track.stamps_ns)
        scale, higher_m = (float(values.atVector(key)[0]) for key in (_SCALE, _HEIGHT))
        errors = SensorErrors(values.atConstantBias(_BIAS).vector(), scale, higher_m)
    return track, errors, fitting


def _most_telling(window: Window, track: PoseTrack, seen: Observations) -> Observations:
    """Solving takes time by the point, and those that were followed longest tell the most."""
    landmarks = triangulate(seen, track, window.first)
    is_road = _is_road(window, landmarks, under_the_car(landmarks.points, seen, track, window.first, window.foot)[1])
    last_sight, shuffle = np.zeros(seen.count, int), np.random.default_rng(0).random(seen.count)
    np.maximum.at(last_sight, seen.point, seen.sight)
    groups = 2 * last_sight + is_road
    order = np.lexsort([shuffle, -np.bincount(seen.point), groups])
    chosen = order[np.arange(seen.count) - groups[order].searchsorted(groups[order]) < _SOLVED_POINTS]
    return seen.kept(np.isin(seen.point, chosen))


def _is_road(window: Window, landmarks: Landmarks, local: Array) -> Array:
    limits_m = _AHEAD_OF_THE_CAR_M, _UNDER_THE_CAR_M, 0.3 + 2 * window.height_sigma_m
    return np.asarray((np.abs(local - window.foot) < limits_m).all(axis=1) & (landmarks.height_sigmas_m < _EXACT_M))


def _add_motion(graph: Any, values: Any, window: Window, track: PoseTrack, errors: SensorErrors) -> bool:
    """Whether there was an IMU."""
    poses, stamps_ns, reckoning = track.poses(), track.stamps_ns.tolist(), window.reckoning
    bias = gtsam.imuBias.ConstantBias(errors.imu_bias[:3], errors.imu_bias[3:])
    values.insert(_BIAS, bias)
    graph.add(gtsam.PriorFactorConstantBias(_BIAS, gtsam.imuBias.ConstantBias(), sigmas(_BIAS_SIGMAS, outlier=5)))
    for key, value, sigma in (
        (_SCALE, errors.wheel_scale, _WHEEL_SCALE_SIGMA),
        (_HEIGHT, errors.higher_m, window.height_sigma_m),
    ):
        values.insert(key, np.array([value]))
        graph.add(gtsam.PriorFactorVector(key, np.zeros(1), sigmas([sigma])))
    for index, pose in enumerate(poses):
        values.insert(_X(index), pose3(pose))
        graph.add(gtsam.AttitudeFactorPose3(_X(index), gtsam.Unit3(np.array([0, 0, 1.0])), sigmas([_LEVEL_RAD] * 2)))

    spans_s, felt_gravity = np.diff(track.stamps_ns) * 1e-9, False
    velocities = np.gradient(track.positions, (track.stamps_ns - stamps_ns[0]) * 1e-9, axis=0)
    for index, (from_ns, to_ns) in enumerate(pairwise(stamps_ns)):
        earlier, later, guess = _X(index), _X(index + 1), poses[index].inverse() @ poses[index + 1]
        wheels, samples = reckoning.wheel_step(from_ns, to_ns), reckoning.imu_samples(from_ns, to_ns)
        if wheels:
            graph.add(wheel_factor(earlier, later, _SCALE, wheels.translation))
        else:
            graph.add(rolling_factor(earlier, later, guess.translation))
            if index and not samples:
                graph.add(steady_speed_factor([_X(index - 1), earlier, later], spans_s[index - 1 : index + 1]))
        if samples:
            felt_gravity = True
            for each in (index, index + 1):
                if not values.exists(_V(each)):
                    values.insert(_V(each), velocities[each])
            graph.add(gtsam.ImuFactor(earlier, _V(index), later, _V(index + 1), _BIAS, _preintegrated(samples, bias)))
        else:  # wheel odometry's heading is often the gyroscope's own, so it counts only in the IMU's absence
            graph.add(_turn_factor(earlier, later, wheels, guess, spans_s[index]))
    tilt_rad = 0.1 if felt_gravity and not window.first else 1e-3
    graph.add(gtsam.PriorFactorPose3(_X(0), pose3(poses[0]), sigmas([tilt_rad] * 2 + [1e-4] * 4)))
    return felt_gravity


def _turn_factor(earlier: int, later: int, wheels: Pose | None, guess: Pose, span_s: float) -> Any:
    yaw_rad = 0.001 + 0.005 * span_s + 0.02 * abs(wheels.yaw) if wheels else 0.05
    noise = sigmas([0.02, 0.02, yaw_rad, 1e3, 1e3, 1e3], outlier=2)
    return gtsam.BetweenFactorPose3(earlier, later, pose3(wheels or guess), noise)


def _preintegrated(samples: Sequence[tuple[Array, Array, float]], bias: Any) -> Any:
    settings = gtsam.PreintegrationParams.MakeSharedU(GRAVITY_MPS2)
    settings.setGyroscopeCovariance(np.eye(3) * _GYRO_NOISE**2)
    settings.setAccelerometerCovariance(np.eye(3) * _ACCELEROMETER_NOISE**2)
    settings.setIntegrationCovariance(np.eye(3) * 1e-4)
    measured = gtsam.PreintegratedImuMeasurements(settings, bias)
    for sample in samples:
        measured.integrateMeasurement(*sample)
    return measured


def _add_points(
    graph: Any, values: Any, window: Window, seen: Observations, landmarks: Landmarks, sigma_px: float
) -> None:
    vague, lens = sigmas([100.0] * 3), gtsam.Cal3_S2()
    for index, point in enumerate(landmarks.points):
        values.insert(_L(index), point)
        graph.add(gtsam.PriorFactorPoint3(_L(index), point, vague))
    cameras = [
        (
            sigmas([sigma_px / each.focal_px] * 2, outlier=2),
            _X(each.keyframe - window.first),
            pose3(each.base_from_camera),
        )
        for each in seen.sights
    ]
    for sight, point, slopes in zip(seen.sight.tolist(), seen.point.tolist(), seen.slopes, strict=True):
        noise, pose, mount = cameras[sight]
        graph.add(gtsam.GenericProjectionFactorCal3_S2(slopes, noise, pose, _L(point), lens, mount))


def _add_road(graph: Any, window: Window, track: PoseTrack, seen: Observations, landmarks: Landmarks) -> None:
    """Points are tied to the pose that drives over them, so neither a crest nor a wrong pitch changes the scale."""
    keyframes, local = under_the_car(landmarks.points, seen, track, window.first, window.foot)
    places, heights_m = (local - window.foot)[:, :2], local[:, 2]
    usable = _is_road(window, landmarks, local)
    for keyframe in np.unique(keyframes[usable]).tolist():
        usual_m = np.median(heights_m[usable & (np.abs(keyframes - keyframe) <= 2)])
        own = np.flatnonzero(usable & (keyframes == keyframe) & (np.abs(heights_m - usual_m) < _OFF_THE_ROAD_M))
        own = own[np.argsort(landmarks.height_sigmas_m[own])[:_ROAD_POINTS]]
        if len(own):
            graph.add(road_factor(_X(keyframe), _HEIGHT, list(map(_L, own)), places[own]))
