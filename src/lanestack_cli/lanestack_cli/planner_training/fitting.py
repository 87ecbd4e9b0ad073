"""Fits the planner's networks to their examples, on one core, so that a seed gives one result."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lanestack_cli.planner_training.examples import Example
from planner.learned.model import MODES, WIDTHS, Network

_BATCH, _LEARNING_RATE = 128, 3e-3
_LOSERS_SHARE, _RANKING_WEIGHT = 0.02, 0.05
_KNEE = 0.1


class _Schedule(NamedTuple):
    epochs: int
    weight_decay: float
    noise: float  # on the inputs, against learning a few scenes by heart


_SCHEDULES = {
    "proposer": _Schedule(80, 0.1, 0.02),
    "pruner": _Schedule(30, 0.1, 0.02),
    "likeness": _Schedule(40, 0.1, 0.02),
    "intervention": _Schedule(30, 0.1, 0.05),
}


def fit(name: str, examples: Sequence[Example], seed: int) -> Network:
    """Without examples, every output is 0: a proposal that is the root, or an even chance."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        layers = [nn.Linear(*shape) for shape in pairwise(WIDTHS[name])]
        if examples:
            network = nn.Sequential(*[each for layer in layers for each in (layer, nn.ReLU())][:-1])
            _descend(network, examples, _SCHEDULES[name], _modes_loss if name == "proposer" else _chance_loss)
    torch.set_num_threads(threads)
    return Network(
        tuple(np.ascontiguousarray(layer.weight.detach().numpy().T) * bool(examples) for layer in layers),
        tuple(layer.bias.detach().numpy() * bool(examples) for layer in layers),
    )


def _descend(
    network: nn.Module, examples: Sequence[Example], schedule: _Schedule, loss: Callable[[Tensor, Tensor], Tensor]
) -> None:
    inputs, targets = (torch.from_numpy(np.array(column, np.float32)) for column in zip(*examples, strict=True))
    batches = [batch for _ in range(schedule.epochs) for batch in torch.split(torch.randperm(len(inputs)), _BATCH)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=schedule.weight_decay, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, len(batches), pct_start=0.15)
    for batch in batches:
        noisy = inputs[batch] + schedule.noise * torch.randn(len(batch), inputs.shape[1])
        optimiser.zero_grad()
        torch.autograd.backward(loss(network(noisy), targets[batch]))
        optimiser.step()
        rates.step()


def _chance_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(outputs[:, 0], targets)


def _modes_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """The nearest mode learns, so that going and yielding are not averaged into a collision."""
    modes = outputs.reshape(len(outputs), MODES, -1)
    misses = (modes[..., 1:] - targets.nan_to_num()[:, None]) * targets.isfinite()[:, None]
    errors = F.smooth_l1_loss(misses, torch.zeros_like(misses), reduction="none", beta=_KNEE).mean(dim=2)
    least, nearest = errors.min(dim=1)
    return least.mean() + _LOSERS_SHARE * errors.mean() + _RANKING_WEIGHT * F.cross_entropy(modes[..., 0], nearest)
