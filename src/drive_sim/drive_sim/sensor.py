"""A 12-bit Bayer sensor."""

import numpy as np

from lanestack_core.arrays import Array

ENCODING = "bayer_rggb16"
_FULL_SCALE = 2**12 - 1
SENSITIVITY = (0.6, 1.0, 0.7)  # blue, green and red: raw frames look green
_ELECTRONS_PER_STEP = 2.5
_READ_NOISE_STEPS = 1.5


def expose(light: Array, gain: float, rng: np.random.Generator) -> Array:
    """(H, W, 3) BGR light to (H, W) uint16 samples with shot and read noise. Light of 1/`gain` fills a green site."""
    signal = np.empty(light.shape[:2], np.float32)
    for site, channel in enumerate((2, 1, 1, 0)):
        sites = np.s_[site // 2 :: 2, site % 2 :: 2]
        signal[sites] = light[..., channel][sites] * (SENSITIVITY[channel] * gain * _FULL_SCALE)
    deviation = np.sqrt(signal.clip(0) / _ELECTRONS_PER_STEP + _READ_NOISE_STEPS**2)
    samples = signal + deviation * rng.standard_normal(signal.shape, np.float32)
    return np.asarray(np.rint(samples).clip(0, _FULL_SCALE), np.uint16)
