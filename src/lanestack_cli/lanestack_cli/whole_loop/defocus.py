"""A camera whose autofocus keeps settling on the windscreen, as those of phones and webcams do."""

from collections import deque
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from data_engine.drive import Drive
from lanestack_core.arrays import Array
from lanestack_core.bags.sensor_bag import SensorBag

_SHARP_S, _BLURRED_S = (0.6, 1.0), (1.0, 2.0)
_BLUR_RAD = (0.025, 0.045)  # across the disc of a far point: an aperture of 2 mm, focused at 8 to 4.5 cm
_VARIANCE_PER_LEVEL = 0.4  # shot noise, which the blur of a finished frame would otherwise wipe out


def record_defocused(sharp: Path, bag: Path, seed: int) -> None:
    """A copy of a simulated drive, out of focus for a second or two at a time: two thirds of it in all."""
    drive, rng = Drive(sharp), np.random.default_rng(seed)
    imu, blur_rad, until_s = deque(drive.imu()), 0.0, -rng.uniform(0, 3)
    with closing(SensorBag(bag, drive.cameras[0])) as recording:
        for capture in drive.captures():
            frame, camera = capture.frame, capture.camera
            while frame.stamp_ns * 1e-9 >= until_s:
                blur_rad = 0.0 if blur_rad else rng.uniform(*_BLUR_RAD)
                until_s += rng.uniform(*(_BLURRED_S if blur_rad else _SHARP_S))
            if blur_rad:
                frame = replace(frame, pixels=defocused(frame.pixels, blur_rad * camera.lens.fx, camera.raw.bits, rng))
            while imu and imu[0].stamp_ns <= frame.stamp_ns:
                recording.add_imu(imu.popleft())
            recording.add_inputs(frame, camera, capture.odometry)


def defocused(samples: Array, diameter_px: float, bits: int, rng: np.random.Generator) -> Array:
    """(H, W) linear Bayer samples, with each spread over the sites of its own colour within a disc."""
    reach = 2 * int(diameter_px / 4 + 1)
    rows, columns = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    disc = (0.5 + (diameter_px / 2 - np.hypot(rows, columns)) / 2).clip(0, 1) * (rows % 2 == 0) * (columns % 2 == 0)
    light = cv2.filter2D(samples.astype(np.float32), -1, disc / disc.sum()).clip(0)
    noise = rng.standard_normal(light.shape, np.float32) * np.sqrt(_VARIANCE_PER_LEVEL * light)
    return np.asarray(np.rint(light + noise).clip(0, 2**bits - 1), np.uint16)
