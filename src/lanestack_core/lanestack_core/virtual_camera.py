"""The view that networks see, whatever the real camera: level, free of distortion, with the horizon on a set row."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.camera import Camera, mount
from lanestack_core.lens import Lens

# Tangents of the angles from the view's axis. Within these limits the view zooms to what the real camera covers.
_WIDEST = 1.0
_STEEPEST = 0.6
_SHALLOWEST = 0.08
_TILT_STEP_RAD = math.radians(0.5)  # an estimated mount moves with every frame; the view follows in steps
_OUTSIDE = -1e4


@dataclass(frozen=True, eq=False)
class VirtualCamera:
    """It stands where the real camera does and shares its heading."""

    lens: Lens
    source_lens: Lens
    source_from_virtual: Array

    @staticmethod
    def of(camera: Camera, width: int, height: int, horizon_row: float) -> VirtualCamera:
        """Cameras with the same lens and nearly the same tilt give the same object."""
        right, down, forward = camera.base_from_camera.rotation[2].tolist()
        pitch, roll = math.atan2(-forward, math.hypot(right, down)), math.atan2(-right, -down)
        steps = round(roll / _TILT_STEP_RAD), round(pitch / _TILT_STEP_RAD)
        return _fit(camera.lens, *steps, width, height, horizon_row)

    def to_source(self, pixels: Array) -> Array:
        """(..., 2) pixels of this view to the real camera's, NaN where its lens cannot see."""
        return self.source_lens.project(self.lens.unproject(pixels) @ self.source_from_virtual.T)

    @cached_property
    def binning(self) -> int:
        """How many source pixels, each way, to average before sampling, so that thin lines do not alias."""
        return max(1, int(min(self.source_lens.fx / self.lens.fx, self.source_lens.fy / self.lens.fy)))

    @cached_property
    def first_source_row(self) -> int:
        """The view depends on no row above this even one, so the sky need not be copied or developed."""
        grid = np.meshgrid(np.linspace(0, self.lens.width - 1, 65), np.linspace(0, self.lens.height - 1, 9))
        highest = np.nan_to_num(self.to_source(np.dstack(grid))[..., 1]).min()
        # Sampling reaches two bins further, and the lens bends a little between the grid's points.
        row = int(np.clip(highest - 2 * self.binning - 8, 0, max(0, self.source_lens.height - 8)))
        return row - row % 2

    @cached_property
    def sample_points(self) -> Array:
        """(height, width, 2) float32: where each pixel lies in the binned source, or far outside it."""
        pixels = np.dstack(np.meshgrid(np.arange(self.lens.width), np.arange(self.lens.height)))
        binned = (self.to_source(pixels) + 0.5) / self.binning - 0.5
        return np.asarray(np.nan_to_num(binned, nan=_OUTSIDE).clip(_OUTSIDE, -_OUTSIDE), np.float32)


@lru_cache(maxsize=32)
def _fit(source: Lens, roll_steps: int, pitch_steps: int, width: int, height: int, horizon_row: float) -> VirtualCamera:
    tilted = mount(0, 0, 0, roll_steps * _TILT_STEP_RAD, pitch_steps * _TILT_STEP_RAD)
    source_from_virtual = tilted.rotation.T @ mount(0, 0, 0).rotation

    grid = np.meshgrid(np.linspace(0, source.width - 1, 65), np.linspace(0, source.height - 1, 65))
    rays = source.unproject(np.dstack(grid)) @ source_from_virtual
    across, below = np.moveaxis(rays[..., :2] / np.where(rays[..., 2:] > 0.05, rays[..., 2:], np.nan), -1, 0)
    depth = float(np.clip(np.nanmax(below[:, 32], initial=0), _SHALLOWEST, _STEEPEST))
    road = across[(below >= 0) & (below <= depth)]
    left, right = max(road.min(initial=-0.1), -_WIDEST), min(road.max(initial=0.1), _WIDEST)

    fx = (width - 1) / (right - left)
    lens = Lens(width, height, fx, (height - horizon_row) / depth, -left * fx, horizon_row)
    return VirtualCamera(lens, source, source_from_virtual)
