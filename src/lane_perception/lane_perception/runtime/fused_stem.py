"""ResNet's first convolution and its pooling as one launch of `kernels/stem.cu`."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from lane_perception.layout import INPUT_HEIGHT, INPUT_WIDTH
from lane_perception.runtime.cuda_module import Kernels, Stream
from lane_perception.runtime.tensor_cores import as_struct, weight_tiles

_HEIGHT, _WIDTH = INPUT_HEIGHT // 4, INPUT_WIDTH // 4
_BLOCK_ROWS, _BLOCK_COLUMNS = 2, 25


class FusedStem(nn.Module):
    def __init__(self, conv: nn.Conv2d, stream: Stream) -> None:
        super().__init__()
        self._weights = stem_weights(conv).cuda()
        self._kernels = Kernels("stem", stream, WEIGHTS_BYTES=len(self._weights))

    def forward(self, images: Tensor) -> Tensor:
        """Takes four float16 channels and gives 64, both with their channels last."""
        pooled = images.new_empty((len(images), _HEIGHT, _WIDTH, 64))
        grid = (_WIDTH // _BLOCK_COLUMNS, _HEIGHT // _BLOCK_ROWS, len(images))
        self._kernels.launch("stem", grid, (256,), images, self._weights, pooled)
        return pooled.permute(0, 3, 1, 2)


def stem_weights(conv: nn.Conv2d) -> Tensor:
    """The kernel's `Weights`: each row gains a pixel on its left, and each pixel a fourth channel."""
    widened = pad(conv.weight.permute(0, 2, 3, 1), (0, 4 - conv.in_channels, 1, 0))
    return as_struct([weight_tiles(widened.flatten(1)), torch.as_tensor(conv.bias)])
