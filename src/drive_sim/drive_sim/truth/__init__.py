"""Exact labels for any frame, in `base_link`."""

from drive_sim.truth.dense import CameraLabels, DenseLabels, DenseTruth
from drive_sim.truth.grid import VoxelGrid
from drive_sim.truth.lanes import LaneLine, LocalGraph, lane_graph, lane_lines
from drive_sim.truth.road_users import Box, boxes
from drive_sim.world.tile import Semantic

__all__ = [
    "Box",
    "CameraLabels",
    "DenseLabels",
    "DenseTruth",
    "LaneLine",
    "LocalGraph",
    "Semantic",
    "VoxelGrid",
    "boxes",
    "lane_graph",
    "lane_lines",
]
