"""The one-graph GPU path against float32 PyTorch."""

from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from drive_sim.drive import Drive
from lane_perception.benchmark.plain import network_input, view_of
from lane_perception.benchmark.untrained import write_untrained_model
from lane_perception.model_card import STARTER_MODEL, NativeImage, read_card
from lane_perception.model_file import load_model, save_model
from lane_perception.pixels import to_lanes
from lane_perception.runtime.base import Shot
from lane_perception.runtime.choice import open_runtime
from lane_perception.runtime.lane_nms import keep_lanes
from lane_perception.stage import LaneSettings, LaneStage
from lanestack_core.camera import Camera
from lanestack_core.frame import Frame
from lanestack_core.raw import picture

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def drive():
    drive = Drive()
    return [frame for frame, _ in drive.frames(3)], drive.camera


@pytest.fixture(scope="module")
def runtime():
    with closing(open_runtime(STARTER_MODEL, "cuda", cameras=8, engine="cudnn")) as runtime:
        yield runtime


@pytest.fixture(scope="module")
def shots(drive):
    """Eight cameras that differ in all that they can."""
    (first, second, third), camera = drive
    card, lens = read_card(STARTER_MODEL), camera.lens
    lenses = [
        lens,
        replace(lens, distortion=(-0.2, 0.05, 0.002, -0.001, 0.01)),
        replace(lens, model="rational_polynomial", distortion=(0.3, 0.1, 0, 0, 0.02, 0.4, 0.1, 0.03)),
        replace(lens, model="equidistant", distortion=(0.2, 0.05, -0.01, 0.002)),
    ]
    views = [view_of(replace(camera, lens=lens), card) for lens in lenses]
    developed = Frame(0, picture(first, camera.raw))
    high = Shot(replace(second, pixels=second.pixels << 4), replace(camera.raw, alignment="high"), views[0])
    return [
        *(Shot(frame, camera.raw, view) for frame, view in zip((first, second, third, developed), views, strict=True)),
        high,
        Shot(developed, camera.raw, NativeImage(width=1280, height=960, cut_rows=380)),
        Shot(Frame(0, np.zeros_like(developed.pixels)), camera.raw, views[0]),
        Shot(replace(third, pixels=np.pad(third.pixels, ((0, 0), (0, 32)))[:, :1280]), camera.raw, views[0]),
    ]


def assert_same_lanes(lanes, twins, within_px):
    assert len(lanes) == len(twins)
    for lane, twin in zip(lanes, twins, strict=True):
        assert lane.score == pytest.approx(twin.score, abs=0.01)
        np.testing.assert_allclose(lane.points, twin.points, atol=within_px)


@pytest.mark.parametrize("backbone", ["resnet18", "resnet34", "dla34"])
def test_the_fused_network_gives_pytorchs_predictions(backbone, drive, cuda_stream, tmp_path):
    from lane_perception.runtime.cuda import empty_images
    from lane_perception.runtime.cudnn_network import FusedNetwork, PlainNetwork

    frames, camera = drive
    write_untrained_model(tmp_path / "model", backbone, frames[0], camera)
    network, card = load_model(tmp_path / "model")
    images = empty_images(3, planar=False)
    images[:, :3] = network_input(frames, camera, view_of(camera, card)) * torch.tensor([1, 0.9, 0.8]).view(3, 1, 1, 1)
    with torch.no_grad():
        expected = network.cuda()(images[:, :3].float())

    errors = []
    for half in (FusedNetwork(tmp_path / "model", cuda_stream), PlainNetwork(tmp_path / "model")):
        predictions = torch.full_like(expected, torch.nan)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.ExternalStream(cuda_stream.handle)):
            half.enqueue(images, predictions, cuda_stream)
        cuda_stream.synchronize()
        errors.append((predictions - expected).norm())

    # An untrained head moves its priors very little, so the errors are set against that movement.
    assert max(errors) < 0.2 * (expected - expected.mean(0)).norm()
    assert errors[0] < 1.3 * errors[1]


def test_lanes_are_mapped_to_the_frame_as_on_the_cpu(runtime, shots):
    for shot in shots:
        [lanes] = runtime.detect([shot])
        assert_same_lanes(lanes, to_lanes(runtime.run(*shot), shot.view), within_px=0.01)
        assert (len(lanes) >= 2) == shot.frame.pixels.any()


@pytest.mark.parametrize("count", [8, 3, 11])
def test_a_batch_gives_what_its_frames_give_alone(runtime, shots, count):
    batch = (shots[::-1] * 2)[:count]
    for lanes, shot in zip(runtime.detect(batch), batch, strict=True):
        assert_same_lanes(lanes, runtime.detect([shot])[0], within_px=1)


def test_a_frame_is_one_launch_and_allocates_nothing(runtime, shots):
    runtime.detect(shots)
    runtime.detect(shots[1:])
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        runtime.detect(shots)
        runtime.detect(shots[1:])

    calls = [event.name for event in profile.events() if event.name.startswith("cu") and "_" not in event.name]
    assert calls.count("cudaGraphLaunch") == calls.count("cudaStreamSynchronize") == 2
    assert not [name for name in calls if any(word in name for word in ("lloc", "Memcpy", "LaunchKernel"))]


@pytest.mark.parametrize("layer", ["backbone.conv1", "backbone.layer2.0.conv1", "heads.roi_gather.convs.1.conv"])
def test_an_overflow_is_reported_and_gives_no_lanes(layer, drive, tmp_path):
    network, card = load_model(STARTER_MODEL)
    network.get_submodule(layer).weight.data *= 1e5
    save_model(tmp_path / "model", network, card)

    with closing(LaneStage(LaneSettings(model=str(tmp_path / "model"), device="cuda"))) as stage:
        found = stage.process(drive[0][0], drive[1])

    assert (found.lanes, found.fault) == ((), "the lane network gave NaN or infinity")


def test_real_frames_lanes_lie_within_a_pixel_of_float32s(runtime, shared):
    network, card = load_model(STARTER_MODEL)
    network.cuda()
    errors_px = []
    for path in sorted(shared.glob("data/lanes/tusimple/**/*.jpg")):
        frame = Frame(0, cv2.imread(str(path)))
        camera = Camera.with_assumptions("front", frame.width, frame.height)
        view = view_of(camera, card)
        with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            predictions = network(network_input([frame], camera, view).cuda())[0].cpu().numpy()
        kept, exact = runtime.run(frame, camera.raw, view), keep_lanes(predictions, card.decoding)
        assert len(kept.xs) == len(exact.xs)
        errors_px += [np.nanmin(np.nanmax(np.abs(xs - exact.xs), axis=1)) * frame.width for xs in kept.xs]
    assert len(errors_px) > 100
    assert max(errors_px) < 1
