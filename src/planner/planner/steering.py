"""A bicycle model, steered along a reference within the vehicle's limits. A path is a (6, N) array."""

import math
from typing import NamedTuple

import numpy as np

from lanestack_core.compiled import Table, Vector, kernel
from lanestack_core.vehicle import Vehicle
from planner.reference import STEP_M

X, Y, YAW, CURVATURE, STATION, OFFSET = range(6)
FREELY = np.empty(0)

SLOWEST_MPS = 4.0  # below this, the steering responds over a distance instead of a time
_MAX_APPROACH_RAD, _MAX_CLOSING = 0.7, 0.4  # the latter is a curvature
_UNDOING, _PREVIEW, _PREVIEW_ROWS = 0.6, 1.4, 12


class Steering(NamedTuple):
    """The start's curvature, the distance over which an offset is closed, and the vehicle's limits."""

    curvature: float
    response_m: float
    lock: float
    turn_per_s: float
    wheelbase_m: float
    grip: float
    swerve_per_s: float

    @classmethod
    def of(cls, vehicle: Vehicle, curvature: float, speed: float, response_s: float) -> "Steering":
        return cls(
            curvature,
            max(speed, SLOWEST_MPS) * response_s,
            vehicle.max_curvature_per_m,
            vehicle.max_steering_rate_radps / vehicle.wheelbase_m,
            vehicle.wheelbase_m,
            vehicle.max_lateral_acceleration_mps2,
            vehicle.max_lateral_jerk_mps3,
        )


@kernel
def steer(reference: Table, steering: Steering, times: Vector, speeds: Vector, curvatures: Vector) -> Table:
    """The path from the car's pose, with a column for each of `times`. `reference` is a table or a path
    with a column every STEP_M.

    The car takes `curvatures`, as far as it can. Steering FREELY, it follows the reference's curvature, and closes its
    offset as a critically damped spring would, over the same distance at any speed.
    """
    path = np.empty((6, len(times)))
    x = y = yaw = station = offset = misalignment = 0.0
    curvature, speed, last_row = steering.curvature, speeds[0], reference.shape[1] - 2
    for knot in range(len(times)):
        seconds = times[knot] - times[max(knot - 1, 0)]
        squared, distance = speeds[knot] ** 2 + 1e-9, (speed + speeds[knot]) * seconds / 2
        place = min(max((station + distance) / STEP_M, 0.0), last_row)
        row = int(place)
        bend = reference[CURVATURE, row] + (place - row) * (reference[CURVATURE, row + 1] - reference[CURVATURE, row])
        wanted = curvature
        if distance > 0:
            # It asks for no more than the wheels can undo in time, or it would swing ever wider.
            winding = min(steering.turn_per_s, steering.swerve_per_s / squared) * seconds / distance
            steepest = min(_UNDOING * (winding * offset**2) ** (1 / 3), _MAX_APPROACH_RAD)
            askew = misalignment + min(max(offset / (2 * steering.response_m), -steepest), steepest)
            sharpest = min(_UNDOING * math.sqrt(2 * winding * abs(askew)), _MAX_CLOSING)
            closing = min(max(2 * askew / steering.response_m, -sharpest), sharpest)
            early = bend
            for ahead in range(1, min(_PREVIEW_ROWS, last_row - row)):  # a bend that comes too fast is begun early
                coming, within = reference[CURVATURE, row + ahead], _PREVIEW * winding * (row + ahead - place) * STEP_M
                early = min(max(early, coming - within), coming + within)
            wanted = curvatures[knot] if len(curvatures) else early - closing
            cornering, swerve, turn = (
                speed**2 * curvature,
                steering.swerve_per_s * seconds,
                steering.turn_per_s * seconds,
            )
            wanted = min(max(wanted, (cornering - swerve) / squared), (cornering + swerve) / squared)
            turn *= 1 + (steering.wheelbase_m * max(abs(curvature) - 2 * turn, 0.0)) ** 2  # the tangent's slope
            wanted = min(max(wanted, curvature - turn), curvature + turn)
        tightest = min(steering.lock, steering.grip / squared)
        wanted = min(max(wanted, -tightest), tightest)

        chord = yaw + distance * (2 * curvature + wanted) / 6
        x, y = x + distance * math.cos(chord), y + distance * math.sin(chord)
        yaw += distance * (curvature + wanted) / 2
        speed, curvature, row = speeds[knot], wanted, int(place + 0.5)
        cos, sin = math.cos(reference[YAW, row]), math.sin(reference[YAW, row])
        east, north = x - reference[X, row], y - reference[Y, row]
        along = east * cos + north * sin
        station, offset = row * STEP_M + along, north * cos - east * sin - bend * min(along**2, STEP_M) / 2
        misalignment = yaw - reference[YAW, row] - bend * along
        path[X, knot], path[Y, knot], path[YAW, knot] = x, y, yaw
        path[CURVATURE, knot], path[STATION, knot], path[OFFSET, knot] = curvature, station, offset
    return path
