import errno
import time

import cv2
import numpy as np
import pytest

from camera_ingest.live import CameraListing, clock, list_cameras
from camera_ingest.live.pixel_formats import PIXEL_FORMATS, Layout
from camera_ingest.live.v4l2 import abi, tegra
from lanestack_core.errors import InputError
from lanestack_core.raw import RawFormat, demosaic, unpack
from lanestack_core.ros.images import UnreadableImageError

WORDS = np.arange(16 * 32, dtype=np.uint16).reshape(16, 32)
WEBCAM = {
    "H264": {(1280, 720): [30]},
    "YUYV": {(640, 480): [30, 15], (1280, 720): [10], (1920, 1080): [5]},
    "MJPG": {(640, 480): [60, 30], (1280, 720): [60, 29.97], (1920, 1080): [30]},
}
LENS = {"width": 640, "height": 480, "fx": 500, "fy": 500, "cx": 320, "cy": 240}


def stored(samples, kind):
    """As the kernel's documentation draws each format."""
    if not kind.packed:
        return samples.astype(f"<u{kind.stored_bits // 8}")
    low = kind.bits - 8
    groups = samples.reshape(len(samples), -1, 8 // low)
    lows = sum((groups[..., index] % 2**low) << low * index for index in range(8 // low))
    return np.dstack([groups >> low, lows]).astype(np.uint8).reshape(len(samples), -1)


@pytest.mark.parametrize("code", [code for code, kind in PIXEL_FORMATS.items() if kind.pattern])
def test_every_bayer_format_gives_its_samples_and_red_comes_out_red(plug, live, code):
    kind, camera = PIXEL_FORMATS[code], plug(code, padding=24)
    red = np.tile(np.array([colour == "r" for colour in kind.pattern]).reshape(2, 2), (8, 16))
    samples = np.where(red, 2**kind.bits - 1, np.random.default_rng(0).integers(0, 16, red.shape))
    cameras = live(camera.path)
    camera.expose(stored(samples, kind))
    ((name, frame, raw),) = cameras.read(5)
    assert (name, frame.width, frame.height, raw) == ("front", 32, 16, RawFormat(kind.bits))
    assert bool(frame.packed_bits) == kind.packed
    assert np.array_equal(unpack(frame, raw).pixels, samples)
    assert demosaic(frame, raw)[8, 16] / 65535 == pytest.approx([0, 0, 1], abs=0.07)


@pytest.mark.parametrize(
    ("code", "pair"), [("YUYV", [81, 90, 81, 240]), ("UYVY", [90, 81, 240, 81]), ("RGB3", [255, 0, 0] * 2)]
)
@pytest.mark.parametrize("can", [abi.CAP_VIDEO_CAPTURE, abi.CAP_VIDEO_CAPTURE_MPLANE])
def test_padded_colour_rows_become_bgr(plug, live, code, pair, can):
    camera = plug(code, padding=64, can=can)
    cameras = live(camera.path)
    camera.expose(np.tile(np.uint8(pair), (16, 16)))
    pixels = cameras.read(5)[0].frame.pixels
    assert pixels.shape == (16, 32, 3)
    assert np.abs(pixels - np.array([0, 0, 255])).max() <= 2


def test_mjpeg_is_decoded_unless_it_is_cut_off(plug, live):
    camera = plug("MJPG")
    cameras = live(camera.path)
    jpeg = cv2.imencode(".jpg", np.full((16, 32, 3), (0, 0, 255), np.uint8))[1].tobytes()
    for data in (jpeg[:-6], b"", b"junk\xff\xd9", jpeg + bytes(99)):
        camera.expose(data)
    assert cameras.read(5)[0].frame.pixels[8, 8] == pytest.approx([0, 0, 255], abs=2)
    assert cameras.counts["front"]["unreadable"] == 3


def test_raw_pixels_are_the_drivers_own_and_are_left_alone_until_the_next_read(plug, live, until):
    camera = plug(padding=64)
    cameras = live(camera.path)
    camera.expose(WORDS)
    pixels = cameras.read(5)[0].frame.pixels
    assert (pixels.strides, pixels.flags.writeable) == ((128, 2), False)
    for index in range(1, 10):
        camera.expose(WORDS + index)
    until(lambda: cameras.counts["front"]["dropped"] == 8)
    assert np.array_equal(pixels, WORDS)
    assert np.array_equal(cameras.read(5)[0].frame.pixels, WORDS + 9)
    cameras.close()
    assert not pixels.any()


def test_damaged_short_and_lost_frames_are_counted(plug, live):
    camera = plug()
    camera.sequence = 2**32 - 4
    cameras = live(camera.path)
    camera.expose(WORDS, flags=abi.BUF_FLAG_ERROR)
    camera.expose(WORDS.tobytes()[:-1])
    camera.expose(WORDS + 1, lost=3)
    assert np.array_equal(cameras.read(5)[0].frame.pixels, WORDS + 1)
    assert cameras.counts == {"front": {"frames": 1, "dropped": 0, "lost": 3, "unreadable": 2, "reopened": 0}}


@pytest.mark.parametrize(
    ("flags", "capture", "earlier_ms"),
    [(abi.BUF_FLAG_TSTAMP_SRC_SOE, {}, 0), (0, {}, 33.3), (abi.BUF_FLAG_TSTAMP_SRC_SOE, {"stamp_offset_s": -0.01}, 10)],
)
def test_the_stamp_is_the_drivers_for_the_frames_start(plug, live, flags, capture, earlier_ms):
    camera = plug()
    cameras = live(camera.path, capture=capture)
    system_ns, monotonic_ns = time.time_ns(), time.monotonic_ns()
    camera.expose(WORDS, monotonic_ns - 70_000_000, flags)
    assert (system_ns - cameras.read(5)[0].frame.stamp_ns) / 1e6 == pytest.approx(70 + earlier_ms, abs=4)
    assert cameras.warnings == []


def test_a_jetsons_camera(plug, live, monkeypatch):
    monkeypatch.setattr(clock, "arm_counter", lambda: lambda: time.monotonic_ns() + 21 * 10**9)
    camera = plug({"RG10": {(40, 16): [60]}}, driver="tegra-video")
    cameras = live(camera.path, rate_hz=36)
    assert camera.controls == {tegra.CID_BYPASS_MODE: (0, False), tegra.CID_FRAME_RATE: (36_000_000, True)}
    assert camera.stride == 128
    system_ns, counter_ns = time.time_ns(), clock.arm_counter()()
    camera.expose(np.full((16, 40), 0xFFFF, np.uint16), counter_ns - 20_000_000, flags=0)
    ((_, frame, raw),) = cameras.read(5)
    assert raw == RawFormat(10, "high")
    assert (system_ns - frame.stamp_ns) / 1e6 == pytest.approx(20, abs=4)


@pytest.mark.parametrize(
    ("code", "rig", "expected"),
    [
        ("RG10", {"black_level": 64}, RawFormat(10, black_level=64)),
        ("RG10", {"bits": 12}, RawFormat(10)),
        ("RG12", {"alignment": "high"}, RawFormat(12, "high")),
        ("RG16", {"bits": 12, "alignment": "high"}, RawFormat(12, "high")),
        ("RGGB", {"alignment": "high"}, RawFormat(8)),
    ],
)
def test_the_raw_format_that_applies(plug, live, code, rig, expected):
    camera = plug(code)
    cameras = live(camera.path, raw=rig)
    camera.expose(stored(WORDS, PIXEL_FORMATS[code]))
    assert cameras.read(5)[0].raw == expected


def test_a_black_level_for_another_depth_is_refused(plug, live):
    with pytest.raises(InputError, match="gives 10 bits, but"):
        live(plug("RG10").path, raw={"bits": 12, "black_level": 240})


@pytest.mark.parametrize(
    ("rig", "expected"),
    [
        ({}, ("MJPG", (1280, 720), 29.97)),
        ({"lens": LENS}, ("YUYV", (640, 480), 30)),
        ({"lens": LENS, "rate_hz": 60}, ("MJPG", (640, 480), 60)),
        ({"capture": {"format": "yuyv"}}, ("YUYV", (640, 480), 30)),
        ({"capture": {"format": "mjpeg", "width": 1280, "height": 720}, "rate_hz": 30}, ("MJPG", (1280, 720), 29.97)),
    ],
)
def test_the_mode_comes_from_the_rig_or_suits_the_networks(plug, live, rig, expected):
    camera = plug(WEBCAM)
    live(camera.path, **rig)
    assert (camera.code, camera.size, camera.rate) == expected


@pytest.mark.parametrize(
    ("rig", "expected"),
    [({}, "YUYV"), ({"raw": {"bits": 10}}, "pgAA"), ({"raw": {"bits": 10, "pattern": "gbrg"}}, "pGAA")],
)
def test_raw_is_chosen_where_the_rig_describes_it(plug, live, rig, expected):
    camera = plug({code: {(32, 16): [30]} for code in ("BA12", "BA10", "pGAA", "pgAA", "YUYV")})
    live(camera.path, **rig)
    assert camera.code == expected


@pytest.mark.parametrize(
    ("rig", "named"),
    [
        ({"capture": {"format": "RG12"}}, "does not give RG12."),
        ({"capture": {"format": "H264"}}, "does not give H264."),
        ({"capture": {"width": 800, "height": 600}}, "does not give 800×600."),
        ({"lens": LENS, "rate_hz": 36}, "does not give 640×480 at 36 Hz (only at 15, 30, 60 Hz)."),
    ],
)
def test_a_refusal_lists_what_is_offered(plug, live, rig, named):
    with pytest.raises(InputError) as error:
        live(plug(WEBCAM).path, **rig)
    assert error.value.cause.startswith(f"{named} It offers YUYV 640×480 at 30 Hz, 1280×720 at 10 Hz, 1920×1080 at 5")


def test_a_driver_that_lists_no_sizes_is_asked_and_its_answer_is_checked(plug, live):
    camera = plug({"RG12": {(32, 16): [], (64, 32): []}})
    camera.errors = dict.fromkeys(["enum_framesizes", "s_parm"], errno.ENOTTY)
    with pytest.raises(InputError, match="it answers with RG12 32×16"):
        live(camera.path, capture={"width": 48, "height": 48})
    live(camera.path, capture={"width": 64, "height": 32}, rate_hz=36)
    assert camera.size == (64, 32)


@pytest.mark.parametrize(
    ("call", "code", "named"),
    [
        ("open", errno.ENOENT, "plugged in"),
        ("open", errno.EACCES, "group video"),
        ("querycap", errno.ENOTTY, "no V4L2 camera"),
        ("s_fmt", errno.EBUSY, "another program"),
        ("reqbufs", errno.EBUSY, "another program"),
        ("streamon", errno.ENOSPC, "bandwidth"),
        ("streamon", errno.EIO, "Input/output error"),
    ],
)
def test_a_camera_that_cannot_be_opened_says_why(plug, live, call, code, named):
    camera = plug()
    camera.errors[call] = code
    with pytest.raises(InputError, match=named) as error:
        live(camera.path)
    assert error.value.source == camera.path


def test_a_metadata_node_is_told_from_its_camera(plug, live):
    with pytest.raises(InputError, match="metadata"):
        live(plug(can=abi.CAP_META_CAPTURE).path)


def test_cameras_are_listed_with_their_formats_or_their_problem(plug, tmp_path):
    paths = [tmp_path / f"video{number}" for number in (0, 1, 2, 3, 10)]
    for path in paths:
        path.touch()
    plug({"RG12": {(1280, 960): [36]}, "pRCC": {(1280, 960): [36]}}, path=str(paths[0]))
    plug(can=abi.CAP_META_CAPTURE, path=str(paths[1]))
    plug(can=abi.CAP_VIDEO_M2M | abi.CAP_VIDEO_CAPTURE, path=str(paths[2]))
    plug("H264", path=str(paths[3]))
    plug(path=str(paths[4])).errors["open"] = errno.EACCES
    good, compressed, locked = list_cameras(tmp_path)
    assert good == CameraListing(str(paths[0]), "Test camera", ("RG12 pRCC 1280×960 at 36 Hz",))
    assert "(H264): use a pipeline" in compressed.problem
    assert "no permission" in locked.problem


@pytest.mark.parametrize(("code", "size"), [("YUYV", (33, 16)), ("pRAA", (34, 16)), ("RG12", (1280, 2))])
def test_a_size_that_the_format_cannot_have_is_unreadable(code, size):
    with pytest.raises(UnreadableImageError, match="is no size"):
        Layout(PIXEL_FORMATS[code], *size, stride=4096).frame(0, np.zeros(4096 * 16, np.uint8))
