import struct
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from camera_ingest.sources import open_source
from lanestack_core.errors import InputError

X264 = "libx264", {"bf": "0"}
X265 = "libx265", {"x265-params": "log-level=none:pools=none", "preset": "ultrafast"}
writes_rotation = pytest.mark.skipif(not hasattr(av.VideoStream, "set_display_rotation"), reason="needs a newer PyAV")


def write_video(path, times_ms, rotation=0, mirror=False, codec=X264, movflags="faststart", **settings):
    """Noise with a red top-left corner."""
    with av.open(f"file:{path}", "w", options={"movflags": movflags}) as container:
        stream = container.add_stream(codec[0], rate=25, width=64, height=48, options=codec[1])
        for name, value in {"time_base": Fraction(1, 1000), **settings}.items():
            setattr(stream.codec_context, name, value)
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        for time_ms in times_ms:
            pixels = np.random.default_rng(time_ms).integers(0, 100, (48, 64, 3), np.uint8)
            pixels[:16, :16] = (0, 0, 255)
            frame = av.VideoFrame.from_ndarray(pixels, format="bgr24")
            frame.pts, frame.time_base = time_ms, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return str(path)


def test_frames_keep_their_own_times(tmp_path):
    source = open_source(write_video(tmp_path / "12:30 [a].mp4", [0, 40, 100, 110]))
    captures = list(source.captures())
    assert [capture.frame.stamp_ns // 10**6 for capture in captures] == [0, 40, 100, 110]
    assert captures[0].frame.pixels[4, 4].tolist() == pytest.approx([0, 0, 255], abs=20)
    assert (source.count, source.warnings, captures[0].camera.lens_assumed) == (4, [], True)
    assert len(list(source.captures(limit=2))) == 2


@writes_rotation
@pytest.mark.parametrize(
    ("rotation", "mirror", "height", "red_corner"),
    [(-90, False, 64, (4, -4)), (90, False, 64, (-4, 4)), (180, False, 48, (-4, -4)), (0, True, 48, (4, -4))],
)
def test_a_phones_rotation_is_undone(tmp_path, rotation, mirror, height, red_corner):
    (capture,) = open_source(write_video(tmp_path / "phone.mp4", [0], rotation, mirror)).captures()
    assert capture.frame.height == height
    assert capture.frame.pixels[red_corner].tolist() == pytest.approx([0, 0, 255], abs=20)


@writes_rotation
def test_a_phones_hevc_of_ten_bits_turned_and_at_a_variable_rate(tmp_path):
    times_ms = [0, 33, 66, 130, 170, 203, 300, 333]
    source = open_source(write_video(tmp_path / "IMG_0001.MOV", times_ms, -90, codec=X265, pix_fmt="yuv420p10le"))
    captures = list(source.captures())
    assert ([capture.frame.stamp_ns // 10**6 for capture in captures], source.warnings) == (times_ms, [])
    assert captures[-1].frame.pixels[4, -4].tolist() == pytest.approx([0, 0, 255], abs=30)


@pytest.mark.parametrize(
    ("colorspace", "color_range", "yuv"),
    [(1, 1, (117, 96, 174)), (6, 1, (123, 91, 175)), (1, 2, (118, 92, 180)), (6, 2, (124, 86, 182))],
    ids=["BT.709", "BT.601", "BT.709 full range", "BT.601 full range"],
)
def test_colours_follow_the_videos_own_matrix_and_range(tmp_path, colorspace, color_range, yuv):
    with av.open(str(tmp_path / "orange.mp4"), "w") as container:
        stream = container.add_stream("libx264", width=64, height=48, pix_fmt="yuv444p", options={"qp": "0"})
        planes = np.full((48, 64, 3), yuv, np.uint8).transpose(2, 0, 1).copy()
        frame = av.VideoFrame.from_ndarray(planes, format="yuv444p")
        for each in (stream.codec_context, frame):
            each.colorspace, each.color_range = colorspace, color_range
        container.mux(stream.encode(frame) + stream.encode())
    (capture,) = open_source(str(tmp_path / "orange.mp4")).captures()
    assert capture.frame.pixels[9, 9].tolist() == pytest.approx([50, 100, 200], abs=3)


def test_pixels_that_are_not_square_are_stretched_unless_the_lens_is_known(tmp_path):
    video = write_video(tmp_path / "wide.mp4", [0], sample_aspect_ratio=Fraction(3, 2))
    (tmp_path / "rig.yaml").write_text("cameras: [{lens: {width: 64, height: 48, fx: 50, fy: 75, cx: 32, cy: 24}}]")
    assert [next(open_source(video, rig).captures()).frame.width for rig in ("", str(tmp_path / "rig.yaml"))] == [
        96,
        64,
    ]


def test_joined_recordings_play_on_where_their_stamps_start_again(tmp_path):
    segment = Path(write_video(tmp_path / "segment.ts", range(0, 200, 40))).read_bytes()
    (tmp_path / "joined.ts").write_bytes(segment * 2)
    stamps = [capture.frame.stamp_ns for capture in open_source(str(tmp_path / "joined.ts")).captures()]
    assert np.diff(stamps) == pytest.approx([40e6] * 9)


def test_tags_that_are_not_utf_8_do_no_harm(tmp_path):
    path = tmp_path / "tagged.mp4"
    write_video(path, [0, 40])
    assert b"VideoHandler" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert len(list(open_source(str(path)).captures())) == 2


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("cut.mp4", {}),
        ("fragments.mp4", {"movflags": "frag_every_frame+empty_moov"}),
        ("hevc.mp4", {"codec": X265}),
        ("cut.mkv", {}),
        ("cut.avi", {"codec": ("mjpeg", {}), "pix_fmt": "yuvj420p", "time_base": Fraction(1, 25)}),
        ("cut.ts", {}),
    ],
)
def test_a_cut_off_video_gives_its_whole_frames_and_says_so(tmp_path, name, settings):
    path = tmp_path / name
    source = open_source(write_video(path, range(0, 800, 40), **settings))
    whole = {capture.frame.stamp_ns: capture.frame.pixels for capture in source.captures()}
    assert (len(whole), source.warnings) == (20, [])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4 + 1])
    source = open_source(str(path))
    frames = [capture.frame for capture in source.captures()]
    assert 5 < len(frames) < 20
    assert all(np.array_equal(frame.pixels, whole[frame.stamp_ns]) for frame in frames)
    assert "cut off" in source.warnings[-1]


