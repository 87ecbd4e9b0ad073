"""A convolution with its bias, its shortcut and its ReLU in one kernel of cuDNN's, where PyTorch would take several."""

from typing import Any

import torch
from torch import Tensor, nn


class ConvRelu(nn.Module):
    """For float16 on a GPU, channels last."""

    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self.conv: Any = conv

    def forward(self, x: Tensor, shortcut: Tensor | None = None) -> Tensor:
        conv = self.conv
        settings = conv.bias, conv.stride, conv.padding, conv.dilation, conv.groups
        if shortcut is None:
            return torch.cudnn_convolution_relu(x, conv.weight, *settings)
        return torch.cudnn_convolution_add_relu(x, conv.weight, shortcut, 1.0, *settings)
