"""Lens models: between pixels and rays in the optical frame (x right, y down, z forward)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from lanestack_core.arrays import Array

LensModel = Literal["plumb_bob", "rational_polynomial", "equidistant"]
COEFFICIENT_COUNT = {"plumb_bob": 5, "rational_polynomial": 8, "equidistant": 4}
_CANCELLED = 0.003
_FIXED_POINT_STEPS = 6  # tangential terms are small, so each step gains about two digits


@dataclass(frozen=True)
class Lens:
    """Intrinsics as in `sensor_msgs/CameraInfo`. Pixel centres are at whole coordinates."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    model: LensModel = "plumb_bob"
    distortion: tuple[float, ...] = ()

    @classmethod
    def from_field_of_view(cls, width: int, height: int, horizontal_rad: float) -> Lens:
        focal = width / 2 / math.tan(horizontal_rad / 2)
        return cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    def project(self, rays: Array) -> Array:
        """(..., 3) rays to (..., 2) pixels. NaN behind the camera, and where the distortion folds back."""
        with np.errstate(divide="ignore", invalid="ignore"):
            plane = rays[..., :2] / np.where(rays[..., 2:] > 1e-9, rays[..., 2:], np.nan)
            if any(self.distortion) or self.model == "equidistant":
                inside = np.linalg.norm(plane, axis=-1, keepdims=True) <= self.valid_radius
                plane = np.where(inside, self._distort(plane), np.nan)
        return np.asarray(plane * (self.fx, self.fy) + (self.cx, self.cy))

    def unproject(self, pixels: Array) -> Array:
        """(..., 2) pixels to (..., 3) rays with z = 1. NaN where no ray in front of the camera fits."""
        plane = (np.asarray(pixels, float) - (self.cx, self.cy)) / (self.fx, self.fy)
        if any(self.distortion) or self.model == "equidistant":
            plane = self._undistort(plane)
        return np.concatenate([plane, np.ones_like(plane[..., :1])], axis=-1)

    def coefficients(self, count: int) -> tuple[float, ...]:
        """Those that the model uses, filled up with zeros."""
        used = self.distortion[: COEFFICIENT_COUNT[self.model]]
        return used + (0.0,) * (count - len(used))

    def _distorted_radius(self, radius: Array) -> Array:
        if self.model == "equidistant":
            angle = np.arctan(radius)
            return np.asarray(angle * np.polyval([*self.coefficients(4)[::-1], 1], angle**2))
        k1, k2, _, _, k3, k4, k5, k6 = self.coefficients(8)
        return np.asarray(radius * np.polyval([k3, k2, k1, 1], radius**2) / np.polyval([k6, k5, k4, 1], radius**2))

    @property
    def valid_radius(self) -> float:
        """How far from the axis, on the plane z = 1, rays have a pixel."""
        if not any(self.distortion) and self.model != "equidistant":
            return math.inf
        return float(_radius_table(self)[0][-1])

    def _tangential(self, plane: Array) -> Array:
        p1, p2 = (0.0, 0.0) if self.model == "equidistant" else self.coefficients(8)[2:4]
        x, y = plane[..., 0], plane[..., 1]
        return np.stack([2 * p1 * x * y + p2 * (3 * x * x + y * y), p1 * (x * x + 3 * y * y) + 2 * p2 * x * y], -1)

    def _distort(self, plane: Array) -> Array:
        radius = np.maximum(np.linalg.norm(plane, axis=-1, keepdims=True), 1e-12)
        return np.asarray(plane * self._distorted_radius(radius) / radius + self._tangential(plane))

    def _undistort(self, distorted: Array) -> Array:
        radii, distorted_radii = _radius_table(self)
        plane = np.zeros_like(distorted)
        for _ in range(_FIXED_POINT_STEPS):
            radial = distorted - self._tangential(plane)
            radius = np.maximum(np.linalg.norm(radial, axis=-1, keepdims=True), 1e-12)
            plane = radial / radius * np.interp(radius, distorted_radii, radii, right=np.nan)
        return plane


def _blips(lens: Lens) -> list[tuple[float, float]]:
    """OpenCV's rational fits often have a pole that a zero all but cancels. The lens goes on beyond that thin ring.

    Each is a squared radius, and the share of it within which the curve may not rise.
    """
    if lens.model != "rational_polynomial":
        return []
    k1, k2, _, _, k3, k4, k5, k6 = np.round(lens.coefficients(8), 15).clip(-1e15, 1e15)
    zeros, poles = np.roots([k3, k2, k1, 1]), np.roots([k6, k5, k4, 1])
    gaps = {pole.real: np.abs(zeros / pole - 1).min(initial=1) for pole in poles if pole.real > 0 and not pole.imag}
    return [(pole, 3 * math.sqrt(gap) + 1e-6) for pole, gap in gaps.items() if gap < _CANCELLED]


@lru_cache(maxsize=64)
def _radius_table(lens: Lens) -> tuple[Array, Array]:
    """Radii before and after distortion, as far as the one grows with the other."""
    radius = np.tan(np.linspace(0, math.radians(88), 2048))
    for pole, reach in _blips(lens):
        radius = radius[np.abs(radius**2 / pole - 1) > reach]
    distorted = lens._distorted_radius(radius)
    rising = np.logical_and.accumulate(np.diff(distorted, prepend=-1) > 0)
    return radius[rising], distorted[rising]
