"""The network's sizes, grids and classes. Grids are squares around the rear axle, indexed [x, y]."""

from enum import IntEnum
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from lanestack_core.arrays import Array

Backbone = Literal["regnet", "resnet18"]

VOXEL_M, LAYERS, FLOOR_M = 0.5, 16, -2.75
NAVIGATION_CELL_M = 2.0
PATHS, PATH_STEPS, PATH_STEP_S = 3, 6, 0.5
OBJECT_LABELS = ("car", "truck", "bicycle", "pedestrian")
VEHICLES = 2  # the first so many of the labels
_LATTICE_M = 9


class Voxel(IntEnum):
    FREE = 0
    ROAD = 1
    PAVEMENT = 2
    TERRAIN = 3
    BUILDING = 4
    VEGETATION = 5
    POLE = 6
    BARRIER = 7
    UNKNOWN = 8
    CAR = 9
    TRUCK = 10
    BICYCLE = 11
    PEDESTRIAN = 12


class Pixel(IntEnum):
    """What images are taught to show beyond the classes of `Voxel`, whose FREE is the sky."""

    LANE_LINE = 13
    STOP_LINE = 14
    CROSSING = 15
    ARROW = 16
    KERB = 17
    SIGN = 18
    SIGNAL = 19


PIXEL_CLASSES, UNLABELLED = len(Voxel) + len(Pixel), 255


class Size(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    backbone: Backbone = "regnet"
    view_width: int = Field(default=384, ge=64, le=1024, multiple_of=32)
    view_height: int = Field(default=224, ge=32, le=768, multiple_of=32)
    cells: int = Field(default=100, ge=20, le=200, multiple_of=4, description="Of a metre, along either side")
    unit: int = Field(default=32, ge=8, le=96, multiple_of=8, description="Every layer has a few times these channels")
    key_points: int = Field(default=64, ge=8, le=128, description="Of the lane graph: its ends, forks and merges")
    plain_points: int = Field(default=160, ge=8, le=256)
    objects: int = Field(default=96, ge=4, le=255)

    @property
    def reach_m(self) -> float:
        return self.cells / 2

    @property
    def lane_points(self) -> int:
        return self.key_points + self.plain_points

    def axis(self, cell_m: float) -> Array:
        """The middles of cells of that size, along x or y."""
        return np.asarray((np.arange(round(self.cells / cell_m)) + 0.5) * cell_m - self.reach_m)

    def centres(self, cell_m: float) -> Array:
        """(X, Y, 2) float32."""
        return np.stack(np.meshgrid(self.axis(cell_m), self.axis(cell_m), indexing="ij"), -1).astype(np.float32)

    def lattice(self) -> Array:
        """The rows, and likewise the columns, of 1 m cells in which a lane has its plain points."""
        return np.linspace(0, self.cells - 1, round((self.cells - 1) / _LATTICE_M) + 1).round().astype(int)


SIZES = {
    "starter": Size(),
    "tiny": Size(view_width=96, view_height=64, cells=40, unit=8, key_points=24, plain_points=40, objects=16),
}


def layer_heights() -> Array:
    return np.asarray(FLOOR_M + (np.arange(LAYERS) + 0.5) * VOXEL_M, np.float32)
