"""The kernels against their NumPy twins, and the GPU path against the CPU's."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import numpy as np
import pytest
import torch

from drive_sim.drive import Drive
from lane_perception.model_card import Decoding, NativeImage
from lane_perception.runtime.lane_nms import keep_lanes
from lane_perception.runtime.preprocess import preprocess
from lane_perception.stage import LaneSettings, LaneStage
from lanestack_core.camera import Camera, mount
from lanestack_core.frame import BAYER_PATTERNS, Frame
from lanestack_core.lens import Lens
from lanestack_core.raw import RawFormat
from lanestack_core.virtual_camera import VirtualCamera

pytestmark = pytest.mark.gpu
PLAIN = RawFormat()
COMPANDED = RawFormat(black_level=64, knees=((1023, 1023), (2559, 4095), (3455, 32767), (3967, 65535)))


def textured(shape, top, dtype):
    noise = cv2.GaussianBlur(np.random.default_rng(0).random(shape, np.float32), (0, 0), 1.5)
    return (np.clip(noise * 3 - 1, 0.05, 1) * top).astype(dtype)


def view_of(width, height):
    lens = Lens(width, height, 0.8 * width, 0.8 * width, width / 2, height / 2, distortion=(-0.2, 0.05, 0.001, 0, 0))
    return VirtualCamera.of(Camera("front", lens, mount(0, 0, 1.4, 0.03, 0.1)), 800, 320, 48)


def assert_twins_agree(stream, frame, raw, view):
    from lane_perception.runtime.cuda_kernels import Preprocessor

    out = torch.full((320, 800, 3), torch.nan, dtype=torch.half, device="cuda")
    torch.cuda.synchronize()
    preprocessor = Preprocessor(stream)
    preprocessor.launch(frame, raw, view, out.data_ptr())
    stream.synchronize()
    error = np.abs(out.float().cpu().numpy() - preprocess(frame, raw, view))
    # OpenCV 4 rounds sampling positions to 1/32 pixel, which shows at the black border.
    assert np.percentile(error, 99.5) < 1.2 / 255
    assert error.mean() < 0.3 / 255


@pytest.mark.parametrize("size", [(548, 412), (1280, 720), (3841, 2161)])
def test_warping_8_bit_frames(cuda_stream, size):
    assert_twins_agree(cuda_stream, Frame(0, textured((*size[::-1], 3), 255, np.uint8)), PLAIN, view_of(*size))


@pytest.mark.parametrize("pattern", BAYER_PATTERNS)
@pytest.mark.parametrize(("raw", "size"), [(PLAIN, (1280, 960)), (COMPANDED, (2880, 1860))])
def test_warping_raw_frames(cuda_stream, pattern, raw, size):
    samples = textured(size[::-1], 3900, np.uint16)
    samples[::2, ::2] //= 2
    assert_twins_agree(cuda_stream, Frame(0, samples, f"bayer_{pattern}16"), raw, view_of(*size))


@pytest.mark.parametrize("bits", [10, 12])
@pytest.mark.parametrize("raw", [PLAIN, RawFormat(10), RawFormat(alignment="high", black_level=100)])
def test_warping_packed_frames(cuda_stream, bits, raw):
    packed = textured((720, 1280 * bits // 8), 255, np.uint8)
    assert_twins_agree(cuda_stream, Frame(0, packed, f"bayer_gbrg{bits}p"), raw, view_of(1280, 720))


@pytest.mark.parametrize(("width", "height", "focal"), [(1280, 960, 350), (1921, 1081, 5000), (16, 9, 12)])
def test_warping_fisheye_frames(cuda_stream, width, height, focal):
    lens = Lens(width, height, focal, focal, width / 2, height / 2, "equidistant", (0.03, -0.01, 0.002, -0.001))
    view = VirtualCamera.of(Camera("front", lens, mount(0, 0, 1.4, -0.1, 0.2)), 800, 320, 48)
    assert_twins_agree(cuda_stream, Frame(0, textured((height, width), 4000, np.uint16), "bayer_grbg16"), PLAIN, view)


def test_the_authors_resize(cuda_stream):
    frame = Frame(0, textured((590, 1640, 3), 255, np.uint8))
    assert_twins_agree(cuda_stream, frame, PLAIN, NativeImage(width=1640, height=590, cut_rows=270))


def test_nms_on_random_predictions(keep_lanes_on_gpu):
    rng = np.random.default_rng(0)
    for case in range(200):
        predictions = rng.normal(0.4, 0.35, (192, 78)).astype(np.float32)
        predictions[:, 6:] = rng.uniform(-0.1, 1.1, (192, 1)) + rng.normal(0, 0.3, (192, 1)) * np.linspace(0, 1, 72)
        predictions[5, case % 78] = np.nan if case % 20 == 0 else 0.5
        decoding = Decoding(min_score=rng.uniform(0.3, 0.85), max_lanes=case % 8 + 1)

        kept, twin = keep_lanes_on_gpu(predictions, decoding), keep_lanes(predictions, decoding)

        assert (kept.finite, kept.priors.tolist()) == (twin.finite, twin.priors.tolist())
        np.testing.assert_allclose(kept.scores, twin.scores, atol=1e-6)
        np.testing.assert_array_equal(kept.xs, twin.xs)


def test_the_gpu_gives_the_cpus_lanes_from_any_thread():
    drive = Drive()
    with closing(LaneStage(LaneSettings())) as gpu, closing(LaneStage(LaneSettings(device="cpu"))) as cpu:
        assert gpu.backend.startswith("cuda")
        for frame, _ in drive.frames(3):
            with ThreadPoolExecutor() as other_thread:
                lanes = other_thread.submit(gpu.process, frame, drive.camera).result().lanes
            assert len(lanes) >= 2
            for lane, twin in zip(lanes, cpu.process(frame, drive.camera).lanes, strict=True):
                x = np.interp(lane.points[:, 1], *twin.points[::-1, ::-1].T, left=np.nan, right=np.nan)
                assert np.nanmedian(np.abs(lane.points[:, 0] - x)) < 1