def test_a_video_that_lost_its_index_says_what_to_do(tmp_path):
    path = Path(write_video(tmp_path / "dashcam.mp4", range(0, 800, 40), movflags="0"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"cut off before its index was written: .* whole clip"):
        list(open_source(str(path)).captures())


def test_a_clip_that_a_phone_trimmed_is_not_cut_off(tmp_path):
    path = Path(write_video(tmp_path / "trimmed.mp4", range(0, 2000, 40), codec=("libx264", {"g": "5", "bf": "0"})))
    content = bytearray(path.read_bytes())
    for box, offset in ((b"mvhd", 20), (b"tkhd", 24), (b"elst", 12)):
        struct.pack_into(">I", content, content.index(box) + offset, 800)
    path.write_bytes(content)
    source = open_source(str(path))
    assert (len(list(source.captures())), source.warnings) == (20, [])


def test_a_video_beyond_the_limit_on_size_is_refused(tmp_path):
    (tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1 C420\nFRAME\n" + bytes(999))
    with pytest.raises(InputError, match="16000×16000 is beyond the limit"):
        list(open_source(str(tmp_path / "huge.y4m")).captures())


@pytest.mark.parametrize(("name", "content"), [("empty.mp4", b""), ("junk.mp4", b"x" * 999), ("a.txt", b"a b\n" * 999)])
def test_what_is_no_video_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*video"):
        list(open_source(str(tmp_path / name)).captures())


def test_the_real_clip(shared):
    first, second = open_source(str(shared / "data/video/solidYellowLeft.mp4")).captures(limit=2)
    assert (first.frame.width, first.frame.height, second.frame.stamp_ns) == (960, 540, 40_000_000)
