"""Seeded damage to every kind of file gives frames or one line, and no other error. FUZZ_ROUNDS sets the effort."""

import os
import random
from contextlib import suppress

import cv2
import numpy as np
import pytest

from camera_ingest.sources import open_source
from lanestack_core.camera import Camera, mount
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.lens import Lens
from lanestack_core.ros.camera_info import camera_info_fields
from lanestack_core.ros.geometry import tf_fields
from lanestack_core.ros.images import image_fields, jpeg_fields
from lanestack_core.ros.odometry import odometry_fields
from lanestack_core.ros.typestore import serialise

from .bags import CONTAINERS, SAMPLES, TF, data_file, image, odometry, write_bag
from .test_video import write_video

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "15"))
CAMERA = Camera("front", Lens(16, 16, 50, 50, 8, 8, distortion=(0.1, 0, 0, 0, 0)), mount(2, 0, 1.5))
PICTURE = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
EXTREMES = [b"\0" * 8, b"\xff" * 8, b"\xff\xff\xff\x7f", b"\xff" * 6 + b"\xef\x7f", b"\1", b"\0\0\0\1"]
AROUND = [
    ("/tf_static", TF, tf_fields(0, "base_link", "optical", CAMERA.base_from_camera)),
    ("/cam/camera_info", "sensor_msgs/msg/CameraInfo", camera_info_fields(0, CAMERA)),
    *map(odometry, (1, 2)),
]
RAW = [image(stamp_ms, samples=SAMPLES[:16, :16]) for stamp_ms in (1, 2)]
JPEG = "/cam/image_raw/compressed", "sensor_msgs/msg/CompressedImage", jpeg_fields(Frame(1, PICTURE), "optical")


def damaged(content, seed):
    dice, content = random.Random(seed), bytearray(content)
    telling = np.flatnonzero(~np.isin(np.frombuffer(content, np.uint8), (0, 32)))  # not the formats' padding
    for _ in range(dice.choice([1, 1, 2, 8])):
        at, length = max(dice.choice(telling) + dice.randint(-4, 4), 0), dice.choice([1, 4, 64])
        extreme, noise = dice.choice(EXTREMES), dice.randbytes(dice.choice([1, 1, 8]))
        new, replaced = dice.choices(
            [(extreme, len(extreme)), (noise, len(noise)), (b"", length), (content[at : at + length], 0), (b"", 2**30)],
            weights=[5, 5, 1, 1, 1],
        )[0]
        content[at : at + replaced] = new
    return bytes(content)


def play(path):
    """How many frames there were. Each must be fit to be sent on."""
    count = 0
    with suppress(InputError):
        for capture in open_source(str(path)).captures():
            serialise("sensor_msgs/msg/Image", image_fields(capture.frame, ""))
            for sample in capture.odometry:
                serialise("nav_msgs/msg/Odometry", odometry_fields(sample))
            count += 1
    return count


def fuzz(file):
    whole = file.read_bytes()
    assert play(file)
    for seed in range(ROUNDS):
        file.write_bytes(damaged(whole, seed))
        play(file)


@pytest.mark.parametrize("container", CONTAINERS)
def test_bags(tmp_path, container):
    fuzz(data_file(write_bag(tmp_path / "bag", AROUND + RAW, container)))


@pytest.mark.parametrize("images", [RAW, [JPEG]], ids=["raw", "jpeg"])
def test_messages(tmp_path, images):
    messages = [(topic, type_name, serialise(type_name, fields)) for topic, type_name, fields in AROUND + images]
    assert play(write_bag(tmp_path / "bag", messages, "mcap unchunked")) == len(images)
    for seed in range(ROUNDS * 3):
        changed, index = list(messages), seed % len(messages)
        changed[index] = (*messages[index][:2], damaged(messages[index][2], seed))
        play(write_bag(tmp_path / "bag", changed, "mcap unchunked"))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tiff", ".bmp", ".ppm", ".webp"])
def test_pictures(tmp_path, suffix):
    cv2.imwrite(str(tmp_path / f"picture{suffix}"), PICTURE)
    fuzz(tmp_path / f"picture{suffix}")


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.ts"])
def test_videos(tmp_path, name):
    write_video(tmp_path / name, [0, 40, 80])
    fuzz(tmp_path / name)
