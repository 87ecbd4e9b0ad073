"""Where the car is asked to go."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.pose import Pose

_BAY_M = np.array([[2.0, 1.75, 0], [-2.0, 1.75, 0], [-2.0, -1.75, 0], [2.0, -1.75, 0]])


@dataclass(frozen=True, eq=False)
class Destination:
    """The middle of the car's body is to be in one of `areas`, which are (N, 2) polygons in `odom`.

    Each pair is the least and the most that will do: of the speed there, the heading in `odom`, and the stamp.
    """

    areas: tuple[Array, ...]
    speed_mps: tuple[float, float] = (0.0, 0.0)
    yaw_rad: tuple[float, float] | None = None
    stamp_ns: tuple[int, int] | None = None

    @classmethod
    def at(cls, odom_from_goal: Pose) -> Destination:
        """A stop at a pose, as RViz's goal tool gives it."""
        return cls((odom_from_goal.apply(_BAY_M)[:, :2],))
