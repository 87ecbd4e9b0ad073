"""What the car may set out to do. `planner.options` finds the goals of a scene."""

import math
from dataclasses import dataclass

from lanestack_core.arrays import Array
from planner.leaders import Leader
from planner.reference import Reference


@dataclass(frozen=True)
class Stop:
    """The rear axle is to stay short of `station_m`. One that is not `binding` is made only in comfort."""

    station_m: float
    reason: str
    binding: bool = True


@dataclass(frozen=True, eq=False)
class Goal:
    """A lane to follow. `half_width_m` is the room on either side of the reference, and `known_m` is its seen length.

    `boundaries` are the ids of the lines to its left and right. `doubt` says why a plan for it is degraded.
    `leaders` are the road users in its way, and are known only for a stop.

    From a lane graph, a goal has the ids of its `lanes`, and arrays with a value for each of STATIONS_M: the
    `speed_limit_mps`, and `edges_m`, the (2, N) offsets of the road's right and left edge. `detour` counts the lane
    changes that it leaves to be made for the route, and `swerve_m` is how far it leaves its lane to pass something.
    The car has to be in its lane within `room_m`, where the one that it is in ends.
    """

    reference: Reference
    half_width_m: float
    known_m: float
    boundaries: tuple[int | None, int | None] = (None, None)
    doubt: str = ""
    leaders: tuple[Leader, ...] = ()
    name: str = "keep the lane"
    lanes: tuple[int, ...] = ()
    speed_limit_mps: Array | None = None
    edges_m: Array | None = None
    stops: tuple[Stop, ...] = ()
    detour: float = 0.0
    swerve_m: float = 0.0
    room_m: float = math.inf

    @property
    def stop_m(self) -> float:
        return min((stop.station_m for stop in self.stops if stop.binding), default=math.inf)

    def continues(self, earlier: "Goal") -> bool:
        """Whether both lead into the same lane."""
        if self.lanes and earlier.lanes:
            return self.lanes[0] in earlier.lanes or earlier.lanes[0] in self.lanes
        pairs = zip(self.boundaries, earlier.boundaries, strict=True)
        return any(mine is not None and mine == theirs for mine, theirs in pairs)
