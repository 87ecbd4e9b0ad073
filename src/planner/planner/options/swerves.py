"""Goals bent sideways: round what stands at the side of the lane, past what blocks it, and through a destination."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lanestack_core.arrays import Array
from planner.goals import Goal, Stop
from planner.lane_map import LaneMap
from planner.motion import within
from planner.others.sight import EYE_HEIGHT_M
from planner.others.tracks import STANDING_MPS, Track
from planner.reference import STATIONS_M, STEP_M
from planner.situation import Situation
from planner.solids import spans_beside

_AHEAD_M = 70.0
_WANTED, _TO_SEE = 2.5, 5.0  # clearances, beside an obstacle and beside one that hides what is beyond it
_LEAST_SLOPE, _MOST_SLOPE, _SIDEWAYS_MPS = 0.02, 0.25, 0.8
_PULL_OUT_M = 10.0
_SPARE_M = 0.35  # is left to the edge, unless there is no other way past
_QUEUE_M = 45.0  # a vehicle this near to a stop line or a junction is waiting, not parked
_CYCLING_MPS = 7.0


class _Obstacle(NamedTuple):
    """The stations at which the rear axle is beside it, and the offsets at which the car would touch it."""

    first_m: float
    last_m: float
    right_m: float
    left_m: float
    wanted_m: float
    stays: bool


def swerved(goal: Goal, situation: Situation, lanes: LaneMap, areas: Sequence[Array]) -> list[Goal]:
    """The goal within its lane, and then one that leaves the lane, if something that will stay there blocks it."""
    obstacles = [*_users(goal, situation, lanes), *_solids(goal, situation)]
    room_m = max(goal.half_width_m - situation.vehicle.width_m / 2, 0.0)
    through = _through(goal, areas)
    within_lane, blocking = _bent(goal, obstacles, through, -room_m, room_m, situation)
    blocking = [each for each in blocking if each.stays and each.first_m < goal.stop_m]
    if not blocking or goal.edges_m is None:
        return [within_lane]
    nearest = min(blocking)
    right_m, left_m = _road_beside(goal, nearest, lanes, room_m)
    passing, unpassed = _bent(goal, obstacles, through, right_m, left_m, situation)
    if nearest in unpassed:
        return [within_lane]
    back = Stop(nearest.first_m - _PULL_OUT_M, "room to pull out", binding=False)
    return [replace(within_lane, stops=(*goal.stops, back)), replace(passing, name="pass", edges_m=None)]


def _users(goal: Goal, situation: Situation, lanes: LaneMap) -> Iterator[_Obstacle]:
    vehicle, settings = situation.vehicle, situation.settings
    slow = [track for track in situation.tracks if _is_slow(track) and math.hypot(track.x, track.y) < _AHEAD_M]
    if not slow:
        return
    stations, offsets = goal.reference.locate(np.array([track[2:4] for track in slow]), _AHEAD_M)
    for track, station, offset in zip(slow, stations.tolist(), offsets.tolist(), strict=True):
        if abs(offset) > 3 * goal.half_width_m + track.width or not -track.length < station < _AHEAD_M:
            continue
        turned = track.yaw - goal.reference.heading.item(max(int(station / STEP_M), 0))
        cos, sin = abs(math.cos(turned)), abs(math.sin(turned))
        along, across = (cos * track.length + sin * track.width) / 2, (sin * track.length + cos * track.width) / 2
        first_m, last_m = station - along - vehicle.front_m, station + along + vehicle.rear_overhang_m
        if track.speed >= STANDING_MPS:  # the car is beside it further on
            if math.cos(turned) < 0.8:
                continue
            further = track.speed / max(situation.start.speed - track.speed, 3.0)
            first_m, last_m = first_m + 0.5 * further * max(first_m, 0), last_m + further * (last_m + 3)
        stays = track.label in ("unknown", "bicycle") or (
            track.label != "pedestrian" and track.stood_s >= settings.patience_s and not _queues(goal, station, lanes)
        )
        hides = settings.ghosts and track.height > EYE_HEIGHT_M + 0.3
        wanted_m = settings.clearance_m * (_TO_SEE if hides or track.label in ("bicycle", "pedestrian") else _WANTED)
        reach_m = across + vehicle.width_m / 2
        yield _Obstacle(first_m, last_m, offset - reach_m, offset + reach_m, wanted_m, stays)


def _is_slow(track: Track) -> bool:
    return track.speed < (_CYCLING_MPS if track.label == "bicycle" else STANDING_MPS)


def _queues(goal: Goal, station_m: float, lanes: LaneMap) -> bool:
    chain = [lanes.lanes[lanes.index[id]] for id in goal.lanes]
    ends = [lane.centre[-1] for lane in chain if lane.control != "none" or lane.turn != "none"]
    here = goal.reference.points[max(int(station_m / STEP_M), 0)]
    return any(abs(complex(*end) - here) < _QUEUE_M for end in ends)


def _solids(goal: Goal, situation: Situation) -> Iterator[_Obstacle]:
    vehicle, wanted_m = situation.vehicle, _WANTED * situation.settings.clearance_m
    half_m = vehicle.width_m / 2
    rows = round(min(goal.known_m, _AHEAD_M) / STEP_M)
    for row, right_m, left_m in spans_beside(situation.solids, goal.reference.table, rows, half_m + wanted_m).tolist():
        beside = row * STEP_M - vehicle.front_m, row * STEP_M + vehicle.rear_overhang_m
        yield _Obstacle(*beside, right_m - half_m, left_m + half_m, wanted_m, True)


def _through(goal: Goal, areas: Sequence[Array]) -> tuple[slice, float] | None:
    """The rows at which an offset leads through a destination that the reference does not."""
    found = []
    for area in areas:
        stations, offsets = goal.reference.locate(area, min(goal.known_m, 2 * _AHEAD_M))
        inset_m = min(np.ptp(offsets) / 2, 1.0)
        offset_m = float(np.clip(0, offsets.min() + inset_m, offsets.max() - inset_m))
        spans_the_lane = offsets.min() < 0 < offsets.max() and np.ptp(offsets) > 1.7 * goal.half_width_m
        if abs(offset_m) < goal.half_width_m + 0.5 and stations.max() > 0 and not spans_the_lane:
            found.append((_rows(stations.min() - 8, stations.max() + 4), offset_m))
    nearest = min(found, key=lambda each: abs(each[1]), default=None)
    return nearest if nearest and abs(nearest[1]) > 0.05 else None


def _road_beside(goal: Goal, obstacle: _Obstacle, lanes: LaneMap, room_m: float) -> tuple[float, float]:
    """How far the car may go to the right and the left: into a lane there, either way, unless the line forbids it."""
    row = max(int(obstacle.first_m / STEP_M), 0)
    point, heading = goal.reference.points[row], goal.reference.heading[row]
    sides = point + 2j * goal.half_width_m * np.exp(1j * heading) * np.array([0, -1, -1, 1, 1])
    own, *beside = lanes.matches(np.column_stack([sides.real, sides.imag, heading + np.pi * np.array([0, 0, 1, 0, 1])]))
    if not own:
        return -room_m, room_m
    lane, extra_m = lanes.lanes[own[0].lane], []
    for marking, matches in ((lane.right_marking, beside[0] + beside[1]), (lane.left_marking, beside[2] + beside[3])):
        roads = [match for match in matches if lanes.lanes[match.lane].kind == "road" and abs(match.offset_m) < 1]
        extra_m.append(2 * roads[0].half_width_m if roads and marking in ("none", "dashed") else 0.0)
    return -room_m - extra_m[0], room_m + extra_m[1]


def _bent(
    goal: Goal,
    obstacles: Sequence[_Obstacle],
    through: tuple[slice, float] | None,
    right_m: float,
    left_m: float,
    situation: Situation,
) -> tuple[Goal, list[_Obstacle]]:
    """Within those offsets, and the obstacles that cannot be passed there. Each is passed on the nearer side."""
    if not (obstacles or through):
        return goal, []
    least_m, count = 1.2 * situation.settings.clearance_m, round(2 * _AHEAD_M / STEP_M)
    floor, ceiling, blocking = np.zeros(count), np.zeros(count), []
    if through:
        (floor if through[1] > 0 else ceiling)[through[0]] = through[1]
    for each in obstacles:
        if not each.right_m - each.wanted_m < 0 < each.left_m + each.wanted_m:
            continue
        rows = _rows(each.first_m - 2, each.last_m + 1)
        leftwards, rightwards = each.left_m + least_m <= left_m, each.right_m - least_m >= right_m
        if leftwards and (not rightwards or each.left_m <= -each.right_m + 0.5):
            floor[rows] = np.maximum(
                floor[rows], np.clip(left_m - _SPARE_M, each.left_m + least_m, each.left_m + each.wanted_m)
            )
        elif rightwards:
            ceiling[rows] = np.minimum(
                ceiling[rows], np.clip(right_m + _SPARE_M, each.right_m - each.wanted_m, each.right_m - least_m)
            )
        else:
            blocking.append(each)
    if not (floor.any() or ceiling.any()):
        return goal, blocking
    own_m = -goal.reference.points[0].imag
    lacking_m = np.maximum((floor - own_m) * (floor > 0), (own_m - ceiling) * (ceiling < 0))
    needed = (lacking_m / np.maximum(STATIONS_M[:count] - situation.start.speed / 4, 2)).max()
    slope = max(_SIDEWAYS_MPS / (situation.start.speed + 1e-3), needed * (needed < _MOST_SLOPE))
    ramp = STATIONS_M[:count] * within(slope, _LEAST_SLOPE, _MOST_SLOPE)
    floor, ceiling = _spread(floor, ramp), -_spread(-ceiling, ramp)
    shift_m = np.where((floor > 0) & (ceiling < 0), (floor + ceiling) / 2, floor + ceiling)
    edges_m = None if goal.edges_m is None else goal.edges_m - np.append(shift_m, np.zeros(len(STATIONS_M) - count))
    beyond_m = max(float(np.abs(shift_m).max()) - max(goal.half_width_m - situation.vehicle.width_m / 2, 0), 0.0)
    return replace(goal, reference=goal.reference.shifted(shift_m), edges_m=edges_m, swerve_m=beyond_m), blocking


def _spread(heights: Array, ramp: Array) -> Array:
    """The lowest line above them that is no steeper than the ramp."""
    falling = np.maximum.accumulate(heights + ramp) - ramp
    return np.asarray(np.maximum(falling, np.maximum.accumulate((heights - ramp)[::-1])[::-1] + ramp))


def _rows(first_m: float, last_m: float) -> slice:
    return slice(max(int(first_m / STEP_M), 0), max(int(last_m / STEP_M) + 1, 0))
