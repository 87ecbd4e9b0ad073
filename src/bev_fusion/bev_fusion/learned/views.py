"""The standard virtual cameras: level cylinders with square pixels, in six widths, which suit pinhole and fisheye.

Columns are even in azimuth, and rows in the tangent of the elevation.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bev_fusion.learned.layout import Size
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera, mount
from lanestack_core.lens import Lens
from lanestack_core.pose import Pose

SPANS_RAD = tuple(map(math.radians, (36, 52, 70, 92, 124, 172)))
HORIZON = 0.375  # as a share of the rows, from the top
MAX_CAMERAS = 8
UNSEEN = -1.0  # the light of a pixel that the real camera does not cover
_COVERED = 0.9  # a view may be only this share of the real one's width, rather than be the next wider
_TILT_STEP_RAD = math.radians(0.2)  # an estimated mount moves with every frame; the warp follows in steps


@dataclass(frozen=True, eq=False)
class Warp:
    """One object for all cameras with the same lens and nearly the same tilt."""

    span_rad: float
    lens: Lens
    source_from_view: Array

    def pixels(self, width: int, height: int) -> Array:
        """(height, width, 2): where the real camera shows each pixel of the view, or NaN."""
        pixels = self.lens.project(rays(self.span_rad, width, height) @ self.source_from_view.T)
        inside = (pixels >= -0.5) & (pixels <= (self.lens.width - 0.5, self.lens.height - 0.5))
        return np.where(inside.all(-1, keepdims=True), pixels, np.nan)


@dataclass(frozen=True, eq=False)
class View:
    """It stands where the real camera does, and shares its heading."""

    position: Array
    yaw: float
    warp: Warp

    @classmethod
    def of(cls, camera: Camera) -> "View":
        rotation = camera.base_from_camera.rotation
        right, down, forward = rotation[2].tolist()
        pitch, roll = math.atan2(-forward, math.hypot(right, down)), math.atan2(-right, -down)
        warp = _fit(camera.lens, round(roll / _TILT_STEP_RAD), round(pitch / _TILT_STEP_RAD))
        return cls(camera.base_from_camera.translation, math.atan2(rotation[1, 2], rotation[0, 2]), warp)

    @property
    def vector(self) -> Array:
        """x, y, z, yaw and span, as the network takes them."""
        return np.array([*self.position, self.yaw, self.warp.span_rad], np.float32)

    @property
    def base_from_view(self) -> Pose:
        return Pose(mount(0, 0, 0, yaw=self.yaw).rotation, self.position)

    def project(self, points: Array, size: Size) -> Array:
        """(..., 3) points in `base_link` to (..., 3) columns, rows and level ranges."""
        right, down, forward = np.moveaxis(self.base_from_view.inverse().apply(points), -1, 0)
        focal, ranges = size.view_width / self.warp.span_rad, np.hypot(right, forward).clip(1e-3)
        column = (size.view_width - 1) / 2 + focal * np.arctan2(right, forward)
        return np.stack([column, HORIZON * size.view_height - 0.5 + focal * down / ranges, ranges], -1)


def rays(span_rad: float, width: int, height: int) -> Array:
    """(height, width, 3) in the view's optical frame, each of unit length on the level."""
    azimuth = (np.arange(width) + 0.5 - width / 2) * span_rad / width
    down = (np.arange(height) + 0.5 - HORIZON * height) * span_rad / width
    return np.stack(np.broadcast_arrays(np.sin(azimuth), down[:, None], np.cos(azimuth)), -1)


@lru_cache(maxsize=64)
def _fit(lens: Lens, roll_steps: int, pitch_steps: int) -> Warp:
    tilted = mount(0, 0, 0, roll_steps * _TILT_STEP_RAD, pitch_steps * _TILT_STEP_RAD)
    source_from_view = tilted.rotation.T @ mount(0, 0, 0).rotation
    covered = np.isfinite(Warp(math.pi, lens, source_from_view).pixels(180, 32)[..., 0])
    width_rad = math.radians(np.median(covered[covered.any(axis=1)].sum(axis=1))) if covered.any() else math.pi
    span_rad = next((span for span in SPANS_RAD if span >= _COVERED * width_rad), SPANS_RAD[-1])
    return Warp(span_rad, lens, source_from_view)
