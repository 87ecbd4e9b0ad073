"""Muon (Jordan et al., 2024) for the hidden layers, and Adam for the rest, on one flat buffer.

Muon makes each layer's step orthogonal, which pays most in a short run. Layers of like shapes are padded and done
together, so a step is a few hundred launches.
"""

import math
from collections import defaultdict
from collections.abc import Callable

import torch
from torch import Tensor, distributed, nn

from bev_fusion.learned.cuda_graph import as_cuda_graph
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
        self._number, self._rate = torch.ones((), device=device), torch.zeros((), device=device)
        self._run: Callable[[], Tensor] | None = None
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

    def gather(self) -> None:
        """Takes over the gradients of a backward pass."""
        torch._foreach_copy_(self._gradients, [each.grad for each in self._parameters])  # type: ignore[misc]
        for parameter in self._parameters:
            parameter.grad = None

    def step(self, number: int, rate: float) -> Tensor:
        """`number` counts from 1. Averages what all processes have gathered, and returns that gradient's length."""
        if distributed.is_initialized():
            distributed.all_reduce(self._gradient.div_(distributed.get_world_size()))
        self._number.fill_(number)
        self._run = self._run or (as_cuda_graph(self._update) if self._gradient.is_cuda else self._update)
        self._rate.fill_(rate)  # only now, since a capture's trial runs must not move the weights
        return self._run()

    @torch.no_grad()
    def _update(self) -> Tensor:
        length: Tensor = self._gradient.norm()
        gradient = self._gradient * (_LONGEST_GRADIENT / length).clamp(max=1)
        gradient.nan_to_num_(0, 0, 0)  # a batch with NaN is skipped
        self.mean.lerp_(gradient, 1 - _MOMENTUM)
        self.squares.lerp_(gradient.square(), 1 - _SQUARES)
        spread = (self.squares / (1 - (self._number * math.log(_SQUARES)).exp())).sqrt() + 1e-8
        torch.div(self.mean, spread * (1 - (self._number * math.log(_MOMENTUM)).exp()), out=self._step)
        ahead = gradient.lerp(self.mean, _MOMENTUM)
        for places, scales in self._groups:
            self._step[places] = _orthogonal(ahead[places]) * scales
        self._step *= -self._rate
        torch._foreach_mul_(self._decaying, 1 - self._rate * _DECAY)  # type: ignore[arg-type]
        torch._foreach_add_(self._parameters, self._steps)  # type: ignore[arg-type]
        self._keep_statistics_finite()
        return length

    def _keep_statistics_finite(self) -> None:
        """A batch norm would keep one batch's NaN for ever, with no sign in the losses, and spoil the model's file."""
        now = torch.cat(self._statistics)
        self._finite_statistics.copy_(torch.where(now.isfinite(), now, self._finite_statistics))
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
