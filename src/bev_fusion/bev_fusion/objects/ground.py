"""How well the ground under a road user is known."""

from dataclasses import dataclass

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.camera import Camera

# How much further down a camera looks than its mount says, and the standard deviation of that, in radians.
Pitch = tuple[float, float]

_PITCH_SIGMA, _HEIGHT_SIGMA_M = 0.015, 0.08  # as the car brakes and bounces, and for kerbs and load
_ASSUMED_PITCH_SIGMA, _ASSUMED_HEIGHT_SIGMA_M = 0.03, 0.25
_CROSS_SLOPE = 0.02
_CREST_RADIUS_M = 5000.0


@dataclass(frozen=True)
class Ground:
    """As one camera sees it. The lanes give `pitch`, where there are any."""

    camera: Camera
    pitch: Pitch | None

    @property
    def below_m(self) -> float:
        return float(self.camera.base_from_camera.translation[2])

    def slopes(self, ranges_m: Array, bearings: Array) -> tuple[Array, Array]:
        """From the ground below the camera to those places: the likeliest, and their standard deviations."""
        is_assumed = self.camera.mount_assumed
        pitch, pitch_sigma = self.pitch or (0.0, _ASSUMED_PITCH_SIGMA if is_assumed else _PITCH_SIGMA)
        errors = (
            pitch_sigma * np.cos(bearings),
            _CROSS_SLOPE * np.sin(bearings),
            ranges_m / (2 * _CREST_RADIUS_M),
            (_ASSUMED_HEIGHT_SIGMA_M if is_assumed else _HEIGHT_SIGMA_M) / ranges_m,
        )
        return pitch * np.cos(bearings), np.linalg.norm(errors, axis=0)
