"""Image backbones. Each gives features at strides 4, 8, 16 and 32, with the channels in its `widths`."""

from collections.abc import Callable

from torch import Tensor, nn
from torch.nn import functional as F

from bev_fusion.learned.layout import Backbone
from bev_fusion.learned.network.blocks import Conv, Residual

IMAGE_CHANNELS = 8
_REGNET_STAGES = ((2, 1), (4, 2), (6, 4), (10, 2))  # width in units, and blocks


def _x_block(inputs: int, outputs: int, group: int) -> Residual:
    stride = 1 if inputs == outputs else 2
    return Residual(
        Conv(inputs, outputs, 1),
        Conv(outputs, outputs, 3, stride, outputs // group),
        Conv(outputs, outputs, 1, relu=False),
        shortcut=None if stride == 1 else Conv(inputs, outputs, 3, stride, relu=False),
    )


class RegNet(nn.Module):
    """RegNetX (Radosavovic et al., 2020). Its stem goes down to stride 4, since memory traffic is what costs.

    A shortcut that halves the size is 3×3, where the paper's would skip three pixels in four.
    """

    def __init__(self, unit: int) -> None:
        super().__init__()
        self.widths = [unit * units for units, _ in _REGNET_STAGES]
        self.stem = nn.Sequential(Conv(IMAGE_CHANNELS, unit, stride=2), Conv(unit, self.widths[0], stride=2))
        self.stages = nn.ModuleList(
            nn.Sequential(*(_x_block(width if block else before, width, unit) for block in range(depth)))
            for before, width, (_, depth) in zip(
                [self.widths[0], *self.widths], self.widths, _REGNET_STAGES, strict=False
            )
        )

    def forward(self, image: Tensor) -> list[Tensor]:
        x = self.stem(image)
        return [x := stage(x) for stage in self.stages]


class _BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.conv1, self.bn1 = Conv(inputs, outputs, 3, stride, relu=False)
        self.conv2, self.bn2 = Conv(outputs, outputs, relu=False)
        self.downsample = nn.Identity() if stride == 1 else Conv(inputs, outputs, 1, stride, relu=False)

    def forward(self, x: Tensor) -> Tensor:
        branch = self.bn2(self.conv2(F.relu(self.bn1(self.conv1(x)), inplace=True)))
        return F.relu(self.downsample(x) + branch, inplace=True)


class ResNet18(nn.Module):
    """With timm's names. One light layer, `last`, stands for the fourth stage and its three quarters of the weights."""

    def __init__(self, unit: int) -> None:
        super().__init__()
        self.widths = [64, 128, 256, 4 * unit]
        self.conv1, self.bn1 = Conv(IMAGE_CHANNELS, 64, 7, 2, relu=False)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(_BasicBlock(inputs, outputs), _BasicBlock(outputs, outputs))
            for inputs, outputs in ((64, 64), (64, 128), (128, 256))
        )
        self.last = Conv(256, 4 * unit, stride=2, groups=4)

    def forward(self, image: Tensor) -> list[Tensor]:
        x = F.max_pool2d(F.relu(self.bn1(self.conv1(image)), inplace=True), 3, 2, 1)
        return [x := stage(x) for stage in (self.layer1, self.layer2, self.layer3, self.last)]


BACKBONES: dict[Backbone, Callable[[int], RegNet | ResNet18]] = {"regnet": RegNet, "resnet18": ResNet18}
