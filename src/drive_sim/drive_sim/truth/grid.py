"""The voxels around the car."""

from dataclasses import dataclass

import numpy as np

from lanestack_core.arrays import Array

GRID = np.dtype([("low", "f4", 3), ("size", "f4"), ("shape", "i4", 3)], align=True)


@dataclass(frozen=True)
class VoxelGrid:
    """Cubes along the axes of `base_link`, indexed [x, y, z] from the outer corner `low_m`."""

    low_m: tuple[float, float, float] = (-50.0, -50.0, -2.75)
    size_m: float = 0.5
    shape: tuple[int, int, int] = (200, 200, 16)

    def centres(self) -> Array:
        """(X, Y, Z, 3)."""
        return np.asarray(self.low_m + (np.moveaxis(np.indices(self.shape), 0, -1) + 0.5) * self.size_m)

    def indices(self, points: Array) -> Array:
        """Of the voxels that hold (..., 3) points. They are out of range for points outside."""
        return np.asarray(np.floor((points - self.low_m) / self.size_m), int)

    @property
    def reach_m(self) -> float:
        """How far it goes along x or y."""
        low = np.array(self.low_m[:2])
        return float(np.abs([low, low + self.size_m * np.array(self.shape[:2])]).max())

    def record(self) -> Array:
        return np.array([(self.low_m, self.size_m, self.shape)], GRID)
