"""The labels of every pixel and voxel."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from drive_sim.actor import Actor
from drive_sim.cameras.atmosphere import Atmosphere
from drive_sim.cameras.conditions import Conditions
from drive_sim.cameras.devices import DeviceName, open_device
from drive_sim.cameras.optics import Optics, camera_of, scaled
from drive_sim.cameras.stage import Moment, Surroundings
from drive_sim.truth.grid import VoxelGrid
from drive_sim.truth.kernels.sight import IN_SIGHT
from drive_sim.truth.labeller import DeviceLabels, Labeller
from drive_sim.truth.road_users import Box, as_boxes
from drive_sim.world import World
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.pose import Pose
from lanestack_core.rig import RigCamera


@dataclass(frozen=True, eq=False)
class CameraLabels:
    """What one camera sees. Fog, darkness and dirt hide nothing here."""

    depth: Array  # (H, W) metres along the optical axis; infinite where there is nothing
    classes: Array  # (H, W) Semantic
    box_indices: Array  # (H, W) into `boxes`, or -1
    seen_voxels: Array  # (X, Y, Z): whether a pixel's ray passes through it, or ends in it
    box_pixels: Array  # for each box, how many pixels show it
    box_visibility: Array  # for each box, the share that nothing hides; 0 if no pixel shows it


@dataclass(frozen=True, eq=False)
class DenseLabels:
    cameras: list[CameraLabels]
    boxes: list[Box]  # all that are drawn, nearest first
    occupancy: Array  # (X, Y, Z) Semantic, 0 where free
    flow: Array  # (X, Y, Z, 2) m/s over the ground, along x and y of `base_link`
    ground_height: Array  # (X, Y) z in `base_link`; NaN where there is no ground
    ground_class: Array  # (X, Y) Semantic, without paint


class DenseTruth:
    """For the frames that a `SimulatedRig` gives of the same world. `scale` shrinks the pixels' labels."""

    def __init__(
        self,
        world: World,
        cameras: Sequence[RigCamera | Camera],
        grid: VoxelGrid | None = None,
        device: DeviceName = "cpu",
        scale: float = 1.0,
    ) -> None:
        self.grid, self._device = grid or VoxelGrid(), open_device(device)
        whole = [camera_of(camera) for camera in cameras]
        optics = Optics(whole, [scaled(camera.lens, scale) for camera in whole])
        self._views, self._air = optics.views, Atmosphere.create(Conditions(), 0)
        self._surroundings = Surroundings(world, self._device)
        self._labeller = Labeller(self._device, self._device.put(*optics.rays), self.grid)

    def labels(self, time_s: float, world_from_base: Pose, actors: Sequence[Actor] = ()) -> DenseLabels:
        scenery, backdrops = self._surroundings.at(world_from_base.translation)
        snapshot = scenery.snapshot(world_from_base.translation, actors, time_s)
        moment = Moment.create(snapshot, self._air, self._views, world_from_base)
        stage, boxes = backdrops.stage([moment]), as_boxes(snapshot.bodies, world_from_base)
        there = self._labeller.label(stage, max(len(boxes), 1))
        found = DeviceLabels(*(self._device.get(getattr(there, field.name)) for field in fields(there)))

        cameras = []
        for view, seen, lines in zip(
            stage.layout, found.seen.reshape(-1, *self.grid.shape), found.sight_lines, strict=True
        ):
            pixels = np.s_[view["first_light"] : view["first_light"] + view["rows"] * view["columns"]]
            images = [
                each[pixels].reshape(view["rows"], -1) for each in (found.depth, found.classes, found.box_indices)
            ]
            counts = np.bincount(images[2].ravel() + 1, minlength=len(boxes) + 1)[1:]
            shares = ((lines == IN_SIGHT).sum(axis=1) / (lines > 0).sum(axis=1).clip(1))[: len(boxes)]
            cameras.append(CameraLabels(images[0], images[1], images[2], seen, counts, shares * (counts > 0)))
        heights = np.where(found.ground_class[0] > 0, found.ground_height[0], np.nan)
        return DenseLabels(cameras, boxes, found.occupancy[0], found.flow[0], heights, found.ground_class[0])
