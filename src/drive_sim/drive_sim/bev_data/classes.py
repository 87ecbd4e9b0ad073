"""The simulator's classes and voxels, as the BEV network has them."""

import numpy as np

from bev_fusion.learned.layout import FLOOR_M, LAYERS, VOXEL_M, Pixel, Size, Voxel
from drive_sim.truth.grid import VoxelGrid
from drive_sim.world.tile import Semantic

REMEMBERED_S = 2.5  # a road user is to be known for so long after it was last seen

_VOXELS = {
    "NOTHING": "FREE",
    "KERB": "PAVEMENT",
    "MEDIAN": "TERRAIN",
    "PARKED_CAR": "CAR",
    **dict.fromkeys(("SHOULDER", "LANE_LINE", "STOP_LINE", "CROSSING", "ARROW"), "ROAD"),
    **dict.fromkeys(("SIGN", "SIGNAL"), "POLE"),
}
VOXEL_OF = np.array([Voxel[_VOXELS.get(each.name, each.name)] for each in Semantic], np.uint8)
PIXEL_OF = np.array([Pixel.__members__.get(each.name, VOXEL_OF[each]) for each in Semantic], np.uint8)


def voxel_grid(size: Size) -> VoxelGrid:
    side = len(size.axis(VOXEL_M))
    return VoxelGrid((-size.reach_m, -size.reach_m, FLOOR_M), VOXEL_M, (side, side, LAYERS))
