"""Roads as a graph of lanes, in a map's frame: metres, with z up."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Protocol

import numpy as np

from lanestack_core import polyline
from lanestack_core.arrays import Array

LaneKind = Literal["road", "cycle", "pavement", "crossing"]
Marking = Literal["none", "dashed", "solid", "double", "kerb"]
Turn = Literal["none", "left", "straight", "right"]
Control = Literal["none", "yield", "stop", "signal"]
SignalColour = Literal["green", "amber", "red"]


@dataclass(frozen=True)
class Signal:
    """A fixed cycle, in which green begins at `green_from_s` and is followed by amber."""

    cycle_s: float
    green_from_s: float
    green_s: float
    amber_s: float = 3.0

    def colour(self, time_s: float) -> SignalColour:
        since_green_s = (time_s - self.green_from_s) % self.cycle_s
        if since_green_s < self.green_s:
            return "green"
        return "amber" if since_green_s < self.green_s + self.amber_s else "red"


@dataclass(frozen=True, eq=False)
class Lanelet:
    """A stretch of one lane. `left` and `right` are (N, 3) facing points of its borders, in the direction of travel.

    Neighbours run the same way, from its start to its end. `turn` is "none" outside junctions. `control` holds at the
    lanelet's end, where its stop line is, and there is a `signal` if that is the control. A crossing's control holds
    at its start.
    """

    id: int
    left: Array
    right: Array
    successors: tuple[int, ...] = ()
    predecessors: tuple[int, ...] = ()
    left_neighbour: int | None = None
    right_neighbour: int | None = None
    left_marking: Marking = "none"
    right_marking: Marking = "none"
    speed_limit_mps: float = 13.9
    kind: LaneKind = "road"
    turn: Turn = "none"
    control: Control = "none"
    signal: Signal | None = None

    @cached_property
    def centre(self) -> Array:
        """(N, 3), with no point repeated."""
        return np.asarray((self.left + self.right) / 2)

    @cached_property
    def stations(self) -> Array:
        """(N,) distances along the centre, on the level."""
        return polyline.stations(self.centre[:, :2])

    @property
    def length_m(self) -> float:
        return float(self.stations[-1])


class LaneGraph(Protocol):
    """It may be far larger than memory, so it is asked for one place at a time."""

    def lanelet(self, id: int) -> Lanelet: ...

    def lanelets_near(self, x: float, y: float, radius_m: float) -> list[Lanelet]:
        """At least all that reach into the circle, by rising id."""
