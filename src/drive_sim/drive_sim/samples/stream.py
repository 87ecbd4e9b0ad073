"""Worker processes lay drives out, and the device draws and labels a step of several drives at once."""

import math
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from drive_sim.cameras.conditions import Conditions
from drive_sim.cameras.devices import DeviceName, joined, open_device
from drive_sim.cameras.geometry.models import models
from drive_sim.cameras.imager import Imager
from drive_sim.cameras.optics import Optics, camera_of, default_rig, resized, scaled
from drive_sim.cameras.stage import Backdrops, Stage
from drive_sim.generate.dice import Dice
from drive_sim.samples.reel import Reel, matrix, record_reels
from drive_sim.samples.settings import SampleSettings
from drive_sim.truth.kernels.sight import IN_SIGHT
from drive_sim.truth.labeller import Labeller
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.rig import RigCamera

_ENDLESS = 2**40


@dataclass(frozen=True, eq=False)
class Batch:
    """One step of B drives, seen by C cameras. Labels are in `base_link`, and mean what `drive_sim.truth`'s do.

    A row follows one drive from `step` 0 until the step is 0 again.
    """

    step: int
    cameras: list[list[Camera]]  # with the images' size, and each drive's true mounts
    conditions: list[Conditions]
    base_from_camera: Tensor  # (B, C, 4, 4)
    world_from_base: Tensor  # (B, 4, 4) float64
    motion: Tensor  # (B, 3) speed, acceleration and yaw rate
    images: Tensor  # (B, C, 3, H, W) BGR light from 0 to 1, as a raw frame gives it once demosaiced and shrunk
    depth: Tensor  # (B, C, H, W)
    classes: Tensor  # (B, C, H, W)
    box_indices: Tensor  # (B, C, H, W); from N up, a box too far off to be listed
    occupancy: Tensor  # (B, X, Y, Z)
    flow: Tensor  # (B, X, Y, Z, 2)
    seen_voxels: Tensor  # (B, C, X, Y, Z)
    ground_height: Tensor  # (B, X, Y)
    ground_class: Tensor  # (B, X, Y)
    boxes: Tensor  # (B, N, 10) x, y, z, length, width, height, yaw, vx, vy and yaw rate
    box_classes: Tensor  # (B, N), 0 for padding
    box_ids: Tensor  # (B, N)
    box_visibility: Tensor  # (B, C, N)
    lanes: Tensor  # (B, L, P, 3) centre lines
    lane_attributes: Tensor  # (B, L, 4) indices into `tables.KINDS`, `TURNS`, `CONTROLS` and `SIGNALS`; -1 for padding
    lane_links: Tensor  # (B, L, L): whether the second follows the first
    lines: Tensor  # (B, L, P, 3)
    line_markings: Tensor  # (B, L) indices into `tables.MARKINGS`; -1 for padding


