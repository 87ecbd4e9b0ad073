"""Losses over masks. None waits for the GPU, and none has a shape that depends on the labels."""

import torch
from torch import Tensor
from torch.nn import functional as F


def mean(losses: Tensor, weights: Tensor, least: float = 1.0) -> Tensor:
    """With `least`, a rare label cannot take a whole step for itself."""
    return (losses * weights).sum() / weights.sum().clamp(min=least)


def distance(found: Tensor, wanted: Tensor) -> Tensor:
    """L1 over the last axis. NaN in `wanted` counts as no error."""
    return ((found - wanted.nan_to_num()).abs() * wanted.isfinite()).sum(-1)


def cross_entropy(logits: Tensor, classes: Tensor, axis: int = -1) -> Tensor:
    """0 for a class that is UNLABELLED."""
    # Compiled, bfloat16 logits are rounded in one pass and not in the other, and their gradient then runs away.
    assert logits.dtype == torch.float32, "logits must come from an `Exact` layer"
    count = logits.shape[axis]
    picked = logits.log_softmax(axis).gather(axis, classes.long().clamp(max=count - 1).unsqueeze(axis))
    return -picked.squeeze(axis) * (classes < count)


def binary(logits: Tensor, wanted: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, wanted.float(), reduction="none")


def heat_loss(
    logits: Tensor, places: Tensor, sigmas_m: Tensor, wanted: Tensor, reach_m: float, counts: Tensor | float = 1.0
) -> Tensor:
    """CenterNet's focal loss on (B, X, Y), for the (B, M, 2) places that are `wanted`. `counts` weighs other cells."""
    side = logits.shape[1]
    cell_m = 2 * reach_m / side
    steps = torch.arange(side, device=logits.device) - ((places + reach_m) / cell_m).floor()[..., None]
    spread = (-0.5 * (steps * cell_m / sigmas_m[..., None, None]).square()).exp()
    near, hit = (
        ((each[:, :, 0] * wanted[..., None]).transpose(1, 2) @ each[:, :, 1]).clamp(max=1)
        for each in (spread, (steps == 0).float())
    )
    chances = logits.sigmoid()
    missed = hit * (1 - chances).square() * F.softplus(-logits)
    false = counts * (1 - near) ** 4 * chances.square() * F.softplus(logits)
    return (missed + false).sum() / hit.sum().clamp(min=4 * len(logits))


def places_to_ask(
    true: Tensor, wanted: Tensor, guesses: Tensor, proposed: tuple[Tensor, Tensor], apart: Tensor, within_m: float
) -> tuple[Tensor, Tensor]:
    """The (B, M, 2) places on which a second step is trained, and which of them are present.

    A true place that is `wanted` is asked about where it was proposed, or else at its guess. Spare slots, which come
    last, take the best false proposals, unless their score is 0.
    `apart` is added to the (B, M, M) distances from true to proposed places.
    """
    places, scores = (each.detach().flip(1) for each in proposed)
    distances, is_made = (true[:, :, None] - places[:, None]).norm(dim=3) + apart.flip(2), scores > 0
    least, nearest = distances.masked_fill(~is_made[:, None], torch.inf).min(2)
    own = torch.where(least[..., None] < within_m, places.gather(1, nearest[..., None].expand(-1, -1, 2)), guesses)
    is_false = is_made & (distances.masked_fill(~wanted[..., None], torch.inf).amin(1) > 1.3 * within_m)
    false_last = (scores * is_false).argsort(dim=1)
    is_false, places = is_false.gather(1, false_last), places.gather(1, false_last[..., None].expand(-1, -1, 2))
    return torch.where(wanted[..., None], own, places), wanted | is_false
