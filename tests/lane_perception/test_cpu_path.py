"""The CPU's kernels against PyTorch, and its pre-processing against the plain twin."""

import math
from contextlib import closing

import numpy as np
import pytest
import torch
from torch.nn.functional import conv2d, grid_sample

from lane_perception.model_card import STARTER_MODEL, ModelCard
from lane_perception.model_file import load_model, save_model
from lane_perception.network.clrnet import ClrNet
from lane_perception.runtime.cpu_kernels.engine import Engine
from lane_perception.runtime.cpu_kernels.layers import Layer
from lane_perception.runtime.cpu_kernels.task import Kind
from lane_perception.runtime.cpu_kernels.team import Team, default_size
from lane_perception.runtime.cpu_kernels.warp import preprocess_into
from lane_perception.runtime.cpu_network import CpuNetwork
from lane_perception.runtime.cpu_plan import plan_path
from lane_perception.runtime.engine_check import draw_road
from lane_perception.runtime.preprocess import preprocess
from lanestack_core.atomic_file import write_atomically
from lanestack_core.camera import Camera, mount
from lanestack_core.frame import BAYER_PATTERNS, Frame
from lanestack_core.lens import Lens
from lanestack_core.raw import GAMMA, RawFormat
from lanestack_core.virtual_camera import VirtualCamera


@pytest.fixture(scope="module")
def team():
    with closing(Team(3)) as team:
        yield team


def run_layer(team, layer, inputs, shape, tensors):
    shapes = {name: value.shape for name, value in inputs.items()} | {layer.target: shape}
    engine = Engine([[layer]], shapes, list(shapes), tensors, team)
    for name, value in inputs.items():
        engine.maps[name][:] = value
    engine.run(0)
    return engine.maps[layer.target]


def planes(pixels):
    return torch.from_numpy(pixels).permute(2, 0, 1)[None]


