import time

import numpy as np
import pytest

from camera_ingest.live import gstreamer_version
from camera_ingest.live.gstreamer import abi
from camera_ingest.live.gstreamer.description import launch_arguments
from camera_ingest.sources import open_source
from lanestack_core.errors import InputError
from lanestack_core.raw import demosaic
from lanestack_core.source_kind import is_live_device

needs_gstreamer = pytest.mark.skipif(not gstreamer_version(), reason="needs GStreamer with its base and good plugins")
RED = "videotestsrc is-live=true pattern=red"
ARGUS = "nvarguscamerasrc sensor-id=0 ! 'video/x-raw(memory:NVMM), width=1280, height=720'"


def elements(text, has_nvidia_converter=True):
    words = launch_arguments(text, has_nvidia_converter)
    firsts = [word for before, word in zip(["!", *words], words, strict=False) if before == "!"]
    return " ".join(word for word in firsts if "/" not in word)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("nvarguscamerasrc", "nvarguscamerasrc nvvidconv appsink"),
        (ARGUS, "nvarguscamerasrc nvvidconv appsink"),
        (f"{ARGUS} ! queue ! appsink", "nvarguscamerasrc queue nvvidconv appsink"),
        (f"gst-launch-1.0 {ARGUS} ! nv3dsink -e", "nvarguscamerasrc nvvidconv appsink"),
        (f"{ARGUS} ! nvvidconv ! video/x-raw, format=I420", "nvarguscamerasrc nvvidconv videoconvert appsink"),
        (f"{ARGUS} ! nvvidconv ! videoconvert", "nvarguscamerasrc nvvidconv videoconvert videoconvert appsink"),
        ("v4l2src ! image/jpeg ! nvv4l2decoder mjpeg=1", "v4l2src nvv4l2decoder nvvidconv appsink"),
        ("v4l2src ! image/jpeg ! jpegdec", "v4l2src jpegdec videoconvert appsink"),
        ("filesrc location=a.mp4 ! decodebin", "filesrc decodebin nvvidconv appsink"),
    ],
)
def test_frames_are_brought_out_of_a_jetsons_memory_where_they_are_in_it(text, expected):
    assert elements(text) == expected


def test_a_desktops_nvidia_decoder_needs_no_converter_of_its_own():
    assert elements("udpsrc ! nvh264dec", has_nvidia_converter=False) == "udpsrc nvh264dec videoconvert appsink"


@needs_gstreamer
@pytest.mark.parametrize(
    "rest",
    [
        "! video/x-raw,width=66,height=48",
        "! video/x-raw, format=(string)BGR, width=(int)66, height=(int)48 ! appsink drop=true sync=false",
        "! 'video/x-raw, format=NV12, width=66, height=48' ! autovideosink -e",
        '\\\n  ! "video/x-raw,format=UYVY,width=66,height=48" \\\r\n  ! videoconvert!appsink name=mine\n',
        "! videoconvert ! appsink caps=video/x-raw,format=BGR,width=66,height=48 sync=false",
        "! appsink drop=true caps='video/x-raw, width=66, height=48'",
        "! ‘video/x-raw, format=BGRx, width=66, height=48’ !",
        "! video/x-raw,width=66,height=48 ! tee name=t t. ! queue ! appsink drop = true t. ! queue ! fakesink",
    ],
)
def test_a_pipeline_gives_the_same_frames_however_it_is_typed(live, rest):
    assert is_live_device(f"{RED} {rest}")
    pixels = live(f"{RED} {rest}").read(5)[0].frame.pixels
    assert pixels.shape == (48, 66, 3)
    assert np.abs(pixels - np.array([0, 0, 255])).max() <= 4


@needs_gstreamer
@pytest.mark.parametrize("end", ["image/jpeg", "image/jpeg ! jpegdec"])
def test_jpeg_is_decoded_by_the_pipeline_or_after_it(live, end):
    pixels = live(f"{RED} ! video/x-raw,format=RGB ! jpegenc ! {end}").read(5)[0].frame.pixels
    assert pixels[120, 160] == pytest.approx([0, 0, 255], abs=4)


