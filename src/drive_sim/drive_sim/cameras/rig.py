"""A rig's cameras in a simulated world."""

import math
from collections.abc import Sequence

import numpy as np

from drive_sim.actor import Actor
from drive_sim.cameras.atmosphere import Atmosphere
from drive_sim.cameras.conditions import Conditions
from drive_sim.cameras.devices import DeviceName, open_device
from drive_sim.cameras.imager import Imager, adaptation
from drive_sim.cameras.optics import Optics, camera_of, pattern_of, scaled
from drive_sim.cameras.stage import Moment, Surroundings
from drive_sim.generate.dice import Dice
from drive_sim.world import World
from lanestack_core.camera import Camera
from lanestack_core.frame import Frame
from lanestack_core.pose import Pose
from lanestack_core.rig import RigCamera


class SimulatedRig:
    """The same seed and the same calls give the same frames.

    Frames are always full-size. A `scale` of 0.5 casts a quarter of the rays, which looks like a soft lens.
    `sky` is the share of each frame's rows, from the top, that is left black and costs nothing.
    """

    def __init__(
        self,
        world: World,
        cameras: Sequence[RigCamera | Camera],
        conditions: Conditions | None = None,
        seed: int = 0,
        device: DeviceName = "cpu",
        scale: float = 1.0,
        sky: float = 0.0,
    ) -> None:
        if not cameras or not 0 < scale <= 1 or not 0 <= sky < 1:
            raise ValueError("expected at least one camera, a scale above 0 and up to 1, and a sky from 0 to below 1")
        self.cameras = [camera_of(camera) for camera in cameras]
        self._patterns, self._seed, self._last_s = list(map(pattern_of, cameras)), seed, math.inf
        self._device, self._air = open_device(device), Atmosphere.create(conditions or Conditions(), seed)
        self._surroundings = Surroundings(world, self._device)

        optics = Optics(self.cameras, [scaled(camera.lens, scale) for camera in self.cameras], self._patterns)
        self._views, self._curves = optics.views, self._device.put(optics.curves)
        self._views["first_row"] = np.minimum(self._views["rows"] * sky, self._views["rows"] - 2)
        self._views["salt"] = [Dice(f"lens {seed} {camera.name}").getrandbits(30) for camera in self.cameras]
        rays, airs = self._device.put(*optics.rays), self._device.put(self._air.record)
        self._imager = Imager(self._device, self._views, rays, airs)

    @property
    def device(self) -> str:
        return self._device.name

    def frames(self, stamp_ns: int, time_s: float, world_from_base: Pose, actors: Sequence[Actor] = ()) -> list[Frame]:
        """A raw frame from each camera. `time_s` is the signals' clock, and `actors` do not include our own car."""
        scenery, backdrops = self._surroundings.at(world_from_base.translation)
        snapshot = scenery.snapshot(world_from_base.translation, actors, time_s)
        salt = Dice(f"noise {self._seed} {stamp_ns}").getrandbits(30)
        moment = Moment.create(snapshot, self._air, self._views, world_from_base, salt)
        moment.record["adaptation"], self._last_s = adaptation(time_s - self._last_s), time_s
        stage = backdrops.stage([moment])
        samples = np.split(self._device.get(self._imager.raw(stage, self._curves)), stage.layout["first_sample"][1:])
        return [
            Frame(stamp_ns, words.reshape(camera.lens.height, camera.lens.width), f"bayer_{pattern}16")
            for words, camera, pattern in zip(samples, self.cameras, self._patterns, strict=True)
        ]