def predict(model, team, image):
    network = CpuNetwork(model, team)
    network.image[:] = image
    return network.run().copy()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("kind", "size", "stride"),
    [(Kind.WINOGRAD, (3, 3), 1), (Kind.ALONG, (1, 9), 1), (Kind.DIRECT, (3, 3), 2), (Kind.DIRECT, (1, 1), 1)],
)
def test_convolutions_of_any_size_match_pytorch(team, kind, size, stride, seed):
    rng = np.random.default_rng(seed)
    height, width, inputs, outputs = *rng.integers(1, 30, 2), rng.choice([32, 48, 192]), rng.choice([64, 192])
    source = rng.standard_normal((height * stride, width * stride, inputs), np.float32)
    shortcut = rng.standard_normal((height, width, outputs), np.float32)
    weight = rng.standard_normal((outputs, *size, inputs), np.float32) / math.sqrt(inputs * math.prod(size))
    bias = rng.standard_normal(outputs, np.float32)
    layer = Layer(kind, "source", "target", other="shortcut", weights="w", relu=bool(seed % 2))

    maps, tensors = {"source": source, "shortcut": shortcut}, {"w.weight": weight, "w.bias": bias}
    found = run_layer(team, layer, maps, shortcut.shape, tensors)

    kernel, padding = torch.from_numpy(weight).permute(0, 3, 1, 2), (size[0] // 2, size[1] // 2)
    expected = conv2d(planes(source), kernel, torch.from_numpy(bias), stride, padding) + planes(shortcut)
    np.testing.assert_allclose(planes(found), expected.relu() if layer.relu else expected, atol=2e-4)


def test_samples_match_pytorch_and_are_zero_at_wild_points(team):
    rng = np.random.default_rng(0)
    level, points = rng.standard_normal((10, 25, 64), np.float32), rng.uniform(-0.2, 1.2, (30, 36, 2)).astype("f")
    expected = grid_sample(planes(level), torch.from_numpy(points)[None] * 2 - 1, align_corners=True)
    points[0, :4, 0], expected[..., 0, :4] = (np.nan, np.inf, -np.inf, 1e30), 0

    layer = Layer(Kind.SAMPLE, "level", "pooled", other="points")
    found = run_layer(team, layer, {"level": level, "points": points}, (30, 36, 64), {})

    np.testing.assert_allclose(planes(found), expected, atol=1e-4)


def test_the_starter_model_matches_pytorch_and_gives_the_same_bits_on_any_number_of_threads(team):
    image = draw_road(0, 48)
    with torch.no_grad():
        expected = load_model(STARTER_MODEL)[0](torch.from_numpy(image)[None])[0]

    found = predict(STARTER_MODEL, team, image)

    np.testing.assert_allclose(found, expected, atol=3e-4)
    np.testing.assert_array_equal(predict(STARTER_MODEL, Team(1), image), found)


def test_nan_reaches_the_predictions_and_does_not_outlast_its_frame(team):
    network = CpuNetwork(STARTER_MODEL, team)
    clean = network.run().copy()

    network._engine._constants[0], weight = np.nan, network._engine._constants[0]
    assert np.isnan(network.run()).any()
    network._engine._constants[0] = weight

    np.testing.assert_array_equal(network.run(), clean)


@torch.no_grad()
def test_dla34_matches_pytorch_and_its_damaged_plan_is_made_again(team, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    torch.manual_seed(0)
    network, image, model = ClrNet("dla34"), draw_road(0, 48), tmp_path / "model"
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0  # so that one pass scales the features as training would
    network(torch.from_numpy(image)[None])
    torch.nn.init.normal_(network.heads.cls_layers.weight)
    torch.nn.init.normal_(network.heads.roi_gather.W.weight)
    save_model(model, network.eval(), ModelCard(backbone="dla34", training_data="none", licence="none"))
    write_atomically(plan_path(model), STARTER_MODEL.read_bytes()[:100_000])

    found = predict(model, team, image)

    np.testing.assert_allclose(found, network(torch.from_numpy(image)[None])[0], atol=5e-4)


@pytest.mark.parametrize("seed", range(16))
def test_quick_preprocessing_matches_the_plain_twin(seed):
    rng = np.random.default_rng(seed)
    width, height = [(1280, 960), (2400, 1502), (548, 411), (8, 6)][seed % 4]
    pattern = rng.choice(BAYER_PATTERNS)
    encoding = ["bgr8", f"bayer_{pattern}16", f"bayer_{pattern}10p", f"bayer_{pattern}12p"][seed // 4]
    row = {"r8": width, "16": width, "0p": width * 5 // 4, "2p": width * 3 // 2}[encoding[-2:]]
    shape, dtype = (height, row + 24, *[3] * (encoding == "bgr8")), np.uint16 if "16" in encoding else np.uint8
    frame = Frame(0, rng.integers(64, 4096 if dtype == np.uint16 else 256, shape, dtype)[:, :row], encoding)
    tilted = mount(0, 0, 1.5, rng.uniform(-0.1, 0.1), rng.uniform(-0.2, 0.3))
    camera = Camera("front", Lens.from_field_of_view(width, height, math.radians(rng.uniform(50, 70))), tilted)
    view = VirtualCamera.of(camera, 800, 320, 48)
    found = np.empty((3, 320, 800), np.float32)

    preprocess_into(found, frame, RawFormat(), view)

    expected = preprocess(frame, RawFormat(), view)
    np.testing.assert_allclose(found.transpose(1, 2, 0) ** GAMMA, expected**GAMMA, atol=1e-4)


@pytest.mark.parametrize(
    ("asked", "size"), [("1", 1), (" 3,2", 3), ("12", 12), ("99", 16), ("", 8), ("0", 8), ("x", 8)]
)
def test_threads_follow_omp_num_threads(monkeypatch, asked, size):
    monkeypatch.setattr("numba.config.NUMBA_DEFAULT_NUM_THREADS", 16)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)

    assert default_size() == size
