"""The lines that a map expects in each frame of a drive."""

import numpy as np
from scipy.spatial import KDTree

from data_engine.mapping.location import Location
from data_engine.mapping.vector_map import VectorMap
from data_engine.mining.agreement import AHEAD_M, line_offsets
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.pose import Pose

_SURE = 0.5
_REACH_M = AHEAD_M[-1] + 10


class MapView:
    """`name` is that of the map's coordinate frame."""

    def __init__(self, vector_map: VectorMap, location: Location) -> None:
        self.name, self._location = f"map {next(iter(vector_map.drives), '')}", location
        sure = [line.points[line.confidence >= _SURE] for line in vector_map.lines]
        self._points = np.vstack([np.empty((0, 3)), *sure])
        self._line_numbers = np.arange(len(sure)).repeat([len(points) for points in sure])
        self._tree = KDTree(self._points)

    def at(self, stamp_ns: int, camera: Camera) -> tuple[Array | None, Pose | None]:
        """The lines as `agreement.offsets`, and `map_from_base`. No lines where the map ends within view."""
        if self._location.confidence_at(stamp_ns) < _SURE:
            return None, None
        map_from_base = self._location.track.at(stamp_ns)
        near = np.array(self._tree.query_ball_point(map_from_base.translation, _REACH_M), int)
        points, numbers = map_from_base.inverse().apply(self._points[near]), self._line_numbers[near]
        lines = line_offsets(camera, (points[numbers == number] for number in np.unique(numbers)))
        return (lines if np.isfinite(lines[:, len(AHEAD_M) // 2 :]).any() else None), map_from_base
