"""Moments of one or more worlds, on the device, for the kernels to work on all at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drive_sim.cameras.atmosphere import Atmosphere
from drive_sim.cameras.devices import Device, joined
from drive_sim.cameras.geometry.block import Block
from drive_sim.cameras.geometry.scenery import Scenery, Snapshot, tiles_in_view
from drive_sim.cameras.lamps import lamps_around
from drive_sim.cameras.records import MOMENT, Scene
from drive_sim.textures import Textures
from drive_sim.world import World
from lanestack_core.arrays import Array
from lanestack_core.pose import Pose


@dataclass(frozen=True, eq=False)
class Moment:
    """One MOMENT `record`, with the arrays that it owns. Its `views` are in its frame."""

    record: Array
    snapshot: Snapshot
    lamps: Array
    views: Array

    @classmethod
    def create(cls, snapshot: Snapshot, air: Atmosphere, views: Array, pose: Pose, salt: int = 0) -> "Moment":
        """`views` are in `base_link`, `pose` is `world_from_base`, and `salt` seeds the sensors' noise."""
        lamps, record, views = (
            lamps_around(snapshot, pose, air),
            np.zeros(1, MOMENT),
            views.copy(),
        )
        record["forward"], record["leftward"], record["upward"] = pose.rotation.T
        record["lamps"], record["boxes"], record["adaptation"] = len(lamps), len(snapshot.bodies), 1
        record["salt"] = salt
        for name in ("position", "right", "down", "forward"):
            views[name] = views[name] @ pose.rotation.T
        return cls(record, snapshot, lamps, views)


@dataclass(frozen=True, eq=False)
class Stage:
    """`layout` is `views` on the host."""

    scene: Scene
    lamps: Array
    moments: Array
    views: Array
    layout: Array

    def extent(self, across: str, down: str) -> tuple[int, int, int]:
        """Of a kernel that covers the largest view, by those two of its fields."""
        return int(self.layout[across].max()), int(self.layout[down].max()), len(self.layout)


class Backdrops:
    """The blocks of some sceneries, kept on the device."""

    def __init__(self, device: Device, blocks: Sequence[Block]) -> None:
        self._device, self._noise = device, device.put(Textures.create().noise.reshape(-1))
        arrays = {name: [getattr(block, f"{name}s") for block in blocks] for name in ("node", "part", "strip")}
        self._firsts = {f"first_{name}": firsts(list(map(len, each))) for name, each in arrays.items()}
        self._nodes, self._parts, self._strips = (device.put(*each) for each in arrays.values())

    def stage(self, moments: Sequence[Moment]) -> Stage:
        """One moment of each scenery."""
        records, views = joined(*(each.record for each in moments)), joined(*(each.views for each in moments))
        owned = {
            "first_top": [each.snapshot.top for each in moments],
            "first_instance": [each.snapshot.instances for each in moments],
            "first_lamp": [each.lamps for each in moments],
        }
        for name, starts in (
            self._firsts | {name: firsts(list(map(len, each))) for name, each in owned.items()}
        ).items():
            records[name] = starts
        views["moment"] = np.arange(len(moments)).repeat([len(each.views) for each in moments])
        views["first_light"] = firsts(views["columns"] * views["rows"])
        views["first_sample"] = firsts(views["width"] * views["height"])
        top, instances, lamps = (self._device.put(joined(*each)) for each in owned.values())
        scene = Scene(top, instances, self._nodes, self._parts, self._strips, self._noise)
        return Stage(scene, lamps, self._device.put(records), self._device.put(views), views)


class Surroundings:
    """Keeps the scenery around a moving car on the device, and no more."""

    def __init__(self, world: World, device: Device) -> None:
        self._world, self._device = world, device
        self._held: tuple[Scenery, Backdrops] | None = None

    def at(self, origin: Array) -> tuple[Scenery, Backdrops]:
        tiles = tiles_in_view(self._world, origin)
        if self._held is None or [tile.key for tile in tiles] != [tile.key for tile in self._held[0].tiles]:
            scenery = Scenery(self._world, tiles)
            self._held = scenery, Backdrops(self._device, [scenery.block])
        return self._held


def firsts(sizes: Sequence[int] | Array) -> Array:
    """Where each begins, when things of these sizes lie end to end."""
    return np.asarray(np.cumsum(sizes) - sizes)
