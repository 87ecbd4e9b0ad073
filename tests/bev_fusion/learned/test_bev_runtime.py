import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from bev_fusion.learned import engines
from bev_fusion.learned import runtime as runtimes
from bev_fusion.learned.engine_check import drawn_inputs
from bev_fusion.learned.engines import half_engine
from bev_fusion.learned.layout import SIZES, VOXEL_M, Size, layer_heights
from bev_fusion.learned.ledger import Instant
from bev_fusion.learned.model_card import BevCard
from bev_fusion.learned.model_file import load_model, save_model, start_from_imagenet
from bev_fusion.learned.network.bev import BevNetwork
from bev_fusion.learned.network.blocks import Residual
from bev_fusion.learned.runtime import BevRuntime
from lane_perception.model_card import STARTER_MODEL
from lane_perception.network.resnet import ResNet
from lanestack_core.camera import Camera, mount
from lanestack_core.engines.conv_relu import ConvRelu
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.lens import Lens
from lanestack_core.picture_file import read_picture
from lanestack_core.pose import Pose
from lanestack_core.rig import load_rig

TINY = SIZES["tiny"].model_copy(update={"cells": 24})
FRONT = Camera("front", Lens.from_field_of_view(160, 120, 1.5), mount(1.5, 0, 1.4))
REAR = Camera("rear", Lens(160, 120, 60, 60, 80, 60, "equidistant"), mount(-1, 0, 0.9, 0, 0.2, 3.1))


def shots(seed):
    dice = np.random.default_rng(seed)
    raw, picture = (
        dice.integers(4096, size=(15, 20), dtype=np.uint16),
        dice.integers(256, size=(15, 20, 3), dtype=np.uint8),
    )
    raw, picture = (each.repeat(8, 0).repeat(8, 1) for each in (raw, picture))
    return [(Frame(0, raw, "bayer_grbg16"), FRONT), (Frame(0, picture), REAR)]


def drive(runtime, count=3):
    """The rear camera starts late, and the front one then misses a frame."""
    runtime.forget()
    frames = [shots(0)[:1], shots(1), shots(2)[1:]][:count]
    return [
        runtime.process(each, Instant(0.2 * at, 2.0 * at, 0, 0.1 * at, 10, 0, 0.5)) for at, each in enumerate(frames)
    ]


@pytest.fixture(scope="module")
def plain(model):
    return BevRuntime(model, "cpu", 2, plain=True)


def assert_alike(found, wanted, tolerance):
    for one, other in zip(found, wanted, strict=True):
        assert np.abs(one.ground_m - other.ground_m).mean() < tolerance * other.ground_m.std()
        assert np.abs(one.drivable - other.drivable).mean() < tolerance * other.drivable.std()
        assert (one.in_view == other.in_view).mean() > 0.999


