"""The ground along a spine, from above. It looks alike from any lane, in either direction and in any light."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from data_engine.mapping.spine import STEP_M, Spine
from lanestack_core.arrays import Array

SHADE, GRAIN, WEIGHT = range(3)
_LOCATED_EVERY = 8  # cells


def offsets_within(half_width_m: float) -> Array:
    return np.arange(-round(half_width_m / STEP_M), round(half_width_m / STEP_M) + 1) * STEP_M


@dataclass(frozen=True, eq=False)
class Ribbon:
    """`cells` is (N, W, 3) float16, with a row for each of the spine's points, and the spine in its middle column.

    SHADE is the logarithm of the ground's brightness over that of the ground around it. GRAIN is the same without what
    stood still in the picture, such as dirt. WEIGHT is 1 where a camera saw the cell sharply, and 0 where none saw it.
    """

    spine: Spine
    cells: Array

    @classmethod
    def of_sums(cls, spine: Spine, sums: Array) -> Ribbon:
        """From sums of squared weights, and of SHADE and GRAIN times those."""
        cells = np.empty(sums.shape, np.float16)
        for channel in (SHADE, GRAIN):
            cells[..., channel] = sums[..., channel] / np.maximum(sums[..., WEIGHT], 1e-9)
        cells[..., WEIGHT] = np.sqrt(sums[..., WEIGHT]).clip(0, 1)
        return cls(spine, cells)

    @property
    def half_width_m(self) -> float:
        return float(self.cells.shape[1] // 2 * STEP_M)

    def sample(self, stations_m: Array, offsets_m: Array) -> Array:
        """(H, W, 3) float32 cells, for stations and offsets that broadcast to (H, W), within 3 km of each other."""
        rows, columns = np.broadcast_arrays(stations_m / STEP_M, (offsets_m + self.half_width_m) / STEP_M)
        first, last = np.clip([int(rows.min()), int(rows.max()) + 1], 0, len(self.cells) - 1)
        part = self.cells[first : last + 1].astype(np.float32)
        return cv2.remap(part, columns.astype(np.float32), (rows - first).astype(np.float32), cv2.INTER_LINEAR)

    def seen_at(self, places: Array, between_m: tuple[float, float]) -> Array:
        """`sample` for an (H, W, 2) grid of places beside those stations."""
        sides = places.shape[:2]
        rows, columns = (np.unique(np.append(np.arange(0, side, _LOCATED_EVERY), side - 1)) for side in sides)
        down, across = (np.interp(np.arange(each[-1] + 1), each, np.arange(len(each))) for each in (rows, columns))
        grid = np.dstack(np.meshgrid(across, down)).astype(np.float32)
        coarse = np.dstack(self.spine.locate(places[rows][:, columns], between_m))
        fine = cv2.remap(coarse, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return self.sample(fine[..., 0], fine[..., 1])


def weighted_blur(picture: Array, weight: Array, size: tuple[int, int]) -> Array:
    """The weighted mean of a box, so many columns by so many rows."""
    return np.asarray(cv2.blur(picture * weight, size) / np.maximum(cv2.blur(weight, size), np.float32(1e-6)))
