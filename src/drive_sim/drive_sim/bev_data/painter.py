"""Takes are drawn and labelled on the device that trains, several at once, and straight into the virtual cameras."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from bev_fusion.learned.layout import UNLABELLED, Size, Voxel
from bev_fusion.learned.training.clip import PROBES, Clip, Examples
from bev_fusion.learned.views import MAX_CAMERAS, SPANS_RAD, UNSEEN, rays
from drive_sim.bev_data.classes import PIXEL_OF, REMEMBERED_S, VOXEL_OF, voxel_grid
from drive_sim.bev_data.takes import RAYS, Take
from drive_sim.cameras.devices import DeviceName, joined, open_device
from drive_sim.cameras.imager import Imager
from drive_sim.cameras.records import RAY
from drive_sim.cameras.stage import Backdrops, Stage, firsts
from drive_sim.truth.labeller import DeviceLabels, Labeller
from lanestack_core.arrays import Array

_SKY_M = 250.0
_SHOWS = 2  # pixels of the labels, which are half as wide as the views
# How often a seen voxel is asked about, against free space near the ground.
_INTEREST = dict.fromkeys(Voxel, 2.0) | {Voxel.FREE: 1.0, Voxel.POLE: 6.0, Voxel.CAR: 4.0, Voxel.TRUCK: 4.0}
_INTEREST |= dict.fromkeys((Voxel.UNKNOWN, Voxel.BICYCLE, Voxel.PEDESTRIAN), 12.0)
_HIGH_M, _HIGH_AIR, _HIDDEN = 2.5, 0.3, 0.12


class Painter:
    def __init__(self, size: Size, device: DeviceName) -> None:
        self._size, self._device, grid = size, open_device(device), voxel_grid(size)
        width, height = size.view_width, size.view_height
        self._rays = self._device.put(
            *(_rays(span, width * each, height * each) for each in RAYS for span in SPANS_RAD)
        )
        halves = [_rays(span, width // 2, height // 2) for span in SPANS_RAD]
        self._labeller = Labeller(self._device, self._device.put(*halves), grid)
        self._voxel_of, self._pixel_of = self._put(VOXEL_OF), self._put(PIXEL_OF)
        self._interest = self._put(np.array([_INTEREST[each] for each in Voxel], np.float32))
        self._centres = self._put(grid.centres().astype(np.float32))
        self._nearness = 1 / (1 + self._centres[..., :2].norm(dim=3) / 15)

    def paint(self, takes: Sequence[Take]) -> list[Clip]:
        if not takes:
            return []
        device, counts = self._device, [len(take.views) for take in takes]
        backdrops, airs = Backdrops(device, [take.block for take in takes]), device.put(*(take.air for take in takes))
        imager = Imager(device, joined(*(take.moments[0].views for take in takes)), self._rays, airs)
        covered = self._put(np.concatenate([take.covered for take in takes]))
        spans = np.concatenate([take.views[:, 4] for take in takes])
        columns = (np.arange(self._size.view_width // 2) + 0.5) / (self._size.view_width // 2) - 0.5
        level_per_axial = self._put((1 / np.cos(spans[:, None, None] * columns)).astype(np.float32))
        covers = {step: covered.repeat_interleave(step, 1).repeat_interleave(step, 2) for step in (2, 4)}

        by_view, by_take = [], []
        for moments in zip(*(take.moments for take in takes), strict=True):
            stage = backdrops.stage(moments)
            light = self._tensor(imager.demosaiced(stage)).half().masked_fill(~covers[4][:, None], UNSEEN)
            found = self._labeller.label(self._halved(stage, spans), 1)
            by_view.append((light, *self._pixels(found, covers[2], level_per_axial)))
            by_take.append(self._voxels(found, counts))
        views = [torch.stack(each).split(counts, 1) for each in zip(*by_view, strict=True)]  # type: ignore[no-untyped-call]
        rest = [torch.stack(each).unbind(1) for each in zip(*by_take, strict=True)]
        return [self._clip(take, *own) for take, *own in zip(takes, *views, *rest, strict=True)]

    def _halved(self, stage: Stage, spans: Array) -> Stage:
        views, pixels = stage.layout.copy(), self._size.view_width * self._size.view_height // 4
        views["columns"], views["rows"] = self._size.view_width // 2, self._size.view_height // 2
        views["first_ray"] = np.abs(spans[:, None] - SPANS_RAD).argmin(axis=1) * pixels
        views["first_light"] = firsts([pixels] * len(views))
        return replace(stage, views=self._device.put(views), layout=views)

    def _pixels(self, found: DeviceLabels, covered: Tensor, level_per_axial: Tensor) -> tuple[Tensor, ...]:
        """Each view's classes, its ranges, its nearest boxes, and how many of its pixels show each box."""
        classes, depth, boxes = (
            self._tensor(each).view(covered.shape) for each in (found.classes, found.depth, found.box_indices)
        )
        nearness = 1 / (depth * level_per_axial).clamp(0.2, _SKY_M)
        log_ranges = -F.avg_pool2d(nearness[:, None, 1:, 1:], 2, 4)[:, 0].log()
        # Nearly all pixels show no box. Counted in one place, they would wait for each other on a GPU.
        boxes, count = boxes.long().flatten(1), self._size.objects
        shows = covered.flatten(1) & (boxes >= 0) & (boxes < count)
        slots = torch.where(shows, boxes, torch.arange(boxes.shape[1], device=boxes.device) % count)
        pixels = nearness.new_zeros(len(boxes), count).scatter_add(1, slots, shows.float())
        from_last = F.max_pool2d(((count - boxes) * shows).view(covered.shape).float(), 4)
        nearest = torch.where(from_last > 0, count + 1 - from_last, 0).byte()
        return self._pixel_of[classes[:, ::2, ::2].long()], log_ranges, nearest, pixels

    def _voxels(self, found: DeviceLabels, counts: list[int]) -> tuple[Tensor, ...]:
        """Each take's ground, its drivable cells, and its probes with their classes and flow."""
        classes, surface = (self._voxel_of[self._tensor(each).long()] for each in (found.occupancy, found.ground_class))
        ground = self._tensor(found.ground_height).masked_fill(surface == Voxel.FREE, math.nan)
        seen = self._tensor(found.seen).view(-1, *classes.shape[1:]).split(counts)  # type: ignore[no-untyped-call]
        over_m = self._centres[..., 2] - ground.nan_to_num()[..., None]
        interest = torch.where(torch.stack([each.any(0) for each in seen]), self._interest[classes.long()], _HIDDEN)
        interest = interest * self._nearness * torch.where((over_m - 1).abs() > _HIGH_M - 1, _HIGH_AIR, 1.0)
        totals = interest.flatten().double().cumsum(0).view(len(interest), -1)  # a GPU is slow on a few long rows
        shares = (
            torch.arange(PROBES, device=totals.device) + torch.rand(len(totals), PROBES, device=totals.device)
        ) / PROBES
        voxels = torch.searchsorted(totals, totals[:, :1].lerp(totals[:, -1:], shares.double())).clamp(
            max=totals.shape[1] - 1
        )
        flow = self._tensor(found.flow).flatten(1, 3).gather(1, voxels[..., None].expand(-1, -1, 2))
        probes = self._centres.flatten(0, 2)[voxels], classes.flatten(1).gather(1, voxels), flow
        return ground.half(), (surface == Voxel.ROAD).byte(), *probes

    def _clip(
        self, take: Take, light: Tensor, classes: Tensor, ranges: Tensor, boxes: Tensor, pixels: Tensor, *voxels: Tensor
    ) -> Clip:
        ids, times = self._put(take.box_ids), np.array([each.time_s for each in take.instants])
        lately = self._put((times[:, None] >= times) & (times[:, None] - times <= REMEMBERED_S))
        shown = lately[..., None] & (pixels.sum(1) >= _SHOWS)
        known = ((ids[:, :, None, None] == ids) & shown[:, None]).flatten(2).any(2)
        views = self._put(take.views).expand(len(light), -1, -1)
        by_camera = (light, UNSEEN), (views, 1), (classes, UNLABELLED), (ranges, math.nan), (boxes, 0)
        light, views, *images = (_with_dead_cameras(*each) for each in by_camera)
        labels = {name: self._put(each) for name, each in take.labels.items()}
        dense = light, views, self._put(take.navigation), *images, *(each.clone() for each in voxels), known
        return Clip(take.instants, Examples(*dense, **labels))

    def _put(self, array: Array) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self._device.name, non_blocking=True)

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self._device.name)


def _rays(span_rad: float, width: int, height: int) -> Array:
    directions, table = rays(span_rad, width, height), np.zeros((height, width), RAY)
    lengths = np.linalg.norm(directions, axis=-1)
    table["direction"], table["spread"] = directions / lengths[..., None], span_rad / width / lengths
    return table.reshape(-1)


def _with_dead_cameras(frames: Tensor, filler: float) -> Tensor:
    return torch.cat(
        [frames, frames.new_full((len(frames), MAX_CAMERAS - frames.shape[1], *frames.shape[2:]), filler)], 1
    )
