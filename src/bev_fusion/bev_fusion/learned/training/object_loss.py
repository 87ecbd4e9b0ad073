"""The losses of both steps that find objects. One that no camera has lately seen is neither asked for nor forbidden."""

import torch
from torch import Tensor

from bev_fusion.learned.layout import VEHICLES, VOXEL_M, Size
from bev_fusion.learned.network.bev import LEAST_OBJECT_HEAT, Coarse, Fine
from bev_fusion.learned.network.objects import ObjectHeads, ObjectScores
from bev_fusion.learned.network.votes import BEHIND_M, Votes, turned
from bev_fusion.learned.training.clip import Examples
from bev_fusion.learned.training.measures import binary, cross_entropy, distance, heat_loss, mean, places_to_ask

_JITTER_M, _SAME_M = 0.5, 2.0
_LOSERS = 0.05  # the share of a path's loss that those get which were not nearest, so that none is left unused


def ask_objects(heads: ObjectHeads, coarse: Coarse, fine: Fine, truth: Examples) -> tuple[ObjectScores, Tensor]:
    """The scores, and which objects are present."""
    true, exists = truth.boxes[..., :2], truth.box_classes > 0
    guesses = (((true + _JITTER_M * torch.randn_like(true)) / VOXEL_M).floor() + 0.5) * VOXEL_M
    proposals, heats = heads.propose(fine.object_heat)
    proposed = proposals, heats * (heats > LEAST_OBJECT_HEAT)
    places, present = places_to_ask(true, exists, guesses, proposed, true[..., :1] * 0, _SAME_M)
    present = present & (truth.box_known | ~exists)
    return heads(coarse.bev, fine.columns, places, present), present


def object_losses(fine: Fine, found: ObjectScores, present: Tensor, truth: Examples, size: Size) -> dict[str, Tensor]:
    centres, sizes, yaw, velocities = torch.split(truth.boxes, [2, 3, 1, 2], 2)
    classes, batch = truth.box_classes, len(present)
    wanted = (classes > 0) & truth.box_known

    def in_cells(facts: Tensor) -> Tensor:
        padded = torch.cat([facts[:, :1] & False, facts], 1)
        return padded.gather(1, truth.box_cells.flatten(1).long()).view(truth.box_cells.shape)

    counts, vehicles = ~in_cells(~wanted), in_cells(wanted & (classes <= VEHICLES))
    chances = fine.vehicles[:, 0].sigmoid() * counts
    overlap = (2 * (chances * vehicles).sum() + 1) / (chances.sum() + vehicles.sum() + 1)
    sigmas_m = 0.3 + 0.1 * sizes[..., 0] + centres.norm(dim=2) / 100

    box = 0.5 * distance(found.centres, centres) + distance(found.log_sizes, sizes.log())
    box = box + 0.5 * distance(found.headings, _headings(yaw)) + 0.45 * distance(found.velocities, velocities)
    # The paths set off at the velocity that was found, whose error is not theirs to explain.
    slip = (found.velocities.detach() - velocities).nan_to_num()[:, :, None] * found.times
    errors = distance(found.paths, (truth.futures + slip)[:, :, None]).mean(3)
    least, nearest = errors.min(2)
    paths = least + _LOSERS * errors.mean(2) + 0.5 * cross_entropy(found.path_logits, nearest)
    return {
        "vehicles": 25 * mean(binary(fine.vehicles[:, 0], vehicles), counts) + 3 * (1 - overlap),
        "object_heat": 1.3 * heat_loss(fine.object_heat[:, 0], centres, sigmas_m, wanted, size.reach_m, counts),
        "boxes": mean(box, wanted, batch) + mean(cross_entropy(found.classes, classes * wanted), present, batch),
        "paths": 0.3 * mean(paths, wanted & truth.futures[:, :, 0, 0].isfinite(), batch),
    }


def vote_losses(votes: Votes, truth: Examples, size: Size) -> dict[str, Tensor]:
    """A far patch stands for more, and counts for more."""
    shown, batch = truth.pixel_boxes.flatten(1).long(), len(truth.boxes)
    boxes = truth.boxes.gather(1, (shown - 1).clamp(min=0)[..., None].expand(-1, -1, truth.boxes.shape[2]))
    centres, sizes, _, yaw, _ = torch.split(boxes, [2, 2, 1, 1, 2], 2)
    ahead_m, left_m = turned(centres - votes.cameras, -votes.azimuths).chunk(2, 2)
    reach_m, counts = (ahead_m + BEHIND_M).clamp(min=1), votes.covered[..., 0].detach()
    weights = (reach_m * votes.patch_rad).clamp(max=1) ** 1.5 * torch.where(reach_m < 1.4 * size.reach_m, 1, 0.05)
    weights = weights[..., 0] * (shown > 0) * counts

    errors = distance(votes.log_ahead, reach_m.log())
    log_errors = votes.log_errors[..., 0].clamp(-3, 3)
    box = 0.4 * distance(votes.left_m, left_m) + distance(votes.log_sizes, sizes.log())
    box = box + 0.3 * distance(votes.headings, _headings(yaw - votes.azimuths))
    box = box + 0.1 * (25 * errors.detach() * (-log_errors).exp() + log_errors)
    return {
        "votes": 10 * mean(binary(votes.logits[..., 0], shown > 0), counts * (1 + 3 * weights))
        + mean(box, weights, 4 * batch),
        "vote_ranges": 20 * mean(errors, weights, 4 * batch),
    }


def _headings(yaw: Tensor) -> Tensor:
    return torch.cat([yaw.cos(), yaw.sin(), (2 * yaw).cos(), (2 * yaw).sin()], 2)
