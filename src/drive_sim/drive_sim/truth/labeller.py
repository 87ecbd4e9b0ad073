"""The kernels that label a stage, in order."""

from dataclasses import dataclass

import numpy as np

from drive_sim.cameras.devices import Device
from drive_sim.cameras.stage import Stage
from drive_sim.truth.grid import VoxelGrid
from drive_sim.truth.kernels.pixels import label
from drive_sim.truth.kernels.sight import SIGHT_LINES, sight
from drive_sim.truth.kernels.voxels import fill
from lanestack_core.arrays import Array


@dataclass(frozen=True, eq=False)
class DeviceLabels:
    """As the kernels leave them. The pixels of all views lie end to end, and so do the voxels that they see."""

    depth: Array
    classes: Array
    box_indices: Array
    seen: Array
    occupancy: Array
    flow: Array
    ground_height: Array
    ground_class: Array
    sight_lines: Array


class Labeller:
    def __init__(self, device: Device, rays: Array, grid: VoxelGrid) -> None:
        """`rays` are on the device."""
        self._device, self._rays, self._shape, self._grid = device, rays, grid.shape, device.put(grid.record())

    def label(self, stage: Stage, boxes: int) -> DeviceLabels:
        """`boxes` is how many of each moment's nearest get sight lines."""
        zeros, run, views = self._device.zeros, self._device.run, len(stage.layout)
        pixels, voxels = int((stage.layout["columns"] * stage.layout["rows"]).sum()), (len(stage.moments), *self._shape)
        images = zeros((pixels,), np.float32), zeros((pixels,), np.uint8), zeros((pixels,), np.int16)
        seen, lines = zeros((views * int(np.prod(self._shape)),), bool), zeros((views, boxes, SIGHT_LINES), np.uint8)
        volumes = zeros(voxels, np.uint8), zeros((*voxels, 2), np.float32)
        ground = zeros(voxels[:3], np.float32), zeros(voxels[:3], np.uint8)

        where = stage.scene, stage.moments
        run(label, stage.extent("columns", "rows"), *where, stage.views, self._rays, self._grid, *images, seen)
        run(fill, (voxels[2], voxels[1], voxels[0]), *where, self._grid, *volumes, *ground)
        run(sight, (SIGHT_LINES, boxes, views), *where, stage.views, lines)
        return DeviceLabels(*images, seen, *volumes, *ground, lines)