def batches(
    size: int,
    settings: SampleSettings | None = None,
    rigs: Sequence[Sequence[RigCamera | Camera]] = (),
    seed: int = 0,
    first_drive: int = 0,
    workers: int = 0,
    device: DeviceName = "auto",
) -> Iterator[Batch]:
    """Without end. Each drive takes one of `rigs`, or the default rig, and depends on `seed` and its number alone."""
    reels = _Reels(settings or SampleSettings(), rigs or [default_rig().cameras], seed)
    painter = _Painter(reels, size, device)
    models()  # compiles the tree's builder once, and not in each worker
    ahead = math.ceil(size / workers) if workers else None
    loaded = iter(
        DataLoader(reels, None, sampler=range(first_drive, _ENDLESS), num_workers=workers, prefetch_factor=ahead)
    )
    dice, drives = Dice(f"order {seed} {first_drive}"), list[list[Reel]]()
    while True:
        # The rows of a batch are of different drives, and a drive's next take need not follow at once.
        drives = [takes for takes in drives if takes]
        drives += [pickle.loads(next(loaded).numpy()) for _ in range(size + size // 2 - len(drives))]
        yield from painter.play([takes.pop() for takes in dice.sample(drives, size)])


class _Reels(Dataset[Tensor]):
    def __init__(self, settings: SampleSettings, rigs: Sequence[Sequence[RigCamera | Camera]], seed: int) -> None:
        if len({len(rig) for rig in rigs}) > 1 or not rigs[0]:
            raise ValueError("the rigs of one batch need the same number of cameras, and at least one")
        self.settings, self.count, self._seed = settings, len(rigs[0]), seed
        whole, pixels = [camera_of(camera) for rig in rigs for camera in rig], settings.width * settings.height
        self.cameras = [replace(each, lens=resized(each.lens, settings.width, settings.height)) for each in whole]
        self.drawn = Optics(self.cameras, [scaled(each.lens, settings.rays) for each in self.cameras])
        self.drawn.views["binning"] = [each.lens.width * each.lens.height / pixels for each in whole]
        self.labelled = Optics(self.cameras, [each.lens for each in self.cameras])

    def __getitem__(self, drive: int) -> Tensor:
        """Pickled, since a tensor reaches the other process through shared memory and not through a pipe."""
        dice = Dice(f"drive {self._seed} {drive}")
        first = dice.randrange(0, len(self.cameras), self.count)
        rig = np.s_[first : first + self.count]
        reels = record_reels(dice.getrandbits(31), self.cameras[rig], self.drawn.views[rig], self.settings)
        return torch.frombuffer(bytearray(pickle.dumps(reels, pickle.HIGHEST_PROTOCOL)), dtype=torch.uint8)


class _Painter:
    def __init__(self, reels: _Reels, size: int, device: DeviceName) -> None:
        self._device, self._settings, self._shape = open_device(device), reels.settings, (size, reels.count)
        self._rays = self._device.put(*reels.drawn.rays)
        self._labeller = Labeller(self._device, self._device.put(*reels.labelled.rays), reels.settings.grid)

    def play(self, reels: Sequence[Reel]) -> Iterator[Batch]:
        device, backdrops = self._device, Backdrops(self._device, [reel.block for reel in reels])
        layout = joined(*(reel.moments[0].views for reel in reels))
        imager = Imager(device, layout, self._rays, device.put(*(reel.air for reel in reels)))
        tables = {
            name: self._tensor(device.put(np.stack([reel.tables[name] for reel in reels], 1)))
            for name in reels[0].tables
        }
        mounts = np.array([[matrix(camera.base_from_camera) for camera in reel.cameras] for reel in reels], np.float32)
        base_from_camera = self._tensor(device.put(mounts))
        for step in range(self._settings.steps):
            stage = backdrops.stage([reel.moments[step] for reel in reels])
            images = self._tensor(imager.demosaiced(stage))
            yield Batch(
                step=step,
                cameras=[reel.cameras for reel in reels],
                conditions=[reel.conditions for reel in reels],
                base_from_camera=base_from_camera,
                images=images.view(*self._shape, *images.shape[1:]),
                **{name: table[step] for name, table in tables.items()},
                **self._labels(stage),
            )

    def _labels(self, stage: Stage) -> dict[str, Tensor]:
        settings = self._settings
        found = self._labeller.label(self._one_ray_a_pixel(stage), settings.boxes)
        labels = {name: self._tensor(array) for name, array in vars(found).items()}
        for name in ("depth", "classes", "box_indices"):
            labels[name] = labels[name].view(*self._shape, settings.height, settings.width)
        labels["seen_voxels"] = labels.pop("seen").view(*self._shape, *settings.grid.shape)
        labels["ground_height"].masked_fill_(labels["ground_class"] == 0, math.nan)

        lines = labels.pop("sight_lines").view(*self._shape, settings.boxes, -1)
        shown = lines.new_zeros((*self._shape, settings.boxes + 2))
        shown.scatter_(2, (labels["box_indices"].flatten(2).clamp(max=settings.boxes) + 1).long(), 1)
        labels["box_visibility"] = shown[..., 1:-1] * (lines == IN_SIGHT).sum(3) / (lines > 0).sum(3).clamp(min=1)
        return labels

    def _one_ray_a_pixel(self, stage: Stage) -> Stage:
        """The tables of rays lie in the same order at either size."""
        views = stage.layout.copy()
        views["columns"], views["rows"], views["first_light"] = views["width"], views["height"], views["first_sample"]
        views["first_ray"] //= self._settings.rays**2
        return replace(stage, views=self._device.put(views), layout=views)

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self._device.name)
