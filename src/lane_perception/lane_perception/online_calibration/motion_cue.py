"""A mount's error from the picture's motion. It needs no lanes, and serves a camera that looks any way.

The point that all else flows from is the direction of travel, which gives pitch and yaw. With odometry, the points
on the road also have depths, and their plane gives roll and height.
"""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from lane_perception.online_calibration.sample import Sample, Travel
from lane_perception.online_calibration.thumbnail import Thumbnail
from lane_perception.online_calibration.tracks import ROAD_ASIDE_M, ROAD_RANGE_M, track
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera

_MIN_POINTS, _MIN_GROUND_POINTS = 20, 12
_TOLERANCES_PX = (8, 4, 2, 1, 0.7, 0.5, 0.4, 0.4)  # of the thumbnail, step by step
_MIN_PARALLAX_PX = 2.0
_MAX_SIGMA_RAD = math.radians(1)
_SIGMA_RAD, _ROLL_SIGMA_RAD = math.radians(0.15), math.radians(0.7)  # the body's sway, and the road's crown
_SLIP_PER_TURN_RATE_S = 0.1  # without odometry: as for a camera 1.5 m ahead of the axle, at 15 m/s
_UNAIDED = 3  # without odometry, few points on the ground are followed, and the error is this much greater
_ROAD_ROUGHNESS_M = 0.03


def measure_motion(earlier: Thumbnail, later: Thumbnail, camera: Camera, travel: Travel | None) -> Sample | None:
    """The error of `camera`'s mount, or None if the car stood or too little could be followed."""
    before, after = track(earlier, later, camera, travel)
    pixel_rad = float(np.ptp(later.to_frame(np.eye(2))[:, 0])) / camera.lens.fx
    if len(before) < _MIN_POINTS or not (found := _solve(before, after, travel.turn_rad if travel else 0, pixel_rad)):
        return None
    turn, heading, sigmas, good = found
    # Halfway through a steady turn, the car points along its chord.
    _, left, up = Rotation.from_rotvec(-turn.as_rotvec() / 2).apply(heading)
    position = camera.base_from_camera.translation
    yaw, (yaw_sigma, pitch_sigma) = -math.asin(left), np.hypot(sigmas, _SIGMA_RAD) * (1 if travel else _UNAIDED)
    road = None
    if travel:
        yaw += travel.slip_rad(position)
        distance_m = math.hypot(travel.distance_m - travel.turn_rad * position[1], travel.turn_rad * position[0])
        road = _road_plane(before[good], turn.apply(after[good]), heading, distance_m, position)
    else:
        turn_radps = turn.as_rotvec()[2] / ((later.stamp_ns - earlier.stamp_ns) * 1e-9)
        yaw += _SLIP_PER_TURN_RATE_S * turn_radps * position[0] / 1.5
        yaw_sigma = math.hypot(yaw_sigma, 2 * _SLIP_PER_TURN_RATE_S * turn_radps)
    roll, height, roll_sigma, height_sigma = road or (0, 0, math.inf, math.inf)
    values = np.array([roll, math.asin(up), yaw, height])
    return Sample(
        "motion" if travel else "unaided motion", values, np.array([roll_sigma, pitch_sigma, yaw_sigma, height_sigma])
    )


def _solve(
    before: Array, after: Array, turn_rad: float, pixel_rad: float
) -> tuple[Rotation, Array, Array, Array] | None:
    """The camera's turn, its unit heading, the deviations of that heading's y and z, and which points agree.

    Gauss-Newton on the angles by which the two rays of each point miss one plane through the heading.
    """
    turn, heading = Rotation.from_rotvec([0, 0, turn_rad]), np.array([1.0, turn_rad / 2, 0])
    for tolerance in _TOLERANCES_PX:
        turned = turn.apply(after)
        normals, parallax = np.cross(heading, before), np.cross(before, turned)
        scale = pixel_rad * (np.linalg.norm(normals, axis=1) + 0.01)
        misses = parallax @ heading / scale
        slopes = np.column_stack([np.cross(turned, normals), parallax[:, 1:]]) / scale[:, None]
        weighted = slopes.T / (1 + (misses / tolerance) ** 2) ** 2
        information = weighted @ slopes + np.eye(5)
        step = np.linalg.solve(information, -weighted @ misses)
        turn, heading[1:] = Rotation.from_rotvec(step[:3]) * turn, heading[1:] + step[3:]
    good = np.abs(misses) < 2 * tolerance
    moving = good & (np.linalg.norm(parallax, axis=1) > _MIN_PARALLAX_PX * pixel_rad)
    sigmas = tolerance * np.sqrt(np.diag(np.linalg.inv(information))[3:])
    if moving.sum() < _MIN_POINTS or good.mean() < 0.5 or not sigmas.max() < _MAX_SIGMA_RAD:
        return None
    return turn, heading / np.linalg.norm(heading), sigmas, moving


def _road_plane(
    before: Array, after: Array, heading: Array, distance_m: float, position: Array
) -> tuple[float, float, float, float] | None:
    """The error of roll, the height, and their deviations, from the points beside and below the line of travel."""
    parallax = np.cross(before, after)
    ranges = distance_m * np.sum(np.cross(heading, after) * parallax, axis=1) / np.sum(parallax**2, axis=1)
    left = np.cross([0, 0, 1], heading) / math.hypot(*heading[:2])
    aside, below = (ranges[:, None] * before @ np.column_stack([left, np.cross(left, heading)])).T
    near = (ranges > 0) & (ranges < ROAD_RANGE_M + distance_m) & (np.abs(aside + position[1]) < ROAD_ASIDE_M)
    aside, below = (each[near & (np.abs(below / position[2] - 1.2) < 0.8)] for each in (aside, below))
    if len(aside) < _MIN_GROUND_POINTS:
        return None
    basis, line = np.column_stack([aside, np.ones_like(aside)]), np.array([0, np.median(below)])
    for tolerance in _ROAD_ROUGHNESS_M * np.array([8, 4, 2, 1, 1]):
        weighted = basis.T / (1 + ((basis @ line - below) / tolerance) ** 2) ** 2
        covariance = np.linalg.inv(weighted @ basis + 1e-6 * np.eye(2))
        line = covariance @ weighted @ below
    if np.sum(np.abs(basis @ line - below) < 2 * _ROAD_ROUGHNESS_M) < max(_MIN_GROUND_POINTS, len(aside) / 2):
        return None
    slope_sigma, height_sigma = _ROAD_ROUGHNESS_M * np.sqrt(np.diag(covariance))
    roll = math.atan(line[0])
    return roll, line[1] * math.cos(roll), math.hypot(slope_sigma, _ROLL_SIGMA_RAD), math.hypot(height_sigma, 0.03)
