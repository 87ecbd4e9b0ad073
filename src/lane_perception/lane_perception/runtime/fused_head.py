"""CLRNet's head as two launches of `kernels/head.cu`, in place of some three hundred of PyTorch's."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor
from torch.nn.functional import pad

from lane_perception.layout import ANCHOR, INPUT_HEIGHT, INPUT_WIDTH, PRIORS
from lane_perception.network.fpn import CHANNELS
from lane_perception.network.head import Head
from lane_perception.network.roi_gather import SAMPLES, STAGES
from lane_perception.runtime.cuda_module import Kernels, Stream
from lane_perception.runtime.tensor_cores import as_struct, sliding_tiles, weight_tiles

SHARED_BYTES = 96 * 1024
_BLOCK_PRIORS, _THREADS, _THIRDS, _SHARES = 4, 384, 3, 4
_PLACE_TILES = -(-(INPUT_HEIGHT // 32) * (INPUT_WIDTH // 32) // 16)


class FusedHead:
    def __init__(self, head: Head, stream: Stream) -> None:
        self._weights = head_weights(head).cuda()
        self._kernels = Kernels("head", stream, WEIGHTS_BYTES=len(self._weights), SHARED_BYTES=SHARED_BYTES)
        self._kernels.allow_shared_memory("refine", SHARED_BYTES)

    def __call__(self, pyramid: Sequence[Tensor], predictions: Tensor) -> None:
        """Fill (B, PRIORS, COLUMNS) predictions from (B, H, W, CHANNELS) float16 maps, coarsest first."""
        batch = len(predictions)
        attended = pyramid[0].new_empty((batch, STAGES, 2, 16 * _PLACE_TILES, CHANNELS))
        common, launch = (*pyramid, self._weights, attended), self._kernels.launch
        launch("keys_and_values", (_PLACE_TILES, STAGES, batch), (256,), *common)
        launch("refine", (PRIORS // _BLOCK_PRIORS, batch), (_THREADS,), *common, predictions, shared_bytes=SHARED_BYTES)


def head_weights(head: Head) -> Tensor:
    """The kernels' `Weights`, of a float32 head whose batch norms are folded."""
    modules: Any = head
    gather = modules.roi_gather
    along, merge = ([block.conv for block in blocks] for blocks in (gather.convs, gather.catconv))
    key_and_value = gather.f_key.conv, gather.f_value
    linears = [*modules.cls_modules[::2], head.cls_layers, *modules.reg_modules[::2], head.reg_layers]
    widest = merge[-1].in_channels
    return as_struct(
        [
            *(sliding_tiles(conv.weight[..., 0]) for conv in along),
            *(sliding_tiles(pad(conv.weight[..., 0], (0, 0, 0, widest - conv.in_channels))) for conv in merge),
            *map(sliding_tiles, gather.fc.weight.view(CHANNELS, CHANNELS, SAMPLES).chunk(_THIRDS, -1)),
            *(weight_tiles(conv.weight.flatten(1)) for conv in key_and_value),
            *(layer.bias for layer in (*along, *merge, gather.fc, *key_and_value)),
            *(part for layer in (gather.fc_norm, gather.f_query[0], gather.W) for part in (layer.weight, layer.bias)),
            *(part for linear in linears for part in (_shared_out(linear.weight), linear.bias)),
            head.priors[:, ANCHOR],
            head.priors_on_featmap,
            head.prior_feat_ys,
            head.sample_x_indexs.float(),
            head.prior_ys,
        ]
    )


def _shared_out(weight: Tensor) -> Tensor:
    return weight.view(len(weight), -1, _SHARES).transpose(0, 1)
