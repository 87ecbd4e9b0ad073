"""Teaching a trained model new pictures in minutes on a CPU, while it keeps its answers to earlier ones."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import kl_div

from lane_perception.layout import INPUT_WIDTH, LENGTH, LOGITS, START_Y, STRIPS, XS
from lane_perception.network.clrnet import ClrNet
from lane_perception.training.loop import Report
from lane_perception.training.loss import LaneLoss, LossWeights
from lane_perception.training.photos import Photos
from lane_perception.training.targets import Batch

# A model file has no segmentation layer, and a fresh one would only add noise.
_WEIGHTS = LossWeights(score=4, anchor=0.25, iou=4, mask=0)
_NEW_PER_STEP, _EARLIER_PER_STEP = 3, 1
_WARM_UP = 0.05
_MAX_GRADIENT_NORM = 20.0
_REPORT_EVERY = 10
_KEEP_SCORES, _KEEP_POINTS_PER_PX, _KEEP_ENDS_PER_ROW = 0.5, 0.15, 0.1


@dataclass(frozen=True)
class Tuning:
    steps: int = 400
    learning_rate: float = 1e-4
    seed: int = 0


def fine_tune(
    network: ClrNet, new: Photos, earlier: Photos | None, tuning: Tuning, device: torch.device, report: Report
) -> None:
    """Learns the labels of `new`. On `earlier` pictures it learns its own former output, so they need no labels.

    The batch norms keep their statistics, which is what allows batches this small. The stem is left as it is: it
    would take a third of a CPU's time.
    """
    network.eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    former, lane_loss = copy.deepcopy(network), LaneLoss(_WEIGHTS).to(device)
    next(network.backbone.children()).requires_grad_(False)
    next(each for each in network.backbone.modules() if isinstance(each, nn.BatchNorm2d)).requires_grad_(False)
    optimiser = torch.optim.Adam([each for each in network.parameters() if each.requires_grad], fused=True)
    batches = new.batches(_NEW_PER_STEP, 0, 0, device)
    reminders: Iterator[Batch] | None = earlier.batches(_EARLIER_PER_STEP, 0, 0, device) if earlier else None

    for step in range(1, tuning.steps + 1):
        batch, reminder = next(batches), next(reminders).images if reminders else None
        features, stages = _look(network, batch.images if reminder is None else torch.cat([batch.images, reminder]))
        losses = lane_loss(*([each[:_NEW_PER_STEP] for each in group] for group in (stages, features)), batch)
        if reminder is not None:
            with torch.no_grad():
                before = _look(former, reminder)[1][-1]
            losses["change"] = _change(stages[-1][_NEW_PER_STEP:], before)
        optimiser.param_groups[0]["lr"] = tuning.learning_rate * _rate(step / (tuning.steps + 1))
        optimiser.zero_grad()
        torch.stack(list(losses.values())).sum().backward()  # type: ignore[no-untyped-call]
        if nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM).isfinite():
            optimiser.step()
        if step % _REPORT_EVERY == 0 or step == tuning.steps:
            del losses["mask"]
            report(step / tuning.steps, {"step": step} | {name: loss.item() for name, loss in losses.items()})


def _look(network: ClrNet, images: Tensor) -> tuple[list[Tensor], list[Tensor]]:
    """The pyramid, and each stage's predictions. Where a CPU has to emulate bfloat16, float32 is quicker."""
    is_quick = images.is_cuda or torch.cpu._is_avx512_bf16_supported()
    with torch.autocast(images.device.type, torch.bfloat16, enabled=is_quick):
        features = network.pyramid(images.contiguous(memory_format=torch.channels_last))
        return features, network.heads(features)


def _rate(progress: float) -> float:
    return min(progress / _WARM_UP, 1) * (1 + math.cos(math.pi * progress)) / 2


def _change(now: Tensor, before: Tensor) -> Tensor:
    """How far (B, PRIORS, COLUMNS) predictions have moved: all scores, and the shapes of those that were lanes."""
    chances = before[..., LOGITS].softmax(-1)
    scores = kl_div(now[..., LOGITS].log_softmax(-1), chances, reduction="batchmean")

    start, xs = before[..., START_Y, None], before[..., XS]
    heights = torch.linspace(0, 1, STRIPS + 1, device=now.device)
    drawn = (heights >= start) & (heights <= start + before[..., LENGTH, None]) & (xs >= 0) & (xs <= 1)
    moved = (now - before).abs()
    points_px = (moved[..., XS] * drawn).sum(-1) / drawn.sum(-1).clamp(min=1) * INPUT_WIDTH
    ends_rows = (moved[..., START_Y] + moved[..., LENGTH]) * STRIPS
    weight = chances[..., 1] ** 3
    shapes = (weight * (_KEEP_POINTS_PER_PX * points_px + _KEEP_ENDS_PER_ROW * ends_rows)).sum()
    return _KEEP_SCORES * scores + shapes / weight.sum().clamp(min=0.1)
