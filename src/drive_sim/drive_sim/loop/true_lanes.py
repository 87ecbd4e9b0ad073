"""The lane graph around our car, as perfect perception would give it."""

import cmath
import math
from functools import lru_cache

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.lane_graph import LaneGraph
from lanestack_core.scene import Lane

_SPACING_M, _JUNCTION_SPACING_M = 2.0, 1.0
_REMEMBERED_LANELETS = 1024


class TrueLanes:
    def __init__(self, graph: LaneGraph, range_m: float) -> None:
        self._graph, self._range_m = graph, range_m
        self._shape = lru_cache(_REMEMBERED_LANELETS)(self._resample)

    def around(self, x: float, y: float, yaw: float, time_s: float) -> tuple[Lane, ...]:
        """In the frame of that pose, without pavements. Each is whole, so that its end is where its stop line is."""
        lanes, place, turn = [], complex(x, y), cmath.rect(1, -yaw)
        for lanelet in self._graph.lanelets_near(x, y, self._range_m):
            if lanelet.kind == "pavement":
                continue
            centre, half_width_m, margin_m = self._shape(lanelet.id)
            centre = (centre - place) * turn
            if np.abs(centre).min() > self._range_m + margin_m:
                continue
            lanes.append(
                Lane(
                    lanelet.id,
                    centre[:, None].view(float),
                    half_width_m,
                    lanelet.successors,
                    lanelet.left_neighbour,
                    lanelet.right_neighbour,
                    lanelet.left_marking,
                    lanelet.right_marking,
                    lanelet.speed_limit_mps,
                    lanelet.kind,
                    lanelet.turn,
                    lanelet.control,
                    lanelet.signal.colour(time_s) if lanelet.signal else None,
                )
            )
        return tuple(lanes)

    def _resample(self, id: int) -> tuple[Array, Array, float]:
        """Its centre as x + iy, its half widths, and how far it may reach beyond those points."""
        lanelet = self._graph.lanelet(id)
        spacing_m = _SPACING_M if lanelet.turn == "none" else _JUNCTION_SPACING_M
        stations = np.linspace(0, lanelet.length_m, max(math.ceil(lanelet.length_m / spacing_m), 1) + 1)
        centre = np.interp(stations, lanelet.stations, lanelet.centre[:, :2] @ (1, 1j))
        half_width_m = np.interp(stations, lanelet.stations, np.hypot(*(lanelet.left - lanelet.right)[:, :2].T) / 2)
        return centre, half_width_m, float(half_width_m.max()) + spacing_m / 2
