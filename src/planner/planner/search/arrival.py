"""A destination as bounds on the speed profile: its place along a path, its speeds and its time."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.compiled import Table, Vector, kernel
from lanestack_core.pose import Pose
from planner.destination import Destination
from planner.motion import KNOTS, STEP_S, TIMES_S, within
from planner.reference import STATIONS_M, STEP_M
from planner.search.bounds import EARLY, FAST, LATE, SLOW, STOPPABLE, unbounded

_FINE_M, _BRIDGED_M = 0.25, 6.0
_HALTING_MPS, _LONGEST_WINDOW_S = 4.0, 3.0
_INSET, _MOST_INSET_M, _MOST_INSET_MPS, _MOST_INSET_S = 0.42, 2.5, 0.7, 0.12
_HASTE, _SPARE_MPS = 1.4, 2.0  # above the mean speed that arrives on time


class Target(NamedTuple):
    """A `Destination` in `base_link`, with its times counted from now."""

    areas: Sequence[Array]
    speed_mps: tuple[float, float]
    yaw_rad: tuple[float, float] | None
    time_s: tuple[float, float] | None

    @classmethod
    def of(cls, destination: Destination | None, odom_from_base: Pose, stamp_ns: int) -> "Target | None":
        if destination is None or (destination.stamp_ns and destination.stamp_ns[1] < stamp_ns):
            return None
        yaw, stamps, turned = destination.yaw_rad, destination.stamp_ns, odom_from_base.yaw
        origin, turn = complex(*odom_from_base.translation[:2]), np.exp(-1j * turned)
        areas = [((area @ (1, 1j) - origin) * turn)[:, None].view(float) for area in destination.areas]
        areas = [area for area in areas if len(area) >= 3 and np.isfinite(area).all()]
        time_s = ((stamps[0] - stamp_ns) * 1e-9, (stamps[1] - stamp_ns) * 1e-9) if stamps else None
        return (
            cls(areas, destination.speed_mps, (yaw[0] - turned, yaw[1] - turned) if yaw else None, time_s)
            if areas
            else None
        )

    def due_m(self, speed: float) -> float:
        """About how far the car has, to get into its lane."""
        farthest_m = max(float(np.hypot(*area.T).max()) for area in self.areas)
        return min(farthest_m, max(speed, _SPARE_MPS) * self.time_s[1]) if self.time_s else farthest_m

    @property
    def middle(self) -> Array:
        return np.asarray(min((area.mean(axis=0) for area in self.areas), key=lambda point: np.hypot(*point)))


class Arrival(NamedTuple):
    """`pace_mps` is the speed that it takes to be on time, and `missed` says that the path passes it by."""

    bounds: Array
    pace_mps: float = 0.0
    missed: bool = False


def arrival(target: Target | None, path: Array, middle_m: float, speed: float) -> Arrival:
    """`path` is (3, N): x, y and yaw for every STEP_M. `middle_m` is from the rear axle to the middle of the body."""
    bounds = unbounded()
    if target is None:
        return Arrival(bounds)
    first_m, last_m, missed = _stretch(target, path, middle_m)
    if last_m < 0:
        return Arrival(bounds, missed=True)
    first_m, last_m = _inset(first_m, last_m, _MOST_INSET_M)
    slowest, fastest = _inset(*target.speed_mps, _MOST_INSET_MPS)
    slowest *= target.speed_mps[0] > 0
    if target.time_s is None or fastest < _HALTING_MPS:
        bounds[STOPPABLE] = last_m + fastest**2 / 4 if target.speed_mps[1] else (first_m + last_m) / 2
    if target.time_s is None:
        return Arrival(bounds, missed=missed)

    opens_s, closes_s = _inset(max(target.time_s[0], 0.0), target.time_s[1], _MOST_INSET_S)
    then = within(speed, slowest, max(fastest, slowest))
    opens, closes = (max(math.ceil(time_s / STEP_S - 1e-6), 1) for time_s in (opens_s, closes_s))
    if target.time_s[0] > 0:
        reach_m = last_m + then * (opens * STEP_S - opens_s) - slowest * (opens * STEP_S - TIMES_S)
        bounds[EARLY, : opens + 1] = reach_m[: opens + 1]
        paced = _HASTE * max(last_m, 0) / max(opens_s, STEP_S) + _SPARE_MPS
        bounds[FAST, :opens] = np.maximum(max(paced, slowest), speed - 0.5 * TIMES_S[:opens])
    if closes < KNOTS:
        bounds[LATE, closes] = -(first_m + then * (closes * STEP_S - closes_s))
    else:  # it is to be on a schedule that gathers speed evenly
        gaining = max(2 * (first_m - speed * closes_s) / closes_s**2, 0)
        bounds[LATE, -1] = -min(speed * TIMES_S[-1] + gaining * TIMES_S[-1] ** 2 / 2, first_m * TIMES_S[-1] / closes_s)
    if closes_s - opens_s <= _LONGEST_WINDOW_S:
        bounds[FAST, max(opens - 1, 1) : closes + 2], bounds[SLOW, max(opens - 1, 1) : closes + 2] = fastest, -slowest
    return Arrival(bounds, max(_HASTE * first_m / max(closes_s, 1.0) + _SPARE_MPS, slowest + _SPARE_MPS), missed)


def _inset(low: float, high: float, most: float) -> tuple[float, float]:
    margin = min(_INSET * (high - low), most)
    return low + margin, high - margin


def _stretch(target: Target, path: Array, middle_m: float) -> tuple[float, float, bool]:
    """The first distances at which the car is there. If there are none, those at which it is nearest."""
    distances = np.arange(0, STATIONS_M[path.shape[1] - 1], _FINE_M)
    x, y, yaw = (np.interp(distances, STATIONS_M[: path.shape[1]], row) for row in path)
    x, y = x + middle_m * np.cos(yaw), y + middle_m * np.sin(yaw)
    inside = np.any([_encloses(np.ascontiguousarray(area), x, y) for area in target.areas], axis=0)
    if target.yaw_rad:
        facing = inside & ((yaw - target.yaw_rad[0]) % math.tau <= target.yaw_rad[1] - target.yaw_rad[0])
        inside = facing if facing.any() else inside
    if inside.any():
        rows = np.flatnonzero(inside)  # a corner that is cut does not end the stretch
        first, length = int(rows[0]), int(rows[np.diff(rows, append=1 << 30) > _BRIDGED_M / _FINE_M][0] - rows[0]) + 1
        first_m = distances[first] if first else -_MOST_INSET_M
        return float(first_m), float(distances[first + length - 1]) if first + length < len(inside) else math.inf, False
    corners = np.concatenate(target.areas) @ (1, 1j)
    apart_m = np.abs(corners[:, None] - (x + 1j * y)[:: round(STEP_M / _FINE_M)])
    rows = apart_m.argmin(axis=1)
    beyond = rows == apart_m.shape[1] - 1
    reached_m = np.where(rows > 0, rows * STEP_M + beyond * apart_m[:, -1], -1.0)
    return float(reached_m.min()), float(reached_m.max()), not beyond.any()


@kernel
def _encloses(polygon: Table, x: Vector, y: Vector) -> Vector:
    inside = np.zeros(len(x))
    for corner in range(len(polygon)):
        x0, y0, x1, y1 = polygon[corner - 1, 0], polygon[corner - 1, 1], polygon[corner, 0], polygon[corner, 1]
        for index in range(len(x)):
            if (y0 > y[index]) != (y1 > y[index]) and x[index] < x0 + (y[index] - y0) / (y1 - y0) * (x1 - x0):
                inside[index] = 1 - inside[index]
    return inside
