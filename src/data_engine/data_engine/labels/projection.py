"""The map's lines as one camera sees them."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from data_engine.mapping.vector_map import MapLine, VectorMap
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.pose import Pose

_FARTHEST_M = 90.0
_NARROWEST_LANE, _LANE_WIDTH_M = 0.032, 3.66  # of the picture's width: about where TuSimple's labels end
_STEPS = 5  # between two points of a line
_ALONG_SIGHT = np.linspace(0.1, 0.95, 10)[:, None, None]
_BURIED_M = 0.03
_SHORTEST_PX = 8.0
_ON_A_LINE_M = 0.8


@dataclass(frozen=True, eq=False)
class SeenLine:
    """A stretch of a line within reach, which runs away from the camera where it is `shown`.

    `ground` is (N, 2) metres ahead of the camera and to its left, on the level. `pixels` and `confidence` are of the
    same points, and `shown` is the nearest unbroken run of them that is in the picture and not behind a crest.
    """

    line: MapLine
    ground: Array
    pixels: Array
    confidence: Array
    shown: slice


class Projector:
    def __init__(self, vector_map: VectorMap) -> None:
        self._map, lines = vector_map, vector_map.lines
        self._owners = np.repeat(np.arange(len(lines)), [len(line.points) for line in lines])
        self._confidences = np.concatenate([*(line.confidence for line in lines), [0.0]])
        self._tree = KDTree(np.vstack([np.zeros((0, 2)), *(line.points[:, :2] for line in lines)]))

    def lines(self, camera: Camera, map_from_base: Pose) -> list[SeenLine]:
        eye = map_from_base.apply(camera.base_from_camera.translation)
        reach_m = min(camera.lens.fx * _LANE_WIDTH_M / (_NARROWEST_LANE * camera.lens.width), _FARTHEST_M)
        near = np.array(self._tree.query_ball_point(eye[:2], reach_m, return_sorted=True), int)
        breaks = 1 + np.flatnonzero((np.diff(near) > 1) | (np.diff(self._owners[near]) > 0))
        seen = (self._see(run, camera, map_from_base, eye) for run in np.split(near, breaks) if len(run) > 1)
        return [each for each in seen if each]

    def confidence_at(self, points: Array) -> float:
        """The mean of that of the lines on which (N, 3) points lie, with 0 for a point that lies on none."""
        _, nearest = self._tree.query(points[:, :2], distance_upper_bound=_ON_A_LINE_M)
        return float(self._confidences[nearest].mean())

    def _see(self, run: Array, camera: Camera, map_from_base: Pose, eye: Array) -> SeenLine | None:
        owner = self._owners[run[0]]
        line, own = self._map.lines[owner], run - self._owners.searchsorted(owner)
        finer = np.linspace(own[0], own[-1], _STEPS * (len(own) - 1) + 1)
        *axes, confidence = (np.interp(finer, own, each[own]) for each in (*line.points.T, line.confidence))
        points = np.transpose(axes)
        in_base = map_from_base.inverse().apply(points)
        pixels, last = camera.project(in_base), (camera.lens.width - 1, camera.lens.height - 1)
        visible = np.asarray(((pixels >= 0) & (pixels <= last)).all(axis=1))
        sight = eye + _ALONG_SIGHT * (points[visible] - eye)
        visible[visible] = ~(self._map.surface.height(sight[..., :2]) > sight[..., 2] + _BURIED_M).any(axis=0)

        level = (in_base - camera.base_from_camera.translation)[:, :2] @ (1, 1j) * np.exp(-1j * heading(camera))
        edges = np.flatnonzero(np.diff(visible, prepend=False, append=False)).reshape(-1, 2)
        runs = [(a, b) for a, b in edges.tolist() if np.hypot(*np.ptp(pixels[a:b], axis=0)) >= _SHORTEST_PX]
        if not runs:
            return None
        start, stop = min(runs, key=lambda ends: np.abs(level[slice(*ends)]).min())
        ground = level[:, None].view(float)
        if abs(level[start]) <= abs(level[stop - 1]):
            return SeenLine(line, ground, pixels, confidence, slice(start, stop))
        return SeenLine(
            line, ground[::-1], pixels[::-1], confidence[::-1], slice(len(level) - stop, len(level) - start)
        )


def heading(camera: Camera) -> float:
    """Of its optical axis, in `base_link`."""
    x, y, _ = camera.base_from_camera.rotation[:, 2]
    return float(np.arctan2(y, x))
