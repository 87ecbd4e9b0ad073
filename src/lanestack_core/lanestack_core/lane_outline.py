"""What a picture of the lane graph shows of one lane."""

import numpy as np

from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.scene import Lane

# Red, green and blue from 0 to 1, by a signal's colour or else by the control.
_STOP_LINE_COLOURS = {
    "green": (0.2, 0.9, 0.35),
    "amber": (1.0, 0.72, 0.1),
    "red": (1.0, 0.22, 0.2),
    "signal": (0.6, 0.6, 0.6),
    "stop": (1.0, 0.45, 0.75),
    "yield": (1.0, 1.0, 1.0),
}


def borders(lane: Lane) -> tuple[Array, Array]:
    """(N, 2) on the left and on the right."""
    across = polyline.normals(lane.centre) * lane.half_width_m[:, None]
    return lane.centre + across, lane.centre - across


def stop_line(lane: Lane) -> tuple[Array, tuple[float, float, float]] | None:
    """Its (2, 2) ends and its colour, if the lane has a control."""
    if lane.control == "none":
        return None
    row = 0 if lane.kind == "crossing" else -1
    return np.array([border[row] for border in borders(lane)]), _STOP_LINE_COLOURS[lane.signal or lane.control]
