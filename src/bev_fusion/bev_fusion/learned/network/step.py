"""One frame through the network and all its heads, from plain tensors to plain tensors, as it is deployed."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from bev_fusion.learned.lane_graph.language import ONWARD, SIGNALS
from bev_fusion.learned.layout import NAVIGATION_CELL_M, VOXEL_M, Size, Voxel
from bev_fusion.learned.ledger import FACTS, TAPS
from bev_fusion.learned.network.bev import LEAST_LANE_HEAT, LEAST_OBJECT_HEAT, BevNetwork, Coarse, Fine
from bev_fusion.learned.network.blocks import enlarged
from bev_fusion.learned.network.lanes import GUESSED, LaneScores
from bev_fusion.learned.network.temporal import Recalled

Ready = Callable[[str, Tensor], None]

FOR_THE_HOST = ("points", "links", "objects")
_LOWEST_M, _HEADROOM_M = -0.2, 2.2  # what stands between these heights over the ground is in the car's way
_LEAST_READ = 0.2  # the score of a key point whose signs are looked for
_SURE_HEAT = 0.3  # a far object's heat is spread over many cells, however sure it is


class Inputs(NamedTuple):
    light: Tensor
    views: Tensor
    navigation: Tensor
    queue: Tensor
    map: Tensor
    then_from_now: Tensor
    facts: Tensor

    @classmethod
    def blank(cls, size: Size, cameras: int) -> "Inputs":
        grid, coarse = (size.cells, size.cells), len(size.axis(NAVIGATION_CELL_M))
        return cls(
            torch.zeros(1, cameras, 3, size.view_height, size.view_width),
            torch.ones(1, cameras, 5),
            torch.zeros(1, 2, coarse, coarse),
            torch.zeros(1, TAPS, size.unit, *grid),
            torch.zeros(1, 3 * size.unit, *grid),
            torch.zeros(1, TAPS + 1, 3),
            torch.zeros(1, FACTS),
        )


class Outputs(NamedTuple):
    """`percept`, `road_users` and `lane_graph.table` describe them."""

    surface: Tensor
    points: Tensor
    links: Tensor
    objects: Tensor
    voxels: Tensor
    flow: Tensor
    columns: Tensor
    pushed: Tensor
    next_map: Tensor


class Step(nn.Module):
    is_key: Tensor
    slots: Tensor
    no_signal: Tensor

    def __init__(self, network: BevNetwork) -> None:
        super().__init__()
        self.network, device = network, network.position.device
        slots = torch.arange(network.size.lane_points, device=device)
        self.register_buffer("slots", slots[:, None], persistent=False)
        self.register_buffer("is_key", (slots[None] < network.size.key_points).float(), persistent=False)
        self.register_buffer("no_signal", torch.eye(len(SIGNALS), device=device)[SIGNALS.index(None)], persistent=False)

    def forward(self, *inputs: Tensor) -> Outputs:
        return self.run(Inputs(*inputs), lambda name, output: None)

    def run(self, inputs: Inputs, ready: Ready) -> Outputs:
        """Each of FOR_THE_HOST is `ready` as soon as it is made. Those that keep the host busiest come first."""
        coarse = self.network.coarse(inputs.light, inputs.views, inputs.navigation, Recalled(*inputs[3:]))
        points, links = self._lanes(coarse, inputs)
        ready("points", points)
        ready("links", links)
        fine = self.network.fine(coarse, inputs.views)
        ready("objects", objects := self._objects(coarse, fine))
        surface, voxels, flow = self._occupancy(coarse, fine)
        return Outputs(surface, points, links, objects, voxels, flow, fine.columns, coarse.pushed, coarse.map)

    def _occupancy(self, coarse: Coarse, fine: Fine) -> tuple[Tensor, Tensor, Tensor]:
        logits, flow = self.network.occupancy.everywhere(fine.columns, fine.ground)
        chances, heights = logits.softmax(-1), self.network.occupancy.layers - fine.ground[:, 0, ..., None]
        # Any class that stands up counts, so a thing that fits none of them well is still in the way.
        scenery, users = chances[..., Voxel.BUILDING : Voxel.CAR].sum(-1), chances[..., Voxel.CAR :].sum(-1)
        solid, low = (scenery + users > 0.5).float(), ((heights > _LOWEST_M) & (heights < _HEADROOM_M)).float()
        top = (solid * (heights + VOXEL_M / 2)).amax(-1) * (solid * low).amax(-1)
        is_user = ((users - scenery) * solid * low).sum(-1) > 0
        in_view = enlarged(coarse.in_view, fine.ground)
        planes = [fine.drivable.sigmoid(), fine.vehicles.sigmoid(), fine.ground, in_view]
        surface = torch.cat([*planes, top[:, None], is_user.float()[:, None]], 1)
        voxels = logits.argmax(-1)
        return surface, voxels.int(), flow * (voxels >= Voxel.CAR).float()[..., None]

    def _lanes(self, coarse: Coarse, inputs: Inputs) -> tuple[Tensor, Tensor]:
        decoder = self.network.lanes
        maps = decoder.maps(coarse.bev)
        places, heats = decoder.propose(maps)
        present = heats > LEAST_LANE_HEAT
        found = decoder(maps, places, self.is_key, present)
        branches = partial(self._points, found, heats * present, coarse, inputs), partial(self._links, found, present)
        points, links = self.network.together(branches)
        return points, links

    def _points(self, found: LaneScores, heats: Tensor, coarse: Coarse, inputs: Inputs) -> Tensor:
        roles = found.roles.sigmoid()
        scores = (heats * roles[..., 0]).sqrt()
        left, right, controls = (each.softmax(-1) for each in torch.split(found.attributes, list(GUESSED), 2))
        is_key = (self.is_key > 0) & (scores > _LEAST_READ)
        read = self.network.signs(inputs.light, inputs.views, coarse.rough_ground, found.places, found.headings, is_key)
        owners = ((read.slots[:, None] == self.slots) & read.is_read[:, None]).float()[..., None]
        is_read = owners.sum(2)
        controls = controls * (1 - is_read) + (owners * read.controls.softmax(-1)[:, None]).sum(2)
        signals = self.no_signal * (1 - is_read) + (owners * read.signals.softmax(-1)[:, None]).sum(2)
        numbers = torch.stack([scores, self.is_key, found.half_widths], 2)
        attributes = left, right, controls, signals, is_read
        return torch.cat([numbers, found.places, found.headings, roles[..., 1:], *attributes], 2)

    def _links(self, found: LaneScores, present: Tensor) -> Tensor:
        chances = found.links.softmax(-1)
        linked, targets = ((1 - chances[..., 0]) * present[:, None]).topk(ONWARD)
        about = torch.cat([chances[..., 1:].argmax(-1, keepdim=True).float(), found.handles], 3)
        about = about.gather(2, targets[..., None].expand(-1, -1, -1, 3))
        return torch.cat([torch.stack([targets.float(), linked], 3), about], 3)

    def _objects(self, coarse: Coarse, fine: Fine) -> Tensor:
        places, heats = self.network.objects.propose(fine.object_heat)
        present = heats > LEAST_OBJECT_HEAT
        found = self.network.objects(coarse.bev, fine.columns, places, present)
        chances = found.classes.softmax(-1)
        scores = (heats / _SURE_HEAT).clamp(max=1).sqrt() * present * (1 - chances[..., 0])
        numbers = torch.stack([scores, chances[..., 1:].argmax(-1).float()], 2)
        boxes = [found.centres, found.log_sizes.clamp(-2, 3.2).exp(), found.headings, found.velocities]
        return torch.cat([numbers, *boxes, found.path_logits.softmax(-1), found.paths.flatten(2)], 2)
