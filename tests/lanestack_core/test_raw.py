import numpy as np
import pytest

from lanestack_core.frame import BAYER_PATTERNS, Frame
from lanestack_core.raw import FULL_SCALE, GAMMA, RawFormat, demosaic, light_table, picture, unpack


def mosaic(pattern, samples, height=48, width=64):
    cell = np.array([samples[colour] for colour in pattern], np.uint16).reshape(2, 2)
    return Frame(0, np.tile(cell, (height // 2, width // 2)), f"bayer_{pattern}16")


@pytest.mark.parametrize("pattern", BAYER_PATTERNS)
def test_a_red_patch_comes_out_red(pattern):
    light = demosaic(mosaic(pattern, {"r": 4095, "g": 819, "b": 0}), RawFormat())
    assert (light == (0, FULL_SCALE // 5, FULL_SCALE)).all()


def test_every_one_of_the_twelve_bits_counts_wherever_they_sit():
    samples = np.arange(4096)
    low = light_table(RawFormat())[samples]
    assert (np.diff(low.astype(int)) > 0).all()
    np.testing.assert_array_equal(light_table(RawFormat(alignment="high"))[samples << 4 | samples >> 8], low)


def test_the_companding_curve_is_undone_before_the_black_level():
    table = light_table(RawFormat(black_level=100, knees=((1000, 1000), (3000, 21100))))
    np.testing.assert_allclose(table[[0, 100, 1000, 3000, 4095]] / FULL_SCALE, [0, 0, 900 / 21000, 1, 1], atol=1e-4)


@pytest.mark.parametrize("pattern", BAYER_PATTERNS)
@pytest.mark.parametrize(("level", "size"), [(20, (48, 64)), (3000, (48, 64)), (400, (414, 550)), (400, (4, 4))])
def test_a_tinted_road_develops_to_middle_grey_at_any_exposure(pattern, level, size):
    developed = picture(mosaic(pattern, {"r": level // 2, "g": level, "b": level * 3 // 4}, *size), RawFormat())
    np.testing.assert_allclose(developed, 255 * 0.18 ** (1 / GAMMA), atol=1.5)


def test_a_black_frame_stays_black():
    assert not picture(mosaic("rggb", dict.fromkeys("rgb", 0)), RawFormat()).any()


@pytest.mark.parametrize(
    ("bits", "packed", "samples"),
    [(12, [0xAB, 0x12, 0x3C], [0xABC, 0x123]), (10, [0xFF, 0x00, 0x80, 0x01, 0b00_10_01_11], [1023, 1, 514, 4])],
)
def test_packed_samples_lie_in_their_words_as_the_rig_says(bits, packed, samples):
    frame = Frame(0, np.array([packed * 2] * 2, np.uint8), f"bayer_grbg{bits}p")
    expected = np.array([samples * 2] * 2)

    assert (frame.width, frame.bayer_pattern) == (2 * len(samples), "grbg")
    assert unpack(frame, RawFormat(bits)).encoding == "bayer_grbg16"
    np.testing.assert_array_equal(unpack(frame, RawFormat(bits)).pixels, expected)
    np.testing.assert_array_equal(unpack(frame, RawFormat(bits, "high")).pixels, expected << 16 - bits)
    np.testing.assert_array_equal(unpack(frame, RawFormat(8)).pixels, expected >> bits - 8)
