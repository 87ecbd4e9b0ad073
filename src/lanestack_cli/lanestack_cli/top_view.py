"""Where the ground lies on the bird's-eye panel: the car's heading is up, and one scale holds both ways."""

from typing import NamedTuple

import cv2
import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.scene import Grid

WIDTH, HEIGHT = 384, 640


class TopView(NamedTuple):
    """`behind_px` are below the rear axle. There is a ring at each of `ranges_m`."""

    pixels_per_m: float
    behind_px: int
    ranges_m: tuple[int, ...]

    def pixels(self, points: Array) -> Array:
        return np.asarray((WIDTH / 2, HEIGHT - self.behind_px) - points[..., ::-1] * self.pixels_per_m)

    def laid_out(self, grid: Grid, opacity: Array) -> Array:
        """A uint8 value for each of the grid's cells, as one for each pixel."""
        step = grid.resolution_m * self.pixels_per_m
        x, y = self.pixels(np.add(grid.origin_m, grid.resolution_m / 2)) - step / 2
        panel_from_grid = np.array([[0, -step, x], [-step, 0, y]])
        return cv2.warpAffine(cv2.blur(opacity, (2, 2), anchor=(0, 0)), panel_from_grid, (WIDTH, HEIGHT))


AHEAD = TopView(10.5, 52, (10, 20, 30, 40, 50))
AROUND = TopView(6.0, 190, (20, 40, 60))
