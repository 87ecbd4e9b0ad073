import numpy as np
import pytest
import torch

from bev_fusion.learned.lane_graph.language import ATTRIBUTES, ONWARD
from bev_fusion.learned.layout import SIZES
from bev_fusion.learned.model_card import BevCard
from bev_fusion.learned.model_file import save_model
from bev_fusion.learned.network.bev import BevNetwork
from bev_fusion.learned.network.step import Inputs, Step
from bev_fusion.learned.training.labels import lane_labels
from drive_sim.loop.true_lanes import TrueLanes
from drive_sim.maps import MapSpec, generate


class Roads:
    """A generated map, without the world around it."""

    def __init__(self, seed=1, **spec):
        self.lanelets = {each.id: each for each in generate(MapSpec(lead_in_m=80, length_m=200, **spec), seed)}

    def lanelet(self, id):
        return self.lanelets[id]

    def lanelets_near(self, x, y, radius_m):
        return list(self.lanelets.values())

    def around(self, x, y=0.0, yaw=0.0, time_s=0.0):
        return TrueLanes(self, 75).around(x, y, yaw, time_s)


@pytest.fixture(scope="session")
def roads():
    return Roads


@pytest.fixture(scope="session")
def crossroads():
    return Roads(road="urban", lanes=1, two_way=True, curviness=0, features=("crossroads",), controls=("signal",))


@pytest.fixture(scope="session")
def faultless():
    """The outputs `points` and `links` of a network that has learned its labels exactly."""

    def outputs(lanes, points, sentence, size):
        labels = lane_labels(lanes, points, sentence, size)
        table, kinds = labels["lane_points"], labels["lane_links"]
        classes = [np.arange(len(each)) == labels["lane_attributes"][:, [at]] for at, each in enumerate(ATTRIBUTES)]
        rows = np.column_stack([table[:, 5] > 0, table[:, 5] == 2, table[:, [4, 0, 1, 2, 3]], labels["lane_roles"]])
        best = np.arange(len(kinds))[:, None], np.argsort(kinds == 0, axis=1, kind="stable")[:, :ONWARD]
        links = np.dstack([best[1], kinds[best] > 0, kinds[best].clip(1) - 1, labels["lane_handles"][best]])
        return np.column_stack([rows, *classes, np.zeros(len(rows))]).astype(np.float32), links.astype(np.float32)

    return outputs


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """Random, but with batch norms that fit, so that its outputs depend on its inputs."""
    torch.manual_seed(0)
    size = SIZES["tiny"].model_copy(update={"cells": 24})
    network, blank = BevNetwork(size), Inputs.blank(size, 2)
    for module in network.modules():
        module.momentum = 1.0
    with torch.no_grad():
        views = torch.tensor([[[1.5, 0, 1.4, 0, 1.6], [-1, 0, 0.9, 3.1, 3]]])
        Step(network)(torch.rand_like(blank.light), views, *blank[2:])
    save_model(
        path := tmp_path_factory.mktemp("bev") / "random.safetensors",
        network,
        BevCard(size=size, training_data="", licence=""),
    )
    return path
