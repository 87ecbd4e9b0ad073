"""A model with random weights, to time a backbone that has no trained ones."""

from pathlib import Path

import torch
from torch import nn

from lane_perception.benchmark.plain import network_input, view_of
from lane_perception.model_card import Backbone, ModelCard
from lane_perception.model_file import save_model
from lane_perception.network.clrnet import ClrNet
from lanestack_core.camera import Camera
from lanestack_core.frame import Frame


@torch.no_grad()
def write_untrained_model(path: Path, backbone: Backbone, frame: Frame, camera: Camera) -> None:
    """Its batch norms are fitted to the frame, since features that fade to zero are computed faster."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = ClrNet(backbone)
        for affine in (network.heads.roi_gather.f_query[0], network.heads.roi_gather.W):
            for parameter in affine.parameters():
                parameter.uniform_(0.1, 1)
    network.heads.reg_layers.bias[3] = 0.8  # the lanes' length
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1
    card = ModelCard(backbone=backbone, training_data="none", licence="Apache-2.0")
    network.train()(network_input([frame], camera, view_of(camera, card)))
    save_model(path, network, card)
