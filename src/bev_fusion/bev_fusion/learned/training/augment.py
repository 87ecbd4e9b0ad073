"""What real cameras do and simulated ones do not: other colours, tones and sharpness, more noise, and lost frames."""

import torch
from torch import Tensor
from torch.nn import functional as F

from bev_fusion.learned.views import UNSEEN

_LOST_FRAMES = 0.02


def augment(light: Tensor) -> Tensor:
    """(B, N, 3, H, W), as float32."""
    batch, cameras = light.shape[:2]

    def drawn(low: float, high: float, *shape: int) -> Tensor:
        return low + (high - low) * torch.rand(batch, *shape, *[1] * (4 - len(shape)), device=light.device)

    unseen = (light[:, :, :1] < 0) | (drawn(0, 1, cameras) < _LOST_FRAMES)
    image = light.clamp(min=0).float()
    soft = F.avg_pool2d(image.flatten(0, 1), 3, 1, 1, count_include_pad=False).view_as(image)
    image = image.lerp(soft, drawn(-0.3, 0.9, cameras).clamp(min=0))
    image = image.lerp(image.mean(2, keepdim=True), drawn(-0.4, 0.4)).clamp(min=0)
    tones = (image * drawn(-0.2, 0.2, cameras, 3).exp()) ** (0.5 * drawn(-0.25, 0.25).exp())
    tones = tones.addcmul(torch.randn_like(tones), drawn(-0.01, 0.012, cameras).clamp(min=0))
    return tones.clamp(0, 1).square().masked_fill(unseen, UNSEEN)
