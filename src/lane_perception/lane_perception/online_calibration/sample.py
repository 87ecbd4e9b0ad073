"""One measurement of how a camera is really turned, against what its mount says."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from lanestack_core.arrays import Array
from lanestack_core.camera import Camera

Cue = Literal["lanes", "motion", "unaided lanes", "unaided motion"]  # unaided by odometry
ROLL, PITCH, YAW, HEIGHT = range(4)
ANGLES = slice(ROLL, HEIGHT)


@dataclass(frozen=True, eq=False)
class Sample:
    """(4,) values and standard deviations, which are infinite for what was not measured.

    The angles are a mount's error, in radians about `base_link`'s axes. The height is the camera's, in metres.
    """

    cue: Cue
    values: Array
    sigmas: Array

    def against(self, given: Camera, used: Camera) -> "Sample":
        """A sample of the mount that was `used` to take it, as one of the `given` mount."""
        used_from_given = used.base_from_camera.rotation @ given.base_from_camera.rotation.T
        angles = Rotation.from_matrix(correction(self.values) @ used_from_given).as_euler("zyx")[::-1]
        return Sample(self.cue, np.append(angles, self.values[HEIGHT]), self.sigmas)


@dataclass(frozen=True)
class Travel:
    """What odometry says of the time between two frames."""

    distance_m: float
    turn_rad: float

    def slip_rad(self, position: Array) -> float:
        """How far left of straight ahead a point of the car moves, since only the rear axle goes where it points."""
        return math.atan2(self.turn_rad * position[0], self.distance_m - self.turn_rad * position[1])


def correction(error: Array) -> Array:
    """The (3, 3) rotation that puts a mount right. Roll comes last, so that pitch and yaw do not depend on it."""
    return np.asarray(Rotation.from_euler("zyx", error[[YAW, PITCH, ROLL]]).as_matrix())