@needs_gstreamer
@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_stays_raw(live, pattern):
    ((_, frame, raw),) = live(f"{RED} ! video/x-bayer,format={pattern},width=66,height=48").read(5)
    assert (frame.encoding, frame.width, raw.bits) == (f"bayer_{pattern}16", 66, 8)
    assert demosaic(frame, raw)[20, 20].tolist() == [0, 0, 65535]


@needs_gstreamer
@pytest.mark.parametrize("is_live", ["true", "false"])
def test_stamps_are_the_buffers_on_the_system_clock(live, is_live):
    before_ns = time.time_ns()
    cameras = live(f"videotestsrc is-live={is_live} ! video/x-raw,framerate=50/1")
    stamps_ns = [cameras.read(5)[0].frame.stamp_ns for _ in range(6)]
    assert before_ns < stamps_ns[0] < stamps_ns[-1] < time.time_ns()
    periods = np.diff(stamps_ns) / 20e6
    assert periods == pytest.approx(np.rint(periods), abs=0.005)
    assert cameras.warnings == []


@needs_gstreamer
def test_a_pipeline_that_ends_is_reported_and_started_again(live, until):
    cameras = live(f"{RED} num-buffers=1 ! video/x-raw,format=BGR")
    pixels = cameras.read(5)[0].frame.pixels
    assert until(lambda: cameras.problems) == ["camera front: the pipeline has ended"]
    assert len(cameras.read(5)) == cameras.counts["front"]["reopened"] == 1
    cameras.close()
    assert (pixels == [0, 0, 255]).all()


@needs_gstreamer
@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("nosuchsrc ! appsink", 'no element "nosuchsrc"'),
        ("videotestsrc colour=red", 'no property "colour"'),
        ("videotestsrc ! ! appsink", "an element is missing"),
        ("videotestsrc ! 'video/x-raw", "no closing quotation"),
        ("v4l2src device=/dev/v4l/by-id/absent", "by-id/absent"),
        ("videotestsrc num-buffers=0", "has ended"),
        ("videotestsrc ! identity error-after=1", "Failed after iterations"),
    ],
)
def test_a_bad_pipeline_says_why(live, text, named):
    with pytest.raises(InputError, match=named):
        live(text)


@needs_gstreamer
def test_an_error_is_one_line_without_the_password(live, tmp_path):
    with pytest.raises(InputError, match="No such file") as raised:
        live(f"filesrc location={tmp_path}/a://me:hush@b \\\n ! queue\n ! jpegdec")
    assert "hush" not in str(raised.value)
    assert raised.value.source.endswith("me:***@b ! queue ! jpegdec")


@needs_gstreamer
def test_no_shell_sees_the_text(live, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "$(touch made) `touch made`; a!b.bgr"
    (tmp_path / name).write_bytes(bytes([1, 2, 3]) * 16 * 16)
    cameras = live(f"filesrc location='{name}' ! rawvideoparse format=bgr width=16 height=16")
    assert (cameras.read(5)[0].frame.pixels == [1, 2, 3]).all()
    assert not (tmp_path / "made").exists()


def test_without_gstreamer_the_packages_are_named(live, monkeypatch):
    monkeypatch.setattr(abi, "_load", lambda: abi.ctypes.CDLL("libabsent.so"))
    assert gstreamer_version() == ""
    with pytest.raises(InputError, match="apt install gstreamer"):
        live(RED)


@needs_gstreamer
def test_a_pipeline_is_a_source_whose_frames_may_be_kept():
    captures = list(open_source("videotestsrc is-live=true pattern=snow" + " ! identity" * 30).captures(limit=3))
    assert len({capture.frame.pixels.tobytes() for capture in captures}) == 3
    assert captures[0].camera.lens.width == 320
