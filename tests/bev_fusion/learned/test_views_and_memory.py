import math

import numpy as np
import pytest
import torch

from bev_fusion.learned.develop import develop
from bev_fusion.learned.layout import SIZES, Size
from bev_fusion.learned.ledger import TAPS, Instant, Ledger
from bev_fusion.learned.memory import Memory
from bev_fusion.learned.network.attention import bearings_of, look
from bev_fusion.learned.network.temporal import Temporal
from bev_fusion.learned.views import UNSEEN, View
from lanestack_core.camera import Camera, mount
from lanestack_core.frame import BAYER_PATTERNS, Frame
from lanestack_core.lens import Lens
from lanestack_core.raw import RawFormat

TINY = SIZES["tiny"]


@pytest.mark.parametrize("seed", range(8))
def test_a_query_finds_its_point_in_the_raw_frame_of_any_camera(seed):
    """A red spot is drawn through the real lens, warped to the view, and sampled where the network would."""
    dice, size, pattern = np.random.default_rng(seed), Size(), BAYER_PATTERNS[seed % 4]
    lens = Lens(640, 480, *[dice.uniform(230, 900)] * 2, 325, 235, "equidistant" if seed % 2 else "plumb_bob", (-0.05,))
    yaw, raw = dice.uniform(-math.pi, math.pi), RawFormat(alignment="high", black_level=200)
    camera = Camera("any", lens, mount(*dice.uniform(0.5, 1.5, 3), *dice.uniform(-0.08, 0.08, 2), yaw), raw)
    point = camera.base_from_camera.apply(np.array([dice.uniform(-3, 3), dice.uniform(-0.5, 1), 12]))
    spot = np.exp(-np.square(np.moveaxis(np.indices((480, 640))[::-1], 0, -1) - camera.project(point)).sum(2) / 50)
    is_red = np.tile(np.reshape([site == "r" for site in pattern], (2, 2)), (240, 320))
    light = develop(Frame(0, (200 + 3800 * spot * is_red).astype(np.uint16) << 4, f"bayer_{pattern}16"), camera, size)
    assert light[:2].max() == 0

    view, red = View.of(camera), light[2].clamp(min=0).numpy()
    middle = (np.indices(red.shape)[::-1] * red).sum((1, 2)) / red.sum()
    np.testing.assert_allclose(middle, view.project(point, size)[:2], atol=1)
    behind = view.vector + np.float32([0, 0, 0, math.pi, 0])
    views, place = torch.tensor(np.stack([behind, behind, view.vector]))[None], torch.tensor(point, dtype=torch.float32)
    bearings = bearings_of(views, torch.ones(3, 1, 28, 48), place[None, :2], 384 / 224)
    grid = look(bearings, place[None, None, 2:], 3, 28)[0, :, 0, 0]
    np.testing.assert_allclose(
        (grid[0].numpy() + 1) / 2 * (384, 3 * 224) - (0.5, 448.5), view.project(point, size)[:2], atol=0.01
    )
    assert grid[1, 0] < -1


def test_a_picture_is_made_linear_and_what_the_camera_misses_is_marked():
    camera = Camera("wide", Lens.from_field_of_view(640, 100, 1.4), mount(0, 0, 1.5))
    light = develop(Frame(0, np.full((100, 640, 3), (0, 128, 255), np.uint8)), camera, TINY)
    np.testing.assert_allclose(light[:, 24, 48], (0, 0.22, 1), atol=0.01)
    assert (light[:, [0, -1]] == UNSEEN).all()


def drive(ledger, rate_hz, speeds):
    """Returns the last order, and for each slot of the queue the time and place of what it holds."""
    held, x = {}, 0.0
    for frame, speed in enumerate(speeds):
        x += speed / rate_hz
        order = ledger.step(Instant(frame / rate_hz, x, 0, 0, speed, 0, 0))
        read = [held.get(slot) for slot in order.slots[:TAPS]]
        held |= dict.fromkeys(order.slots[TAPS : TAPS + 2], (frame / rate_hz, x))
    return order, np.subtract((frame / rate_hz, x), read)


@pytest.mark.parametrize("rate_hz", [10, 36, 100])
def test_the_queue_is_read_alike_at_any_rate(rate_hz):
    order, behind = drive(Ledger(), rate_hz, [10] * 3 * rate_hz)
    np.testing.assert_allclose(behind[:, 1], (2, 6, 3, 12), atol=0.6)
    np.testing.assert_allclose(order.then_from_now[:TAPS, 0], behind[:, 1], atol=1e-4)
    assert order.facts[: TAPS + 1].all()


def test_what_was_passed_before_a_long_stop_is_still_read():
    _, behind = drive(Ledger(), 10, [5] * 40 + [0] * 900)
    np.testing.assert_allclose(behind[:2, 0], (0.2, 0.6), atol=0.01)
    np.testing.assert_allclose(behind[2:, 1], (3, 12), atol=0.6)


@pytest.mark.parametrize(("time_s", "x"), [(0.5, 30), (9, 30), (3, 300)])
def test_time_that_goes_back_a_long_gap_and_a_jump_clear_the_memory(time_s, x):
    drive(ledger := Ledger(), 10, [10] * 30)
    assert not ledger.step(Instant(time_s, x, 0, 0, 10, 0, 0)).facts[: TAPS + 1].any()


@torch.no_grad()
def test_the_map_moves_with_the_car_and_changes_only_where_a_camera_looks():
    temporal, memory, ledger = Temporal(TINY).eval(), Memory(TINY, 2, torch.device("cpu")), Ledger(row=1)
    present, maps = torch.randn(1, 24, 40, 40), []
    for now, in_view in ((Instant(0, 5, 5, 0, 0, 0, 0), 1.0), (Instant(0.2, 8, 5, math.pi / 2, 0, 0, 0), 0.0)):
        slots, *order = (torch.from_numpy(each[None]) for each in ledger.step(now))
        aligned = temporal.aligned(memory.recall(slots, *order))
        maps.append(temporal(present, torch.full((1, 1, 40, 40), in_view), aligned))
        memory.keep(slots, present[:, :8], maps[-1])
    # What lay 10.5 m ahead and 2.5 m to the left is now 2.5 m ahead and 7.5 m to the right.
    assert maps[0][0, :, 30, 22].abs().sum() > 0.1
    np.testing.assert_allclose(maps[1][0, :, 22, 12], maps[0][0, :, 30, 22], atol=1e-4)
