import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from drive_sim.drive import Drive
from lane_perception.model_card import STARTER_MODEL, Decoding, NativeImage
from lane_perception.model_file import load_model, save_model
from lane_perception.mount_estimator import MountEstimator
from lane_perception.pixels import lanes_within
from lane_perception.runtime.lane_nms import keep_lanes
from lane_perception.runtime.preprocess import preprocess
from lane_perception.stage import LaneSettings, LaneStage
from lanestack_core.camera import Camera, mount
from lanestack_core.frame import Frame
from lanestack_core.lanes import Lane
from lanestack_core.raw import RawFormat, picture
from lanestack_core.virtual_camera import VirtualCamera

BOUNDARIES_M = [5.4, 1.8, -1.8, -5.4]


@pytest.fixture(scope="module")
def stage():
    return LaneStage(LaneSettings(device="cpu"))


@pytest.fixture(scope="module")
def seen():
    drive = Drive()
    return next(drive.frames(1))[0], drive.camera


def sideways_at_15_m(camera, lanes):
    return [np.interp(15, *camera.ground_points(lane.points).T) for lane in lanes]


def test_a_raw_frame_gives_the_roads_boundaries(stage, seen):
    found = stage.process(*seen)

    assert sideways_at_15_m(found.camera, found.lanes) == pytest.approx(BOUNDARIES_M, abs=0.4)


def test_cameras_in_a_batch_keep_their_own_lanes_and_mount_estimates(stage, seen):
    frame, camera = seen
    cropped = Frame(7, picture(frame, camera.raw)[200:])
    unknown = Camera.with_assumptions("cropped", cropped.width, cropped.height)
    blank = Frame(8, np.zeros_like(cropped.pixels))

    found = stage.process_batch([cropped, frame, blank], [unknown, camera, replace(unknown, name="blank")])

    assert [lanes.stamp_ns for lanes in found] == [7, frame.stamp_ns, 8]
    assert sideways_at_15_m(found[1].camera, found[1].lanes) == pytest.approx(BOUNDARIES_M, abs=0.4)
    assert (len(found[0].lanes), len(found[2].lanes)) == (4, 0)
    assert found[0].camera.base_from_camera.rotation[2, 2] < -0.1  # the crop puts the horizon high
    assert found[2].camera.base_from_camera.rotation[2, 2] == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize(("top", "bottom", "width"), [(0, 960, 548), (330, 960, 1920), (0, 720, 960), (400, 640, 1280)])
def test_any_size_and_horizon_gives_lanes_in_the_pictures_own_pixels(stage, seen, top, bottom, width):
    frame, camera = seen
    scale = width / frame.width
    still = cv2.resize(picture(frame, camera.raw)[top:bottom], None, fx=scale, fy=scale)

    lanes = [Lane(1, lane.points / scale + (0, top)) for lane in stage.detect_still(still)]

    assert [y for y in sideways_at_15_m(camera, lanes) if abs(y) < 3] == pytest.approx([1.8, -1.8], abs=0.4)


def test_an_assumed_mount_is_estimated_from_the_first_frame(stage, seen):
    frame, true = seen

    found = stage.process(frame, Camera.with_assumptions("unknown", frame.width, frame.height, true.lens))

    assert found.camera.mount_assumed
    assert found.camera.base_from_camera.rotation[2, 2] == pytest.approx(true.base_from_camera.rotation[2, 2], abs=0.01)
    assert found.camera.base_from_camera.translation[2] == pytest.approx(1.45, abs=0.1)


@pytest.mark.parametrize("level", [0, 16, 128, 255, "noise"])
@pytest.mark.parametrize("size", [(540, 960), (1, 1)])
def test_blank_pictures_have_no_lanes(stage, level, size):
    shape = (*size, 3)
    still = np.random.default_rng(0).integers(0, 256, shape) if level == "noise" else np.full(shape, level)

    assert stage.detect_still(still.astype(np.uint8)) == ()


