import numpy as np
import pytest
import torch

from bev_fusion.learned.layout import Size
from bev_fusion.learned.network.signs import SignReader
from bev_fusion.learned.views import UNSEEN, View
from drive_sim.bev_data.rigs import usual_rig

SIZE = Size()
VIEWS = [View.of(each) for each in usual_rig()]
VECTORS = torch.tensor(np.stack([each.vector for each in VIEWS]))[None]


@pytest.mark.parametrize("seed", range(5))
def test_a_lamp_has_one_place_on_the_board_from_wherever_it_is_seen(seed):
    dice = np.random.default_rng(seed)
    foot, yaw = np.array([dice.uniform(8, 40), dice.uniform(-3, 3), dice.uniform(-1, 1)]), dice.uniform(-0.3, 0.3)
    beyond = (4 - 3j) * np.exp(1j * yaw)
    lamp, light = foot + np.array([beyond.real, beyond.imag, 3]), torch.full((1, 8, 3, 224, 384), 0.1)
    for index, view in enumerate(VIEWS):
        column, row, _ = view.project(lamp, SIZE)
        spot = (torch.arange(384) - column) ** 2 + (torch.arange(224)[:, None] - row) ** 2
        light[0, index, 2] += (-spot / 8).exp()
    light[0, 2 * (seed % 2)] = UNSEEN
    heading = torch.tensor([[[np.cos(yaw), np.sin(yaw)]]]).float()
    red = SignReader(SIZE).boards(light, VECTORS, torch.tensor(foot).float()[None, None], heading)[0, 0, 2]
    assert divmod(int(red.argmax()), red.shape[1]) == (pytest.approx(45, abs=1), pytest.approx(70, abs=1))


def test_the_nearest_key_points_that_face_the_car_are_read():
    places = torch.tensor([[(20, 0), (10, 0), (10, 3.5), (-5, 0), (15, 9), (5, 0)]])
    headings = torch.tensor([[(1, 0), (1, 0), (-1, 0), (1, 0), (0, -1), (1.0, 0)]])
    light, ground = torch.rand(1, 8, 3, 224, 384), torch.zeros(1, 1, 50, 50)
    read = SignReader(SIZE).eval()(light, VECTORS, ground, places, headings, torch.arange(6)[None] < 5)
    assert read.slots[read.is_read].tolist() == [1, 0]
