"""The lane network's lines, which are sharper close to the car, against the lane graph."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bev_fusion.learned.lane_graph.language import Points
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.scene import Line

_BEHIND_M, _AHEAD_M = 6.0, 25.0
_SAME_BORDER_M, _PARALLEL = 0.6, 0.97
_GRAPH_SIGMA_M = 0.25
_SURE, _SHARP_M = 0.5, 0.4


def refined(points: Points, lines: Sequence[Line]) -> tuple[Points, float | None]:
    """Each near point moves with the lines that run along its borders, by as much as they are the more exact.

    Also the share of the lines beside those points that fit a border, or None if there are none.
    """
    x, y = points.places.real, points.places.imag
    near = np.flatnonzero((x > -_BEHIND_M) & (x < _AHEAD_M) & (np.abs(y) < 10) & (points.places != 0))
    pulls, weights, fitting = np.zeros(len(near)), np.full(len(near), _GRAPH_SIGMA_M**-2), []
    for line in lines if len(near) else ():
        if line.unseen_s or line.confidence < _SURE or len(line.points) < 2:
            continue
        misses, sigmas = _misses(points, near, line)
        fits = np.abs(misses) < _SAME_BORDER_M
        pulls += np.where(fits, misses, 0) / sigmas**2
        weights += fits / sigmas**2
        if (np.abs(misses) < 2).any():
            fitting.append(fits.any())
    places = points.places.copy()
    places[near] += 1j * points.headings[near] * pulls / weights
    return replace(points, places=places), float(np.mean(fitting)) if fitting else None


def _misses(points: Points, near: Array, line: Line) -> tuple[Array, Array]:
    """How far the line is to the left of each point's nearer border; infinite where it is not alongside."""
    stations, offsets = polyline.locate(line.points, points.places[near, None].view(float))
    own = polyline.stations(line.points)
    along = np.interp(stations, own, polyline.normals(line.points) @ (-1j, 1))
    sigmas, alignment = np.interp(stations, own, line.sigma_m).clip(0.1), (along / points.headings[near]).real
    alongside = (stations > -_BEHIND_M) & (stations < own[-1]) & (np.abs(alignment) > _PARALLEL) & (sigmas < _SHARP_M)
    misses = (np.sign(offsets) * points.half_widths[near] - offsets) * np.sign(alignment)
    return np.where(alongside, misses, np.inf), sigmas
