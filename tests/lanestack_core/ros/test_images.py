import struct

import cv2
import numpy as np
import pytest

from lanestack_core.frame import BAYER_PATTERNS, Frame
from lanestack_core.raw import RawFormat, picture
from lanestack_core.rig import RigRaw
from lanestack_core.ros.images import UnreadableImageError, decode_pixels, image_fields, read_image
from lanestack_core.ros.typestore import bag_message
from lanestack_core.sample_depth import SampleDepth

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
RAW = np.random.default_rng(0).integers(0, 4096, (6, 8), np.uint16)
JPEG = cv2.imencode(".jpg", np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8))[1].ravel()


def fields_of(pixels, encoding):
    return image_fields(Frame(5, pixels, encoding), "optical")


def test_raw_samples_arrive_unchanged(send):
    frame = read_image(send(IMAGE, fields_of(RAW, "bayer_grbg16")))
    assert (frame.stamp_ns, frame.encoding) == (5, "bayer_grbg16")
    assert np.array_equal(frame.pixels, RAW)


def test_padded_big_endian_rows(send):
    padded = np.pad(RAW, ((0, 0), (0, 24)), constant_values=9).byteswap()
    message = send(IMAGE, fields_of(padded, "bayer_rggb16") | {"width": 8, "is_bigendian": 1})
    assert np.array_equal(read_image(message).pixels, RAW)


def test_raw_samples_survive_png(send):
    fields = {"format": "bayer_bggr16; png compressed ", "data": cv2.imencode(".png", RAW)[1].ravel()}
    frame = read_image(send(COMPRESSED, fields))
    assert frame.encoding == "bayer_bggr16"
    assert np.array_equal(frame.pixels, RAW)


@pytest.mark.parametrize(
    ("encoding", "cell"),
    [
        ("bgr8", [[[0, 0, 255]]]),
        ("rgb8", [[[255, 0, 0]]]),
        ("rgba8", [[[255, 0, 0, 255]]]),
        ("bgra8", [[[0, 0, 255, 255]]]),
        ("rgb16", [[[65535, 0, 0]]]),
        ("rgb16", [[[4095, 0, 0]]]),
        ("bgr16", [[[0, 0, 1023]]]),
        ("rgba16", [[[4095, 0, 0, 65535]]]),
        ("bgra16", [[[0, 0, 65535, 65535]]]),
        ("RGB8", [[[255, 0, 0]]]),
        ("8UC4", [[[0, 0, 255, 0]]]),
        ("yuv422", [[[90, 81], [240, 81]]]),
        ("yuv422_yuy2", [[[81, 90], [81, 240]]]),
        *[(f"bayer_{each}8", np.reshape([255 * (c == "r") for c in each], (2, 2, 1))) for each in BAYER_PATTERNS],
        *[(f"bayer_{each}16", np.reshape([4095 * (c == "r") for c in each], (2, 2, 1))) for each in BAYER_PATTERNS],
    ],
)
def test_red_comes_out_red(send, encoding, cell):
    pixels = np.tile(np.array(cell, np.uint16 if encoding.endswith("16") else np.uint8), (8, 8, 1))
    blue, green, red = picture(read_image(send(IMAGE, fields_of(pixels, encoding))), RawFormat())[3, 3]
    assert red > 250 > 5 > max(blue, green)