@pytest.mark.parametrize("seed", range(20))
def test_mounts_are_recovered_in_bends_despite_wrong_frames(seed):
    rng = np.random.default_rng(seed)
    assumed = Camera.with_assumptions("front", 1280, 720)
    true = replace(assumed, base_from_camera=mount(1.8, 0, rng.uniform(1.2, 2.4), 0, *rng.uniform(-0.12, 0.12, 2)))
    estimator, x = MountEstimator(), np.geomspace(8, 60, 30)
    for frame in range(20):
        y = rng.normal(0, 0.3) + rng.normal(0, 1 / 500) * (x - 1.8) ** 2 / 2
        fan = 0.02 * x * (frame % 5 == 0)
        lanes = [true.project(np.column_stack([x, y + side * (1.8 + fan), 0 * x])) for side in (1, -1)]
        estimator.observe(assumed, [Lane(1, lane) for lane in lanes])

    estimate = estimator.apply(assumed).base_from_camera

    assert estimate.translation == pytest.approx(true.base_from_camera.translation, abs=0.05)
    np.testing.assert_allclose(estimate.rotation, true.base_from_camera.rotation, atol=math.radians(0.3))


def test_all_twelve_bits_reach_the_input(seen):
    _, camera = seen
    ramp = np.tile(np.linspace(1000, 1016, 1280).round().astype(np.uint16), (960, 1))  # one step of an 8-bit picture

    image = preprocess(Frame(0, ramp, "bayer_rggb16"), RawFormat(), VirtualCamera.of(camera, 800, 320, 48))

    row = image[100, 40:-40, 1]
    assert np.ptp(row) < 1 / 255
    assert len(np.unique(row.round(5))) >= 15


def test_onnx_runtime_agrees_with_pytorch(stage, seen):
    frame, camera = seen
    network, card = load_model(STARTER_MODEL)
    image = preprocess(frame, camera.raw, VirtualCamera.of(camera, 800, 320, card.horizon_row))
    with torch.no_grad():
        kept = keep_lanes(network(torch.from_numpy(image).permute(2, 0, 1)[None])[0].numpy(), card.decoding)

    assert sorted(lane.score for lane in stage.process(frame, camera).lanes) == pytest.approx(sorted(kept.scores), 1e-3)


def test_a_data_sets_own_pictures_get_the_authors_preprocessing(tmp_path, seen):
    network, card = load_model(STARTER_MODEL)
    native = NativeImage(width=1280, height=960, cut_rows=350)
    save_model(tmp_path / "model", network, card.model_copy(update={"native_image": native}))
    still = picture(*(seen[0], seen[1].raw))
    image = cv2.resize(still[350:], (800, 320), interpolation=cv2.INTER_CUBIC).astype(np.float32) / 255
    with torch.no_grad():
        kept = keep_lanes(network(torch.from_numpy(image).permute(2, 0, 1)[None])[0].numpy(), card.decoding)

    lanes = LaneStage(LaneSettings(model=str(tmp_path / "model"), device="cpu")).detect_still(still)

    best = max(lanes, key=lambda lane: lane.score).points
    expected = np.column_stack([kept.xs[0] * 1280, np.linspace(1, 0, 72) * 610 + 350])[kept.xs[0] < 1]
    np.testing.assert_allclose(best, expected, atol=0.05)


def test_nan_is_reported_and_nothing_is_kept():
    predictions = np.ones((192, 78), np.float32)
    predictions[3, 40] = np.nan

    kept = keep_lanes(predictions, Decoding())

    assert (kept.finite, len(kept.xs)) == (False, 0)


def test_a_lane_with_one_visible_point_is_dropped():
    points = np.array([[[5, 9], [-1, 8], [np.nan, 7]], [[5, 9], [6, 8], [np.nan, 7]]])

    assert [lane.score for lane in lanes_within(points, np.array([0.5, 0.75]), 10, 10)] == [0.75]
