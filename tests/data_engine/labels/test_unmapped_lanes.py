import numpy as np
import pytest
import torch

from bev_fusion.learned.layout import SIZES
from bev_fusion.learned.network.lanes import LaneDecoder
from bev_fusion.learned.training.clip import Examples
from bev_fusion.learned.training.lane_loss import ask_lanes, lane_losses
from bev_fusion.learned.training.recorded.format import MappedLane
from bev_fusion.learned.training.recorded.lanes import mapped_lane_labels
from bev_fusion.learned.training.recorded.road import Road
from lanestack_core.pose import Pose

SIZE = SIZES["tiny"].model_copy(update={"cells": 80})


@pytest.fixture
def labels():
    """Of a lane between kerbs, with a side road that nobody took from 0 to 10 m. The map ends at 30 m."""
    sections = (-80, 0, "kerb"), (0, 10, "none"), (10, 30, "kerb")
    lanes = [
        MappedLane(
            id=id,
            left=[(first, 2, 0), (last, 2, 0)],
            right=[(first, -2, 0), (last, -2, 0)],
            successors=(id + 1,) * (last < 30),
            left_marking="kerb",
            right_marking=marking,
            turn="none",
            confidence=1,
        )
        for id, (first, last, marking) in enumerate(sections)
    ]
    road = Road(lanes, Pose(), SIZE)
    return mapped_lane_labels(road, road.drivable(), SIZE)


def test_the_end_of_the_map_is_no_end_of_the_lane(labels):
    points = labels["lane_points"]
    assert set(points[:, 5]) == {0, 1}
    assert np.count_nonzero(labels["lane_links"][points[:, 5] == 0]) == 0
    assert (points[:, 0].min() < -30, points[:, 0].max() > 20) == (True, True)


def test_no_loss_forbids_a_lane_where_the_map_knows_nothing(labels):
    torch.manual_seed(0)
    truth = Examples(**dict.fromkeys(Examples._fields) | {key: torch.tensor(x)[None] for key, x in labels.items()})
    bev = torch.randn(1, 3 * SIZE.unit, SIZE.cells, SIZE.cells)
    maps, found, wanted, present = ask_lanes(LaneDecoder(SIZE), bev, truth, SIZE)

    loss = sum(lane_losses(maps, found, wanted, present, truth, SIZE).values())

    centre, key, junction = (each[0, 0] != 0 for each in torch.autograd.grad(loss, maps[:3]))
    for (x, y), taught in {
        (-20, 0): (True, True, True),
        (-20, 2): (True, True, True),  # beyond the kerb
        (5, 0): (True, False, False),  # where turns may begin
        (5, -15): (False, False, False),  # in the side road
        (36, 0): (False, False, False),
    }.items():
        assert tuple(bool(each[40 + x, 40 + y]) for each in (centre, key, junction)) == taught
    assert loss.isfinite()
    assert (found.places[present & ~wanted][:, 1].abs() < 6).all()
