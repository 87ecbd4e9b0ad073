"""What the network makes of one frame, on the host."""

from dataclasses import dataclass

from bev_fusion.learned.lane_graph.language import Points, Token
from lanestack_core.arrays import Array
from lanestack_core.scene import RoadUser


@dataclass(frozen=True, eq=False)
class Percept:
    """Grids are [x, y] in cells of VOXEL_M, around the rear axle."""

    drivable: Array  # chances, as are `vehicles`
    vehicles: Array
    ground_m: Array
    in_view: Array  # whether a camera points there, though something may be in the way
    top_m: Array  # over the ground, of what is in a car's way; 0 where nothing is
    is_road_user: Array  # whether that is one
    points: Points
    sentence: list[Token]
    objects: list[RoadUser]  # without ids

    @classmethod
    def of(cls, surface: Array, points: Points, sentence: list[Token], objects: list[RoadUser]) -> "Percept":
        """`surface` is the network's output of that name, without its first axis."""
        drivable, vehicles, ground_m, in_view, top_m, is_user = surface
        return cls(drivable, vehicles, ground_m, in_view > 0, top_m, is_user > 0, points, sentence, objects)
