"""Muon (Jordan et al., 2024) for the hidden layers, and Adam for the rest, on one flat buffer.

Muon makes each layer's step orthogonal, which pays most in a short run. Layers of like shapes are padded and done
together, so a step is a few hundred launches.
"""

import math
from collections import defaultdict

import torch
from torch import Tensor, distributed, nn

from bev_fusion.learned.network.blocks import Exact

_MOMENTUM, _SQUARES, _DECAY = 0.92, 0.99, 0.05
_QUINTIC, _ITERATIONS = (3.4445, -4.775, 2.0315), 5
_LIKE_ADAM = 0.2  # the root mean square of a step, at a rate of 1
_LONGEST_GRADIENT, _NARROWEST = 35.0, 9


class Optimiser:
    def __init__(self, network: nn.Module) -> None:
        self._parameters = list(network.parameters())
        sizes, device = [each.numel() for each in self._parameters], self._parameters[0].device
        self._gradient, self._step, self.mean, self.squares = torch.zeros(4, sum(sizes) + 1, device=device)
        self._gradients, self._steps = self._views(self._gradient), self._views(self._step)
        self._statistics = [each for name, each in network.named_buffers() if ".running_" in name]
        self._finite_statistics = torch.cat(self._statistics)

        outputs = {id(module.weight) for module in network.modules() if isinstance(module, Exact)}
        self._decaying, alike = [], defaultdict(list)
        for parameter, places in zip(self._parameters, self._views(torch.arange(sum(sizes))), strict=True):
            places = places.reshape(len(places), -1)
            if min(places.shape) >= _NARROWEST and id(parameter) not in outputs:
                self._decaying.append(parameter)
                places = places if places.shape[0] <= places.shape[1] else places.T
                alike[2 ** math.ceil(math.log2(len(places))), 4 ** math.ceil(math.log(places.shape[1], 4))].append(
                    places
                )
        self._groups = [_stacked(group, sum(sizes), device) for group in alike.values()]

    def step(self, number: int, rate: float) -> Tensor:
        """`number` counts from 1. Averages over all processes, and returns the gradient's length."""
        torch._foreach_copy_(self._gradients, [each.grad for each in self._parameters])  # type: ignore[misc]
        gradient = self._gradient
        if distributed.is_initialized():
            distributed.all_reduce(gradient.div_(distributed.get_world_size()))
        length = gradient.norm()
        gradient.mul_((_LONGEST_GRADIENT / length).clamp(max=1)).nan_to_num_(0, 0, 0)  # a batch with NaN is skipped
        self.mean.lerp_(gradient, 1 - _MOMENTUM)
        self.squares.lerp_(gradient.square(), 1 - _SQUARES)
        spread = (self.squares / (1 - _SQUARES**number)).sqrt() + 1e-8
        torch.div(self.mean, spread * (1 - _MOMENTUM**number), out=self._step)
        ahead = gradient.lerp(self.mean, _MOMENTUM)
        for places, scales in self._groups:
            self._step[places] = _orthogonal(ahead[places]) * scales
        with torch.no_grad():
            torch._foreach_mul_(self._decaying, 1 - rate * _DECAY)  # type: ignore[arg-type]
            torch._foreach_add_(self._parameters, self._steps, alpha=-rate)  # type: ignore[arg-type]
        for parameter in self._parameters:
            parameter.grad = None
        self._keep_statistics_finite()
        return length  # type: ignore[no-any-return]

    def _keep_statistics_finite(self) -> None:
        """A batch norm would keep one batch's NaN for ever, with no sign in the losses, and spoil the model's file."""
        now = torch.cat(self._statistics)
        self._finite_statistics = torch.where(now.isfinite(), now, self._finite_statistics)
        parts = torch.split(self._finite_statistics, list(map(len, self._statistics)))
        torch._foreach_copy_(self._statistics, parts)

    def _views(self, flat: Tensor) -> list[Tensor]:
        sizes = [each.numel() for each in self._parameters]
        parts = flat[: sum(sizes)].split(sizes)  # type: ignore[no-untyped-call]
        return [part.as_strided(each.shape, each.stride()) for part, each in zip(parts, self._parameters, strict=True)]


def _stacked(matrices: list[Tensor], padding: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Their places in the flat buffer, whose last entry stays 0, and the scale of each one's step."""
    rows, columns = (-(-max(each.shape[axis] for each in matrices) // 8) * 8 for axis in (0, 1))
    places = torch.full((len(matrices), rows, columns), padding)
    for padded, each in zip(places, matrices, strict=True):
        padded[: each.shape[0], : each.shape[1]] = each
    scales = torch.tensor([_LIKE_ADAM * each.shape[1] ** 0.5 for each in matrices])
    return places.to(device), scales[:, None, None].to(device)


def _orthogonal(matrices: Tensor) -> Tensor:
    """Newton and Schulz's iteration, which brings all singular values near to 1."""
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x, (linear, cubic, quintic) = x.bfloat16() if x.is_cuda else x, _QUINTIC
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x.float()  # type: ignore[no-any-return]
