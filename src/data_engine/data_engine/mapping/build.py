"""One map from many drives."""

from collections.abc import Sequence

import numpy as np

from data_engine.mapping.alignment import align
from data_engine.mapping.lanes import lay_lanes
from data_engine.mapping.lines import map_lines, trace_road
from data_engine.mapping.location import Location
from data_engine.mapping.reconstruct import Reconstruction
from data_engine.mapping.roads import find_roads
from data_engine.mapping.surface import Surface
from data_engine.mapping.topology import connect
from data_engine.mapping.vector_map import MapLine, VectorMap
from lanestack_core.lane_graph import Lanelet


def build_map(drives: Sequence[Reconstruction]) -> tuple[VectorMap, list[Location | None]]:
    """The map, and where each drive went in it. A drive that shares no ground with the others is left out."""
    aligned = align(drives)
    placed = [drive for drive in aligned if drive]
    ground = np.vstack([drive.ground for drive in placed])
    surface = Surface.fit(np.vstack([drive.ribbon.spine.points for drive in placed]), ground[:, :3], ground[:, 3])
    roads = find_roads([drive.ribbon for drive in placed])
    lines: list[MapLine] = []
    lanelets: list[Lanelet] = []
    for road in roads:
        seen, borders = trace_road(road, placed, surface)
        lines += map_lines(road, seen, surface, len(lines) + 1)
        lanelets += lay_lanes(road, seen, borders, surface, len(lanelets) + 1)
    linked = connect(lanelets, [drive.keyframes for drive in placed], surface)
    names, ribbons = tuple(drive.source.name for drive in placed), tuple(road.ribbon for road in roads)
    return VectorMap(tuple(lines), linked, surface, names, ribbons), [
        drive.location if drive else None for drive in aligned
    ]
