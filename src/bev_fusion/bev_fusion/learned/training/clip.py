"""What the network learns from, whether simulated or recorded."""

from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from bev_fusion.learned.ledger import Instant

PROBES = 16384


class Examples(NamedTuple):
    """Each has a first axis of frames. What is not known is NaN, or UNLABELLED among classes. Grids are of VOXEL_M."""

    light: Tensor  # (N, 3, H, W) float16
    views: Tensor  # (N, 5)
    navigation: Tensor
    pixel_classes: Tensor  # (N, H / 4, W / 4)
    log_ranges: Tensor  # (N, H / 8, W / 8), on the level
    pixel_boxes: Tensor  # (N, H / 8, W / 8): 1 + the index of the nearest box that shows there, or 0
    ground: Tensor
    drivable: Tensor
    probes: Tensor  # (PROBES, 3) points at which to ask the occupancy decoder
    probe_classes: Tensor
    probe_flow: Tensor
    box_known: Tensor  # (M,): whether a camera has lately seen it
    # `labels` describes the rest.
    boxes: Tensor
    box_classes: Tensor
    box_cells: Tensor
    futures: Tensor
    lane_field: Tensor
    lane_points: Tensor
    lane_roles: Tensor
    lane_attributes: Tensor
    lane_links: Tensor
    lane_handles: Tensor


@dataclass(frozen=True, eq=False)
class Clip:
    instants: list[Instant]
    examples: Examples