def test_the_onnx_graph_with_its_explicit_memory_agrees_with_pytorch(model, plain, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    exported = BevRuntime(model, "cpu", 2)
    assert_alike(drive(exported), drive(plain), 1e-3)
    assert (exported.voxels()[0] == plain.voxels()[0]).mean() > 0.999
    assert len(list(tmp_path.rglob("*.graph"))) == 1


def test_the_half_precision_engine_agrees_too(model, plain, monkeypatch):
    monkeypatch.setattr(runtimes, "plain_engine", half_engine)
    assert_alike(drive(BevRuntime(model, "cpu", 2, plain=True), 1), drive(plain, 1), 0.3)


def test_fusing_for_cudnn_changes_nothing(model, monkeypatch):
    monkeypatch.setattr(ConvRelu, "forward", lambda self, x, shortcut=0: (self.conv(x) + shortcut).relu())
    monkeypatch.setattr(engines._AsHalf, "forward", lambda self, x: x)
    step = engines._folded(load_model(model)[0])
    inputs = drawn_inputs(step.network.size, 2)
    with torch.no_grad():
        wanted = step(*inputs)
        engines._fuse(step)
        torch.testing.assert_close(step(*inputs).columns, wanted.columns)
    assert not any(isinstance(each, Residual) for each in step.modules())


@pytest.mark.gpu
def test_the_cuda_graph_agrees_too(model, plain):
    assert_alike(drive(BevRuntime(model, "cuda", 2)), drive(plain), 0.3)


def test_the_trial_runs_of_a_capture_leave_the_memory_alone(model, plain):
    runtime = BevRuntime(model, "cpu", 2, plain=True)
    step = runtime._step
    runtime._step = lambda: [step(), step()][-1]
    assert_alike(drive(runtime, 2), drive(plain, 2), 1e-5)


def test_a_frame_depends_on_the_memory_and_on_the_cameras_that_are_alive(plain):
    first, both, last = drive(plain)
    ahead, behind = (42, 24), (6, 24)
    assert [(each.in_view[ahead], each.in_view[behind]) for each in (first, both, last)] == [(1, 0), (1, 1), (0, 1)]
    plain.forget()
    fresh = plain.process(shots(2)[1:], Instant(0.4, 4, 0, 0.2, 10, 0, 0.5))
    assert np.abs(fresh.drivable - last.drivable)[36:46, 20:28].mean() > 0.03 * last.drivable.std()


def test_any_point_can_be_asked_about_and_a_voxels_middle_gives_its_class(plain):
    plain.process(shots(0), Instant(0, 0, 0, 0, 0, 0, 0))
    cells = np.random.default_rng(0).integers((48, 48, 16), size=(200, 3))
    chances, flow = plain.ask(np.column_stack([TINY.axis(VOXEL_M)[cells[:, :2]], layer_heights()[cells[:, 2]]]))
    assert (chances.argmax(1) == plain.voxels()[0][tuple(cells.T)]).all()
    assert np.abs(plain.ask(np.array([[5.1, 0.3, 0.7], [5.1, 0.3, 0.8]]))[0] - chances[:2]).max() > 0
    assert flow.shape == (200, 2)


def test_a_camera_that_changes_its_size_is_followed(plain):
    drive(plain, 1)
    smaller = replace(FRONT, lens=Lens.from_field_of_view(80, 60, 0.6))
    assert (
        plain.process(
            [(Frame(0, np.zeros((60, 80, 3), np.uint8)), smaller)], Instant(0, 0, 0, 0, 0, 0, 0)
        ).in_view.mean()
        < 0.1
    )


def test_real_pinhole_and_fisheye_rigs_see_all_round(shared, model):
    """The fisheyes come without mounts, and get a parking system's usual ones."""
    folder, rigs = shared / "data/surround", {"pinhole": [], "fisheye": []}
    for name, each in json.loads((folder / "nuscenes-a/frame.json").read_text())["cameras"].items():
        ((fx, _, cx), (_, fy, cy), _), pose = each["K"], np.array(each["camera_to_ego"])
        camera = Camera(name, Lens(each["width"], each["height"], fx, fy, cx, cy), Pose(pose[:3, :3], pose[:3, 3]))
        rigs["pinhole"].append((Frame(0, read_picture(folder / "nuscenes-a" / each["file"])), camera))
    for turns, (name, x, y) in enumerate([("front", 3.6, 0), ("left", 2, 1), ("back", -1, 0), ("right", 2, -1)]):
        lens = load_rig(folder / f"fisheye/{name}.yaml").front.lens.lens()
        camera = Camera(name, lens, mount(x, y, 0.9, 0, 0.4, turns * np.pi / 2))
        rigs["fisheye"].append((Frame(0, read_picture(folder / f"fisheye/{name}.png")), camera))
    for rig in rigs.values():
        percept = BevRuntime(model, "cpu", len(rig), plain=True).process(rig, Instant(0, 0, 0, 0, 0, 0, 0))
        assert percept.in_view.mean() > 0.85
        assert np.isfinite(percept.drivable).all()


def test_a_model_of_the_starters_size_fits_the_package(tmp_path):
    save_model(tmp_path / "model", BevNetwork(Size()), BevCard(size=Size(), training_data="", licence=""))
    assert (tmp_path / "model").stat().st_size < 9 * 2**20


def test_resnet_starts_from_weights_in_timms_layout(tmp_path):
    weights = {name: each for name, each in ResNet([2, 2, 2, 0]).state_dict().items() if "layer4" not in name}
    save_file(weights, tmp_path / "imagenet")
    start_from_imagenet(network := BevNetwork(TINY.model_copy(update={"backbone": "resnet18"})), tmp_path / "imagenet")
    ratios = network.images.backbone.layer3[1].conv2.weight / weights["layer3.1.conv2.weight"]
    assert ratios.nanmedian().item() == pytest.approx(ratios[0, 0, 0, 0].item(), rel=1e-4)


@pytest.mark.parametrize(
    ("tensors", "metadata", "cause"),
    [
        ({}, {"format_version": 2}, "needs a newer lanestack"),
        ({}, {"size": {"cells": 10**6}}, "size.cells"),
        ({"surface.bias": torch.full((4,), torch.nan)}, {}, "surface.bias holds NaN"),
        ({"surface.bias": torch.zeros(5)}, {}, "surface.bias has shape"),
        ({"surface.bias:scale": torch.zeros(4, 1)}, {}, "one value for each channel"),
    ],
)
def test_a_damaged_model_is_refused(model, tmp_path, tensors, metadata, cause):
    card = BevCard(size=TINY, training_data="", licence="").model_dump() | metadata
    save_file(load_file(model) | tensors, tmp_path / "model", {"lanestack": json.dumps(card)})
    with pytest.raises(InputError, match=cause):
        load_model(tmp_path / "model")


def test_a_lane_model_is_no_bev_model():
    with pytest.raises(InputError, match="not a whole BEV model"):
        load_model(STARTER_MODEL)


def test_the_starter_models_fit_their_budget_together():
    assert sum(path.stat().st_size for path in (Path(__file__).parents[3] / "src").rglob("*.safetensors")) < 24 << 20
