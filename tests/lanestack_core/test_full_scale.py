from dataclasses import replace

import cv2
import numpy as np
import pytest

from lanestack_core.frame import BAYER_PATTERNS, Frame
from lanestack_core.full_scale import from_full_scale, to_full_scale
from lanestack_core.raw import RawFormat, unpack

# What cv_bridge does for "bgr8": this conversion, then a scale of 255 / 65535.
CV_BRIDGE = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}


def noise(top, seed=0):
    return Frame(0, np.random.default_rng(seed).integers(0, top, (8, 12), np.uint16, endpoint=True), "bayer_rggb16")


@pytest.mark.parametrize("pattern", BAYER_PATTERNS)
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_cv_bridge_shows_orange_as_orange(pattern, bits):
    levels = {"r": 2**bits - 1, "g": 2 ** (bits - 1), "b": 0}
    pixels = np.tile(np.array([levels[site] for site in pattern], np.uint16).reshape(2, 2), (4, 4))
    sent = to_full_scale(Frame(0, pixels, f"bayer_{pattern}16"), RawFormat(bits))
    shown = cv2.convertScaleAbs(cv2.cvtColor(sent.pixels, CV_BRIDGE[pattern]), alpha=255 / 65535)
    assert shown[3, 3].tolist() == [0, 128, 255]


@pytest.mark.parametrize("bits", range(8, 17))
def test_the_same_rig_gets_the_same_samples_back_however_dark(bits):
    raw = RawFormat(bits, black_level=3)
    for seed, top in enumerate([0, *(2**power + step for power in range(bits) for step in (-1, 0)), 2**bits - 1]):
        frame = noise(top, seed)
        for stored in (frame, to_full_scale(frame, raw)):  # as in bags of version 1 and 2
            restored, found = from_full_scale(stored, raw)
            assert np.array_equal(restored.pixels, frame.pixels)
            assert found == raw


@pytest.mark.parametrize("bits", [8, 10, 14])
def test_the_depth_that_a_device_gave_is_found_without_a_rig(bits):
    frame = noise(2**bits - 1)
    restored, found = from_full_scale(to_full_scale(frame, RawFormat(bits)), RawFormat())
    assert (found.bits, np.array_equal(restored.pixels, frame.pixels)) == (bits, True)


def test_packed_frames_are_unpacked():
    packed, raw = Frame(0, np.random.default_rng(0).integers(0, 256, (8, 15), np.uint8), "bayer_gbrg10p"), RawFormat(10)
    sent = to_full_scale(packed, raw)
    assert sent.encoding == "bayer_gbrg16"
    assert np.array_equal(from_full_scale(sent, raw)[0].pixels, unpack(packed, raw).pixels)


@pytest.mark.parametrize(
    ("frame", "raw"),
    [
        (noise(65535), RawFormat(alignment="high")),
        (noise(65535), RawFormat()),
        (replace(noise(1), pixels=np.full((8, 8, 3), 255, np.uint8), encoding="bgr8"), RawFormat()),
    ],
)
def test_other_frames_stay_as_they_are(frame, raw):
    assert to_full_scale(frame, raw) is frame
    assert from_full_scale(frame, raw) == (frame, raw)
