"""From a frame to the network's input: the twin of `kernels/preprocess.cu`."""

import cv2
import numpy as np

from lane_perception.layout import INPUT_HEIGHT, INPUT_WIDTH
from lane_perception.model_card import NativeImage
from lanestack_core.arrays import Array
from lanestack_core.frame import Frame
from lanestack_core.raw import RawFormat, demosaic, meter, tone
from lanestack_core.virtual_camera import VirtualCamera

View = VirtualCamera | NativeImage


def preprocess(frame: Frame, raw: RawFormat, view: View) -> Array:
    """(INPUT_HEIGHT, INPUT_WIDTH, 3) float32 BGR from 0 to 1. Raw frames keep their full depth throughout."""
    if isinstance(view, NativeImage):
        resized = cv2.resize(frame.pixels[view.cut_rows :], (INPUT_WIDTH, INPUT_HEIGHT), interpolation=cv2.INTER_CUBIC)
        return resized / np.float32(255)
    if frame.bayer_pattern is None:
        return _warp(frame.pixels, view) / np.float32(255)
    return tone(_warp(demosaic(frame, raw), view), meter(frame, raw))


def binned(pixels: Array, binning: int) -> Array:
    """The mean of each whole block of `binning` pixels each way."""
    if binning == 1:
        return pixels
    height, width = (size // binning for size in pixels.shape[:2])
    return cv2.resize(pixels[: height * binning, : width * binning], (width, height), interpolation=cv2.INTER_AREA)


def _warp(pixels: Array, view: VirtualCamera) -> Array:
    source = binned(pixels, view.binning).astype(np.float32)
    return np.asarray(cv2.remap(source, view.sample_points, None, cv2.INTER_LINEAR))
