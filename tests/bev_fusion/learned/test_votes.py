from types import SimpleNamespace

import numpy as np
import pytest
import torch

from bev_fusion.learned.layout import Size
from bev_fusion.learned.network.votes import BEHIND_M, Voter
from bev_fusion.learned.training.object_loss import vote_losses
from bev_fusion.learned.training.outlines import outlined
from bev_fusion.learned.views import View
from drive_sim.bev_data.rigs import usual_rig

SIZE, PATCHES = Size(), (28, 48)
VIEWS = [View.of(each) for each in usual_rig()]
VECTORS = torch.tensor(np.stack([each.vector for each in VIEWS]))[None]


def truth_of(*boxes):
    boxes = torch.tensor([[[x, y, 4.5, 1.8, 1.5, yaw, 0, 0] for x, y, yaw in boxes]]).float()
    return SimpleNamespace(boxes=boxes, pixel_boxes=outlined(boxes, boxes[..., 2] > 0, VECTORS, PATCHES))


@pytest.mark.parametrize("seed", range(6))
def test_right_votes_of_all_cameras_have_no_error_and_meet_at_the_centre(seed):
    dice = np.random.default_rng(seed)
    centre, yaw = dice.uniform(8, 45) * np.exp(1j * seed), dice.uniform(-3, 3)
    truth, guesses = truth_of((centre.real, centre.imag, yaw)), np.zeros((8, *PATCHES, 18), np.float32)
    for own, view, shown in zip(guesses, VIEWS, truth.pixel_boxes[0].numpy(), strict=True):
        azimuths = view.yaw - (np.arange(48) - 23.5) / 48 * view.warp.span_rad
        local = (centre - complex(*view.position[:2])) * np.exp(-1j * azimuths)
        own[..., 0], own[..., 2] = 40.0 * shown - 20, local.imag
        own[..., 1] = np.log((local.real + BEHIND_M).clip(1) * view.warp.span_rad)
        own[..., 3:7] = np.exp(1j * (yaw - azimuths)[:, None] * (1, 2)).view(float)
        own[..., 7:9] = np.log([4.5, 1.8])
    voter = Voter(SIZE)
    voter.look = voter.guess = voter.spread = torch.nn.Identity()
    images = SimpleNamespace(wide=torch.tensor(guesses).permute(0, 3, 1, 2), cues=torch.ones(8, 3, *PATCHES))
    votes, cells = voter(images, VECTORS)

    assert sum(vote_losses(votes, truth, SIZE).values()) == pytest.approx(0, abs=1e-3)
    peak = cells[0].flatten(1)[:, cells[0, 0].argmax()]
    assert SIZE.centres(1).reshape(-1, 2)[cells[0, 0].argmax()] == pytest.approx([centre.real, centre.imag], abs=0.51)
    assert (peak[1:3] / peak[0]).tolist() == pytest.approx([np.cos(yaw), np.sin(yaw)], abs=1e-3)
    images.cues[:] = 0
    assert not voter(images, VECTORS)[1].any(), "a dead camera has no vote"


def test_a_recorded_box_shows_where_the_view_projects_it_unless_a_nearer_one_does():
    shown = truth_of((15, 0, 0), (30, 0, 0), (30, 6, 0)).pixel_boxes[0]
    column, row, _ = VIEWS[0].project(np.array([30, 6, 0.7]), SIZE) // 8
    assert shown[0, int(row), int(column)] == 3
    assert shown[0].unique().tolist() == [0, 1, 3]
    assert not shown[-1].any()
