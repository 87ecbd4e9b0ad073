"""A lanelet's control holds at its end, but a map may draw the stop line elsewhere."""

import numpy as np

from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import Lanelet


def stopped_by(lanelet: Lanelet, lines: list[Array]) -> tuple[int, ...]:
    """The lanelet itself, or its predecessors if the nearest of these (N, 3) lines is nearer to its start."""
    drawn = [line for line in (polyline.cleaned(line[:, :2]) for line in lines) if len(line) > 1]
    if not drawn or not lanelet.predecessors:
        return (lanelet.id,)
    to_start_m, to_end_m = np.min([_distances(line, lanelet.centre[[0, -1], :2]) for line in drawn], axis=0)
    return lanelet.predecessors if to_start_m < to_end_m else (lanelet.id,)


def _distances(line: Array, points: Array) -> Array:
    feet = polyline.points_at(line, polyline.locate(line, points)[0])
    return np.asarray(np.linalg.norm(points - feet, axis=1))
