"""A lens from views of a chessboard."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from lanestack_cli.rigs.chessboard import View
from lanestack_core.arrays import Array
from lanestack_core.lens import COEFFICIENT_COUNT, Lens, LensModel

MIN_VIEWS = 5
_MIN_TILT_RAD = math.radians(10)
_OUTLIER, _GOOD_ENOUGH_PX = 4.0, 1.0  # times the median view's error; no view below the latter is dropped
_FISHEYE_FIELDS_RAD = np.radians([60, 100, 140, 180])


@dataclass(frozen=True, eq=False)
class LensFit:
    """`misses` are (views, corners, 2): where the lens puts each corner, less where it was found."""

    lens: Lens
    views: list[View]
    misses: Array

    @property
    def error_px(self) -> float:
        """The root mean square distance, as OpenCV reports it."""
        return math.sqrt(np.mean(self.view_errors_px**2))

    @property
    def view_errors_px(self) -> Array:
        return np.asarray(np.sqrt(np.sum(self.misses**2, axis=-1).mean(axis=-1)))


def fit_lens(views: Sequence[View], points: Array, size: tuple[int, int], model: LensModel) -> LensFit:
    """Views that fit far worse than the rest, being blurred or bent, are dropped. Raises ValueError with the cause."""
    fit = _fit(list(views), points, size, model)
    errors = fit.view_errors_px
    kept = [view for view, error in zip(views, errors, strict=True) if error <= _limit_px(errors)]
    return _fit(kept, points, size, model) if MIN_VIEWS <= len(kept) < len(views) else fit


def _limit_px(errors: Array) -> float:
    return max(_OUTLIER * float(np.median(errors)), _GOOD_ENOUGH_PX)


def _fit(views: list[View], points: Array, size: tuple[int, int], model: LensModel) -> LensFit:
    corners = np.array([view.corners for view in views])
    try:
        lens, poses, misses = (_fisheye if model == "equidistant" else _pinhole)(corners, points, size, model)
    except cv2.error as error:
        raise ValueError(f"no {model} lens fits these pictures") from error
    normals = Rotation.from_rotvec(poses[:, :3]).apply([0, 0, 1])
    if np.abs(normals @ normals.T).min() > math.cos(_MIN_TILT_RAD):
        raise ValueError("the board faces the same way in every picture, which hides the focal length: tilt it")
    return LensFit(lens, views, misses)


def _pinhole(corners: Array, points: Array, size: tuple[int, int], model: LensModel) -> tuple[Lens, Array, Array]:
    """The lens, each board's rotation vector and place as (views, 6), and the misses."""
    flags = cv2.CALIB_RATIONAL_MODEL if model == "rational_polynomial" else 0
    free = _opencv(corners, points, size, model, flags)
    if _reaches_the_corners(free[0]):
        return free
    # Where no board lay, the highest terms can turn the distortion back before the image ends.
    fixed = _opencv(corners, points, size, model, flags | cv2.CALIB_FIX_K3 | cv2.CALIB_FIX_K6)
    return fixed if _reaches_the_corners(fixed[0]) and fixed[2].std() < 1.1 * free[2].std() else free


def _reaches_the_corners(lens: Lens) -> bool:
    corners = np.array([(x, y) for x in (0, lens.width - 1) for y in (0, lens.height - 1)])
    return bool(np.isfinite(lens.unproject(corners)).all())


def _opencv(
    corners: Array, points: Array, size: tuple[int, int], model: LensModel, flags: int
) -> tuple[Lens, Array, Array]:
    boards, found = [points.astype(np.float32)] * len(corners), list(corners.astype(np.float32))
    _, matrix, terms, turns, places = cv2.calibrateCamera(boards, found, size, np.eye(3), np.zeros(8), flags=flags)
    seen = [cv2.projectPoints(points, turn, place, matrix, terms)[0] for turn, place in zip(turns, places, strict=True)]
    (fx, _, cx), (_, fy, cy), _ = matrix.round(3).tolist()
    lens = Lens(*size, fx, fy, cx, cy, model, tuple(terms.ravel()[: COEFFICIENT_COUNT[model]].round(8).tolist()))
    poses = np.hstack([np.reshape(turns, (-1, 3)), np.reshape(places, (-1, 3))])
    return lens, poses, np.reshape(seen, corners.shape) - corners


def _fisheye(corners: Array, points: Array, size: tuple[int, int], model: LensModel) -> tuple[Lens, Array, Array]:
    """OpenCV's own fisheye calibration starts from one guess of the focal length, and often fails from there."""

    def misses(values: Array) -> Array:
        poses = values[8:].reshape(-1, 6)
        rays = points @ Rotation.from_rotvec(poses[:, :3]).as_matrix().transpose(0, 2, 1) + poses[:, None, 3:]
        radius = np.linalg.norm(rays[..., :2], axis=-1, keepdims=True) + 1e-12
        angle = np.arctan2(radius, rays[..., 2:])
        plane = rays[..., :2] / radius * angle * np.polyval([*values[7:3:-1], 1], angle**2)
        return np.ravel(plane * values[:2] + values[2:4] - corners)

    def guess(field_rad: float) -> Array:
        focal, centre = max(size) / field_rad, np.subtract(size, 1) / 2
        offsets = (corners - centre) / focal
        angle = np.linalg.norm(offsets, axis=-1, keepdims=True) + 1e-12
        planes = offsets / angle * np.tan(angle.clip(0, 1.5))
        poses = [np.ravel(cv2.solvePnP(points, plane, np.eye(3), np.zeros(4))[1:]) for plane in planes]
        return np.concatenate([[focal, focal, *centre, 0, 0, 0, 0], *poses])

    def slopes(values: Array) -> Array:
        """A board's pose moves only its own corners, so one step serves all the boards."""
        own = np.repeat(np.arange(len(corners)), corners[0].size)
        jacobian, here = np.zeros((corners.size, len(values))), misses(values)
        for index in range(8 + 6):
            step = np.zeros(len(values))
            step[index if index < 8 else slice(index, None, 6)] = 1e-6
            jacobian[np.arange(corners.size), index + 6 * own * (index >= 8)] = (misses(values + step) - here) / 1e-6
        return jacobian

    start = min(map(guess, _FISHEYE_FIELDS_RAD), key=lambda values: float(np.sum(misses(values) ** 2)))
    values = least_squares(misses, start, slopes, x_scale="jac", max_nfev=100).x
    fx, fy, cx, cy, *distortion = values[:8].round(8).tolist()
    lens = Lens(*size, fx, fy, cx, cy, model, tuple(distortion))
    return lens, values[8:].reshape(-1, 6), misses(values).reshape(corners.shape)
