"""The world around the car at one instant, in `base_link`.

None of it may be changed. What a frame has hundreds of is not frozen, since that takes five times as long to make.
"""

import math
from dataclasses import dataclass
from typing import Literal

from lanestack_core.arrays import Array
from lanestack_core.lane_graph import Control, LaneKind, Marking, SignalColour, Turn
from lanestack_core.odometry import Odometry

OdometryState = Literal["measured", "assumed", "stale"]

DRIVABLE = 0
NOT_DRIVABLE = 100
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Line:
    """A tracked lane boundary.

    `points` are (N, 2) metres, from beside the car to as far as it is known, and `sigma_m` is the (N,)
    standard deviation across the line. `unseen_s` is the time since a camera last saw it.
    """

    id: int
    points: Array
    sigma_m: Array
    confidence: float
    unseen_s: float = 0.0


@dataclass(eq=False)
class Lane:
    """A stretch of one lane of the lane graph, which keeps its id while it is in view.

    `centre` is (N, 2) metres in the direction of travel, with two or more points and none repeated, and `half_width_m`
    is (N,). Neighbours run the same way. An id may name a lane that is out of view. `control` holds at the lane's end,
    where its stop line is, or at a crossing's start. `signal` is the colour now, if there is a signal and it is known.
    """

    id: int
    centre: Array
    half_width_m: Array
    successors: tuple[int, ...] = ()
    left_neighbour: int | None = None
    right_neighbour: int | None = None
    left_marking: Marking = "none"
    right_marking: Marking = "none"
    speed_limit_mps: float = math.inf
    kind: LaneKind = "road"
    turn: Turn = "none"
    control: Control = "none"
    signal: SignalColour | None = None


@dataclass(eq=False)
class PredictedPath:
    """(N, 2) metres that a road user's centre may pass, one every `step_s` from where it is now."""

    points: Array
    step_s: float
    probability: float


@dataclass(eq=False)
class RoadUser:
    """A tracked object. `x` and `y` are the centre of its box; units are metres, radians and seconds."""

    id: int
    label: str
    x: float
    y: float
    yaw: float
    length: float
    width: float
    height: float
    vx: float = 0.0
    vy: float = 0.0
    confidence: float = 1.0
    paths: tuple[PredictedPath, ...] = ()


@dataclass(frozen=True, eq=False)
class Grid:
    """`cells[row, column]` is int8 DRIVABLE, NOT_DRIVABLE or UNKNOWN, as in `nav_msgs/OccupancyGrid`.

    Columns run along x and rows along y, from `origin_m`, the outer corner of cell (0, 0).
    """

    cells: Array
    resolution_m: float
    origin_m: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Scene:
    """`ego` is the car's motion at the frame's stamp, and `lines` run left to right.

    `route` has the ids of the lanes to take, each a successor or a neighbour of the one before. Without one, the car
    follows the road. The cells of `occupancy` are the height in decimetres, up to 100, of whatever stands there and is
    not among the `objects`: 0 is free, and UNKNOWN unseen.
    """

    stamp_ns: int
    ego: Odometry
    odometry_state: OdometryState
    lines: tuple[Line, ...]
    drivable: Grid
    objects: tuple[RoadUser, ...] = ()
    lanes: tuple[Lane, ...] = ()
    route: tuple[int, ...] = ()
    occupancy: Grid | None = None
