"""The kernels of one exposure, in order."""

import math

import numpy as np

from drive_sim.cameras.devices import Device
from drive_sim.cameras.kernels.light import draw
from drive_sim.cameras.kernels.sensor import binned, mosaic
from drive_sim.cameras.kernels.veil import pool, scatter
from drive_sim.cameras.records import VEIL_COLUMNS, VEIL_ROWS
from drive_sim.cameras.stage import Stage
from lanestack_core.arrays import Array

_ADAPTATION_S = 0.25


def adaptation(elapsed_s: float) -> float:
    """How much of the way the exposure moves towards what the meter asks. All of it, if time has gone back."""
    return 1 - math.exp(-elapsed_s / _ADAPTATION_S) if elapsed_s > 0 else 1.0


class Imager:
    """It remembers each view's exposure, so every stage must have the same views as `layout`."""

    def __init__(self, device: Device, layout: Array, rays: Array, airs: Array) -> None:
        """`rays` and `airs`, an ATMOSPHERE for each moment of a stage, are on the device."""
        self._device, self._rays, self._airs, count = device, rays, airs, len(layout)
        self._light = device.zeros((int((layout["columns"] * layout["rows"]).sum()) * 3,), np.float32)
        self._cells = device.zeros((count, VEIL_ROWS, VEIL_COLUMNS, 3), np.float32)
        self._veil = device.zeros((count * VEIL_ROWS * VEIL_COLUMNS * 4,), np.float32)
        self._gains, self._exposures = device.zeros((count,), np.float32), device.zeros((count, 2), np.float32)

    def raw(self, stage: Stage, curves: Array) -> Array:
        """Every view's uint16 samples, end to end."""
        samples = self._device.zeros((int((stage.layout["width"] * stage.layout["height"]).sum()),), np.uint16)
        self._device.run(mosaic, stage.extent("width", "height"), *self._expose(stage), curves, samples)
        return samples

    def demosaiced(self, stage: Stage) -> Array:
        """(views, 3, height, width) float32 BGR, from 0 to 1, for views of one size."""
        width, height, count = extent = stage.extent("width", "height")
        images = self._device.zeros((count, 3, height, width), np.float32)
        self._device.run(binned, extent, *self._expose(stage), images)
        return images

    def _expose(self, stage: Stage) -> tuple[Array, ...]:
        run, shot = self._device.run, (stage.moments, self._airs, stage.views)
        grid = VEIL_COLUMNS, VEIL_ROWS, len(stage.layout)
        run(draw, stage.extent("columns", "rows"), stage.scene, stage.lamps, *shot, self._rays, self._light)
        run(pool, grid, stage.views, self._light, self._cells)
        run(scatter, grid, stage.scene.noise, *shot, self._cells, self._veil, self._gains, self._exposures)
        return *shot, self._light, self._veil, self._exposures
