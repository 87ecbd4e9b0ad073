import math
from pathlib import Path

import numpy as np
import pytest

from lanestack_core.camera import Camera
from lanestack_core.errors import InputError
from lanestack_core.raw import RawFormat
from lanestack_core.rig import load_rig

CONFIG = Path(__file__).parents[2] / "config"


def rig_from(tmp_path, text):
    (tmp_path / "rig.yaml").write_text(text, encoding="utf-8")
    return load_rig(tmp_path / "rig.yaml")


def test_the_example_describes_a_whole_camera():
    camera = load_rig(CONFIG / "rig.yaml").front
    assert (camera.lens.lens().width, camera.lens.lens().height, camera.rate_hz) == (1280, 960, 36)
    assert camera.mount.base_from_camera().translation.tolist() == [1.8, 0, 1.4]
    assert camera.raw.format() == RawFormat(bits=12)


def test_the_eight_cameras_see_all_round_the_car():
    cameras = load_rig(CONFIG / "rig-eight-cameras.yaml").cameras
    assert [camera.source for camera in cameras] == [f"/dev/video{number}" for number in range(8)]
    assert {(each.lens.width, each.lens.height, each.raw.bits, each.rate_hz) for each in cameras} == {
        (1280, 960, 12, 36)
    }
    angles = np.radians(np.arange(360))
    ring = np.stack([10 * np.cos(angles), 10 * np.sin(angles), 0 * angles], axis=-1)
    pixels = np.array([Camera("", each.lens.lens(), each.mount.base_from_camera()).project(ring) for each in cameras])
    assert ((pixels >= 0) & (pixels < [1280, 960])).all(axis=-1).any(axis=0).all()


@pytest.mark.parametrize(
    ("typed", "source"),
    [("", ""), ("/left/image_raw", "/left/image_raw"), (">\n    v4l2src\n    ! appsink\n", "v4l2src ! appsink")],
)
def test_a_source_may_be_blank_or_span_lines(tmp_path, typed, source):
    assert rig_from(tmp_path, f"format_version: '1'\ncameras:\n- source: {typed}").front.source == source


def test_positive_pitch_looks_down_and_positive_yaw_left(tmp_path):
    rig = rig_from(tmp_path, "cameras: [{mount: {x_m: 1, z_m: 1, pitch_deg: 10, yaw_deg: 90}}]")
    optical_axis = rig.front.mount.base_from_camera().rotation[:, 2]
    assert optical_axis == pytest.approx([0, math.cos(math.radians(10)), -math.sin(math.radians(10))])


def test_the_front_camera_is_found_by_name_or_else_is_the_first(tmp_path):
    assert rig_from(tmp_path, "cameras: [{name: rear}, {name: front}]").front.name == "front"
    assert rig_from(tmp_path, "cameras: [{name: main}, {name: rear}]").front.name == "main"


def test_a_section_whose_keys_are_commented_out_has_its_defaults(tmp_path):
    assert rig_from(tmp_path, "cameras:\n- raw:\n    # bits: 10\n  capture:\n  mount:") == load_rig("")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "cameras"),
        ("cameras: []", "cameras"),
        ("format_version: 2\ncameras: [{}]", "format_version"),
        ("cameras: [{}, {}]", "two cameras are named front"),
        ("cameras: [{name: ../up}]", "cameras.0.name"),
        ("cameras: [{mount: {x_m: 1, z_m: 140}}]", "z_m"),
        ("cameras: [{mount: {x_m: 1, z_m: 1, pitch: 2}}]", "unknown key cameras.0.mount.pitch"),
        ("cameras: [{lens: {width: 64, height: 48, fx: 4.2, fy: 4.2, cx: 32, cy: 24}}]", "fx"),
        ("cameras: [{lens: {width: 64, height: 48, fx: 50, fy: 50, cx: 32, cy: 24, distortion: [1]}}]", "has 5"),
        ("cameras: [{raw: {knees: [[100, 100], [50, 200]]}}]", "knees must rise"),
        ("cameras: [{raw: {black_level: 4095}}]", "black_level"),
        ("cameras:\n  - name: front\n\trate_hz: 5", "line 3 has a tab"),
        ("cameras: {front: {}}", "cameras: expected a list"),
        ("cameras: [{source: 0}]", "source: expected a device such as /dev/video0"),
        ("cameras: [{source: /dev/video0}, {name: rear, source: /dev/video0}]", "two cameras have the source"),
        ("cameras: [{capture: {width: 640}}]", "both width and height"),
        (
            "cameras: [{capture: {width: 32, height: 24}, lens: {width: 64, height: 48, fx: 50, fy: 50, "
            "cx: 32, cy: 24}}]",
            "lens is for 64×48, but capture asks for 32×24",
        ),
    ],
)
def test_a_mistake_is_named(tmp_path, text, named):
    with pytest.raises(InputError, match=named) as error:
        rig_from(tmp_path, text)
    assert error.value.source.endswith("rig.yaml")
