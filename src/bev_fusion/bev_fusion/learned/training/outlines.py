"""Which box each patch of a view shows, for recordings, which have boxes and no masks."""

from collections.abc import Sequence

import torch
from torch import Tensor

from bev_fusion.learned.network.votes import turned
from bev_fusion.learned.views import HORIZON


def outlined(boxes: Tensor, known: Tensor, views: Tensor, shape: Sequence[int]) -> Tensor:
    """As `Examples.pixel_boxes`, of that `shape`. Boxes stand on the car's own plane, and only boxes hide them."""
    (rows, columns), device = shape, boxes.device
    centres, sizes, heights, yaws = torch.split(boxes[:, None, :, None, :6], [2, 2, 1, 1], 4)
    places, z, yaw, span = torch.split(views[:, :, None, None], [2, 1, 1, 1], 4)
    corners = torch.tensor([[1, 1], [1, -1], [-1, 1], [-1, -1]], device=device) * sizes / 2
    corners = torch.view_as_complex(turned(centres + turned(corners, yaws) - places, -yaw))
    middle, per_rad = corners.mean(3, keepdim=True), columns / span[..., 0]
    across = columns / 2 - (middle.angle() + (corners / middle).angle()) * per_rad
    down = HORIZON * rows + torch.cat([z[..., 0] / corners.abs(), (z - heights)[..., 0] / corners.abs()], 3) * per_rad

    def between(edges: Tensor, count: int) -> Tensor:
        starts = torch.arange(count, device=device)
        return (edges.amin(3, keepdim=True) < starts + 1) & (edges.amax(3, keepdim=True) > starts)

    shows = (between(down, rows) & known[:, None, :, None])[..., None] & between(across, columns)[:, :, :, None]
    any_shows, first = shows.byte().max(2)
    return ((first + 1) * any_shows).byte()
