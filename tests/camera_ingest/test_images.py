import cv2
import numpy as np
import pytest

from camera_ingest.sources import open_source
from lanestack_core.errors import InputError
from lanestack_core.raw import RawFormat


def write(path, value, shape=(48, 64, 3)):
    cv2.imwrite(str(path), np.full(shape, value, np.uint8))


def test_a_folder_is_read_in_natural_order_at_a_rate_that_is_said(tmp_path):
    for number in (10, 9, 100):
        write(tmp_path / f"frame{number}.PNG", number)
    (tmp_path / "._frame9.PNG").write_text("what macOS leaves")
    (tmp_path / "metadata.yaml").write_text("about: no bag")
    source = open_source(str(tmp_path))
    frames = [capture.frame for capture in source.captures()]
    assert [(frame.stamp_ns // 10**6, frame.pixels[0, 0, 0]) for frame in frames] == [(0, 9), (50, 10), (100, 100)]
    assert "assumed 20 images a second" in source.warnings[0]


@pytest.mark.parametrize(
    "names",
    [
        ["shot.png", "shot (2).png", "shot (10).jpg"],
        ["1700000000.05.png", "1700000000.1.png", "1700000000.15.png", "1700000001.0.png"],
        ["take1.9.png", "Take1.10.png", "take2.1.png"],
    ],
)
def test_names_sort_as_people_mean_them(tmp_path, names):
    for number, name in enumerate(names):
        write(tmp_path / name, number)
    assert [each.frame.pixels[0, 0, 0] for each in open_source(str(tmp_path)).captures()] == list(range(len(names)))


def test_grey_files_of_twelve_bits_keep_one_scale(tmp_path):
    for name, value in (("a", 4000), ("b", 800)):
        cv2.imwrite(str(tmp_path / f"{name}.png"), np.full((48, 64), value, np.uint16))
    (tmp_path / "rig.yaml").write_text("cameras: [{raw: {mono: true}}]")
    captures = open_source(str(tmp_path), str(tmp_path / "rig.yaml")).captures()
    assert [capture.frame.pixels[0, 0, 0] for capture in captures] == [250, 50]


def test_the_folder_above_the_images_points_to_them(tmp_path):
    (tmp_path / "data").mkdir()
    write(tmp_path / "data/0.png", 0)
    with pytest.raises(InputError, match=r"neither images nor a bag, but .*/data does"):
        open_source(str(tmp_path))


@pytest.mark.parametrize("shape", [(48, 64), (48, 64, 4)])
def test_grey_and_transparent_pictures_become_bgr(tmp_path, shape):
    write(tmp_path / "one.png", 200, shape)
    (capture,) = open_source(str(tmp_path / "one.png")).captures()
    assert np.array_equal(capture.frame.pixels, np.full((48, 64, 3), 200))


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_raw_files_keep_their_twelve_bits_and_need_a_pattern(tmp_path, suffix):
    samples = np.random.default_rng(0).integers(0, 4096, (48, 64), np.uint16)
    for name in "ab":
        cv2.imwrite(str(tmp_path / f"{name}{suffix}"), samples)
    with pytest.raises(InputError, match=r"raw\.pattern"):
        list(open_source(str(tmp_path)).captures())
    (tmp_path / "rig.yaml").write_text("cameras: [{rate_hz: 36, raw: {pattern: GBRG, black_level: 64}}]")
    _, capture = open_source(str(tmp_path), str(tmp_path / "rig.yaml")).captures()
    assert (capture.frame.encoding, capture.frame.stamp_ns) == ("bayer_gbrg16", 27_777_778)
    assert np.array_equal(capture.frame.pixels, samples)
    assert capture.camera.raw == RawFormat(black_level=64)


def test_a_bad_file_is_named(tmp_path):
    with pytest.raises(InputError, match="neither images nor a bag"):
        open_source(str(tmp_path))
    write(tmp_path / "1.png", 0)
    write(tmp_path / "2.png", 0, (24, 32))
    with pytest.raises(InputError, match=r"2\.png: is 32×24, but 1\.png is 64×48"):
        list(open_source(str(tmp_path)).captures())
    (tmp_path / "2.png").write_bytes(b"")
    with pytest.raises(InputError, match=r"2\.png: the image is damaged"):
        list(open_source(str(tmp_path)).captures())