@pytest.mark.parametrize("step", [8, 64])
@pytest.mark.parametrize(
    ("encoding", "chroma", "rows"), [("nv12", [90, 240], 3), ("nv21", [240, 90], 3), ("nv24", [90, 240], 12)]
)
def test_red_in_planes_comes_out_red(encoding, chroma, rows, step):
    data = np.concatenate([np.full(6 * step, 81), np.tile(chroma, rows * step // 2)])
    frame = read_image(bag_message(IMAGE, {"width": 8, "height": 6, "step": step, "encoding": encoding, "data": data}))
    assert frame.pixels.astype(int) == pytest.approx(np.full((6, 8, 3), [0, 0, 255]), abs=2)


@pytest.mark.parametrize(
    "encoding", ["bgr8", "rgba8", "mono8", "mono16", "bgr16", "yuyv", "bayer_grbg8", "bayer_grbg16"]
)
def test_padding_byte_order_and_a_step_left_at_zero_change_no_pixel(encoding):
    channels = {"bgr": 3, "rgb": 4, "yuy": 2}.get(encoding[:3], 1)
    pixels = np.random.default_rng(0).integers(0, 256, (6, 8, channels)).astype("u2" if "16" in encoding else "u1")
    plain = fields_of(pixels, encoding)
    padded = np.pad(pixels.byteswap().reshape(6, -1).view(np.uint8), ((0, 0), (0, 7)), constant_values=255)
    for changes in ({"step": 0}, {"step": padded.shape[1], "data": padded, "is_bigendian": 1}):
        frames = [read_image(bag_message(IMAGE, fields)) for fields in (plain, plain | changes)]
        assert np.array_equal(frames[0].pixels, frames[1].pixels)


@pytest.mark.parametrize(
    ("raw", "samples", "greys"),
    [
        ({}, [1020, 4080, 1020], [255, 255, 63]),
        ({}, [65535, 4080], [255, 15]),
        ({"bits": 12}, [1020, 4080], [63, 255]),
        ({"alignment": "high"}, [4080], [15]),
    ],
)
def test_mono16_has_the_rigs_depth_or_the_most_that_it_has_shown(raw, samples, greys):
    depth = SampleDepth(RigRaw(**raw))
    messages = [bag_message(IMAGE, fields_of(np.full((6, 8), sample, np.uint16), "mono16")) for sample in samples]
    assert [read_image(message, depth).pixels[0, 0, 0] for message in messages] == greys


@pytest.mark.parametrize(
    ("format", "suffix", "cell"),
    [
        ("", ".jpg", [[[0, 0, 255]]]),
        ("rgb8; jpeg compressed bgr8", ".jpg", [[[0, 0, 255]]]),
        ("rgb8; jpeg compressed rgb8", ".jpg", [[[255, 0, 0]]]),
        ("rgb16; png compressed rgb16", ".png", [[[4095, 0, 0]]]),
        ("bgr16; tiff compressed bgr16", ".tiff", [[[0, 0, 65535]]]),
        ("bayer_gbrg8; png compressed ", ".png", [[[0], [0]], [[255], [0]]]),
    ],
)
def test_compressed_red_comes_out_red(format, suffix, cell):
    pixels = np.tile(np.array(cell, np.uint16 if "16" in format else np.uint8), (8, 8, 1))
    frame = read_image(bag_message(COMPRESSED, {"format": format, "data": cv2.imencode(suffix, pixels)[1]}))
    assert frame.pixels[3, 3].tolist() == pytest.approx([0, 0, 255], abs=3)


def test_exif_turns_a_file_but_not_a_message_whose_calibration_is_the_sensors():
    exif = b"Exif\0\0II*\0" + struct.pack("<IHHHII4x", 8, 1, 0x112, 3, 1, 6)
    data = np.frombuffer(b"\xff\xd8\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + JPEG[2:].tobytes(), np.uint8)
    assert decode_pixels(data).shape == (64, 48, 3)
    assert read_image(bag_message(COMPRESSED, {"data": data})).pixels.shape == (48, 64, 3)


@pytest.mark.parametrize(
    ("type_name", "fields", "cause"),
    [
        (IMAGE, fields_of(RAW, "bayer_rggb16") | {"height": 7}, "too short"),
        (IMAGE, fields_of(RAW, "bayer_rggb16") | {"step": 8}, "too short"),
        (IMAGE, fields_of(RAW, "32FC1"), "'32FC1' is not supported"),
        (IMAGE, {"encoding": "bgr8"}, "0×0"),
        (IMAGE, {"encoding": "bgr8", "width": 2**31, "height": 9}, "beyond the limit"),
        (IMAGE, {"encoding": "nv12", "width": 8, "height": 5}, "no size"),
        (COMPRESSED, {"format": "16UC1; compressedDepth png"}, "of depth"),
        (COMPRESSED, {"format": "jpeg", "data": JPEG[:-99]}, "cut off"),
        (COMPRESSED, {"format": "jpeg"}, "damaged"),
        (COMPRESSED, {"format": "jpeg", "data": [1, 2, 3]}, "damaged"),
    ],
)
def test_an_unreadable_image_says_why(send, type_name, fields, cause):
    with pytest.raises(UnreadableImageError, match=cause):
        read_image(send(type_name, fields))
