"""All losses of one batch. Those on the images' classes and ranges are there to make the rest learn sooner."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bev_fusion.learned.layout import PIXEL_CLASSES, UNLABELLED, Pixel, Voxel
from bev_fusion.learned.network.bev import BevNetwork, Coarse, Fine
from bev_fusion.learned.network.temporal import Recalled
from bev_fusion.learned.training.clip import Examples
from bev_fusion.learned.training.lane_loss import ask_lanes, lane_losses, sign_loss
from bev_fusion.learned.training.measures import binary, cross_entropy, distance, mean
from bev_fusion.learned.training.object_loss import ask_objects, object_losses, vote_losses

_PIXEL_WEIGHTS = {Voxel.FREE: 0.3, Voxel.CAR: 2, Voxel.TRUCK: 2, Voxel.POLE: 3} | dict.fromkeys(Pixel, 4.0)
_PIXEL_WEIGHTS |= dict.fromkeys((Voxel.UNKNOWN, Voxel.BICYCLE, Voxel.PEDESTRIAN, Pixel.SIGN, Pixel.SIGNAL), 8.0)

Lesson = tuple[dict[str, Tensor], Tensor, Tensor]  # the losses, and what the memory is to keep


class Objective(nn.Module):
    pixel_weights: Tensor

    def __init__(self, network: BevNetwork) -> None:
        super().__init__()
        self.network = network
        weights = [float(_PIXEL_WEIGHTS.get(index, index < PIXEL_CLASSES)) for index in range(UNLABELLED + 1)]  # type: ignore[call-overload]
        self.register_buffer("pixel_weights", torch.tensor(weights), persistent=False)

    def forward(self, truth: Examples, recalled: Recalled, half: bool) -> Lesson:
        """With `half`, the network runs in bfloat16. The losses are always float32."""
        network, size = self.network, self.network.size
        with torch.autocast(truth.light.device.type, torch.bfloat16, enabled=half):
            coarse = network.coarse(truth.light, truth.views, truth.navigation.float(), recalled)
            fine = network.fine(coarse, truth.views)
            pixels = network.pixel_classes.map(fine.sharp)
            voxels, flow = network.occupancy.at(fine.columns, fine.ground, truth.probes)
            _, points, wanted, _ = lanes = ask_lanes(network.lanes, coarse.bev, truth, size)
            poses = (each.detach() for each in (coarse.rough_ground, points.places, points.headings))
            signs = network.signs(truth.light, truth.views, *poses, wanted & (truth.lane_points[..., 5] == 2))
            objects = ask_objects(network.objects, coarse, fine, truth)
        is_moving = (truth.probe_classes >= Voxel.CAR.value) & (truth.probe_classes != UNLABELLED)
        occupancy = {
            "occupancy": 4 * mean(cross_entropy(voxels, truth.probe_classes), truth.probe_classes != UNLABELLED),
            "flow": 0.25 * mean(distance(flow, truth.probe_flow), is_moving, 50 * len(flow)),
        }
        losses = self._images(coarse, pixels, truth) | _surface(coarse, fine, truth) | occupancy
        losses["signs"] = sign_loss(signs, truth)
        losses |= lane_losses(*lanes, truth, size) | object_losses(fine, *objects, truth, size)
        losses |= vote_losses(coarse.votes, truth, size)
        return losses, coarse.pushed.detach(), coarse.map.detach()

    def _images(self, coarse: Coarse, pixels: Tensor, truth: Examples) -> dict[str, Tensor]:
        log_range, log_error, covered = coarse.images.cues.unbind(1)
        classes, wanted = truth.pixel_classes.flatten(0, 1), truth.log_ranges.flatten(0, 1)
        weights = self.pixel_weights[classes.long()] * (truth.light[:, :, 0, 2::4, 2::4].flatten(0, 1) >= 0)
        errors, counts = (log_range - wanted.nan_to_num()).abs(), wanted.isfinite() * (covered > 0.9)
        spread = errors.detach() * (-log_error).exp() + log_error
        nearness = (0.3 + 0.7 * (wanted < 4.3)) * weights[:, ::2, ::2].clamp(1, 4)
        return {
            "pixels": 2 * mean(cross_entropy(pixels, classes, 1), weights),
            "ranges": 6 * mean(errors, counts * nearness),
            "range_errors": 0.2 * mean(spread, counts),
        }


def _surface(coarse: Coarse, fine: Fine, truth: Examples) -> dict[str, Tensor]:
    ground = truth.ground.float()[:, None]
    counts = ground.isfinite() * (0.15 + (truth.drivable[:, None] == 1))
    ground = ground.nan_to_num().clamp(-6, 6)
    rough_counts = F.avg_pool2d(counts, 4)
    rough = F.avg_pool2d(ground * counts, 4) / rough_counts.clamp(min=1e-6)
    return {
        "ground": mean((fine.ground - ground).abs(), counts)
        + 2 * mean((coarse.rough_ground - rough).abs(), rough_counts),
        "drivable": 6 * mean(binary(fine.drivable[:, 0], truth.drivable == 1), truth.drivable != UNLABELLED),
    }
