import pytest

from lanestack_core.source_kind import is_live_device, without_passwords


@pytest.mark.parametrize(
    "source",
    [
        "/dev/video77",
        "/dev/v4l/by-id/usb-Maker_Camera-video-index0",
        "/dev/camera_front",
        "nvarguscamerasrc",
        "nvarguscamerasrc sensor-id=1",
        " v4l2src!appsink",
        "gst-launch-1.0 -v videotestsrc ! autovideosink",
        "uridecodebin uri=file:///drive.mp4 ! videoconvert",
        "uridecodebin uri=file:///drive.mp4",
        "videotestsrc" + " ! identity" * 500,
    ],
)
def test_devices_and_pipelines(source):
    assert is_live_device(source)


@pytest.mark.parametrize(
    "source",
    ["", "/dev/null", "/dev/shm/absent.mp4", "/camera/image_raw", "wow!nice.mp4", "near miss!.mp4", "src", "\0"],
)
def test_files_and_topics(source):
    assert not is_live_device(source)


def test_a_file_named_like_a_pipeline_is_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "left ! right.mp4").touch()
    assert not is_live_device("left ! right.mp4")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rtspsrc location=rtsp://me:p@ss!@cam:554/a ! queue", "rtspsrc location=rtsp://me:***@cam:554/a ! queue"),
        ("rtspsrc user-id=me user-pw='a b' latency=0", "rtspsrc user-id=me user-pw=*** latency=0"),
        ("rtspsrc location=rtsp://cam:554/a@b", "rtspsrc location=rtsp://cam:554/a@b"),
    ],
)
def test_passwords_are_left_out(text, expected):
    assert without_passwords(text) == expected
