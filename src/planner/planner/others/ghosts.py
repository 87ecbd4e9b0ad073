"""Road users that may be where the cameras cannot see: vehicles with priority, and pedestrians about to step out."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.compiled import Table, kernel
from lanestack_core.scene import Lane
from lanestack_core.vehicle import Vehicle
from planner.goals import Goal
from planner.lane_map import LaneMap
from planner.others.intents import MAX_LINKS, Intent
from planner.others.sight import HIDDEN, SEEN, TAKEN, Sight, look
from planner.others.tracks import Track
from planner.pedals import Pedals
from planner.reference import STATIONS_M, STEP_M
from planner.settings import PlannerSettings

_AHEAD_M, _UPSTREAM_M, _SPACING_M = 60.0, 70.0, 2.0
_CAR_M, _CAR_ROWS = (4.5, 1.8, 1.3), 3  # a shadow shorter than this many spacings hides no car
_MEETING_M = _IN_THE_LANE_M = 2.0
_SCREEN_M, _SCREEN_MPS = 2.2, 2.5
_EDGE_OF_VIEW_M, _SEEN_ENOUGH_M = 40.0, 35.0  # from the car to where a lane begins, and on to where it meets ours
_UNSIGNED_MPS = 13.9
_PROBABILITY = 0.3
_WALKER_M = 0.5, 0.5, 1.6
_WALKING_MPS, _RUNNING_MPS = 1.6, 2.0  # from behind a vehicle, and on a crossing
_NEAR_M = 5.0
_STANDS_MPS, _SEEMING_SHARE, _DRIVES_MPS = 1.0, 0.35, 5.0
_ACROSS = np.linspace(0, 1, 24)[:, None]


class Walker(NamedTuple):
    """It would meet our path at `station_m`, which the car's front is to pass no faster than `speed_mps`."""

    track: Track
    station_m: float
    speed_mps: float


def screens_among(tracks: Sequence[Track]) -> list[Track]:
    """Tall vehicles that stand. From afar, one that is parked beside a lane cannot be told from one that fills it."""
    return [track for track in tracks if track.height > _SCREEN_M and track.speed < _SCREEN_MPS]


def hidden_vehicles(
    goal: Goal, lanes: LaneMap, sight: Sight, screens: Sequence[Track] = ()
) -> list[tuple[Track, Intent]]:
    """One at the edge of the shadow on each lane that meets the goal's, if our car would have to give way to it."""
    ours = [lanes.index[id] for id in goal.lanes]
    found, (points, stations, _, first) = {}, lanes.packed
    for index, lane in enumerate(lanes.lanes):
        joins = any(each in ours[1:] for each in lanes.successors[index])
        if index in ours or lane.kind != "road" or not (joins or lane.turn != "none"):
            continue
        if any(each in ours for each in lanes.predecessors[index]):
            continue
        row = _first_near(goal.reference.table, points, int(first[index]), int(first[index + 1]))
        if row >= 0:
            for chain, length_m in _upstream(lanes, (index,), stations.item(row), ours):
                if _comes_first([lanes.lanes[each] for each in chain], [lanes.lanes[each] for each in ours[:3]]):
                    found[chain] = _in_the_shadow(chain, length_m, lanes, sight, screens)
    return [ghost for ghost in found.values() if ghost]


@kernel
def _first_near(reference: Table, points: Table, first: int, end: int) -> int:
    """Of those rows of `points`, or -1."""
    for row in range(first, end):
        for ours in range(int(_AHEAD_M / STEP_M)):
            if (points[row, 0] - reference[0, ours]) ** 2 + (points[row, 1] - reference[1, ours]) ** 2 < _MEETING_M**2:
                return row
    return -1


def _upstream(
    lanes: LaneMap, chain: tuple[int, ...], length_m: float, ours: list[int]
) -> Iterator[tuple[tuple[int, ...], float]]:
    before = [lane for lane in lanes.predecessors[chain[0]] if lane not in chain]
    if length_m >= _UPSTREAM_M or not before or len(chain) > MAX_LINKS // 2:
        yield chain, length_m
    elif not any(lane in ours for lane in before):
        for lane in sorted(before, key=lambda lane: lanes.lanes[lane].turn in ("left", "right"))[:2]:
            yield from _upstream(lanes, (lane, *chain), length_m + lanes.lengths_m[lane], ours)


def _comes_first(theirs: Sequence[Lane], ours: Sequence[Lane]) -> bool:
    if any(lane.signal == "red" for lane in theirs):
        return False
    their_rank, our_rank = _rank(theirs[-2:]), _rank(ours)
    unruled = theirs[-1].turn != "none" and all(lane.control == "none" for lane in (*theirs[-2:], *ours))
    return their_rank > our_rank or (their_rank == our_rank and unruled)


def _rank(chain: Sequence[Lane]) -> int:
    gives_way = any(lane.control in ("yield", "stop") for lane in chain)
    return -2 * gives_way - any(lane.turn == "left" for lane in chain)


def _in_the_shadow(
    chain: tuple[int, ...], length_m: float, lanes: LaneMap, sight: Sight, screens: Sequence[Track]
) -> tuple[Track, Intent] | None:
    """The edge of the view is a shadow too. None behind a vehicle in the same lane, which would have to pass first."""
    stations = np.arange(length_m, max(length_m - _UPSTREAM_M, 0), -_SPACING_M)
    if len(stations) < _CAR_ROWS:
        return None
    points = lanes.trace(chain, stations[::-1])[::-1].copy()
    view = look(sight, points, _CAR_M[2])
    if length_m < _SEEN_ENOUGH_M and math.hypot(*points[-1, :2]) > _EDGE_OF_VIEW_M:
        view[-_CAR_ROWS:] = np.maximum(view[-_CAR_ROWS:], HIDDEN)
    places = points[:, :2] @ (1, 1j)
    is_taken = (view == TAKEN) | (np.abs(places[:, None] - sight.boxes[:, :2] @ (1, 1j)) < _IN_THE_LANE_M).any(axis=1)
    for screen in screens:
        is_taken &= np.abs(places - complex(screen.x, screen.y)) > screen.length / 2 + _IN_THE_LANE_M
    hidden = (view != SEEN) & ~np.logical_or.accumulate(is_taken)
    fits = np.flatnonzero(np.convolve(hidden, np.ones(_CAR_ROWS), "valid") == _CAR_ROWS)
    if not len(fits):
        return None
    row = fits[0] + 1
    east, north, _ = points[row - 1] - points[row + 1]
    yaw, speed = math.atan2(north, east), min(lanes.lanes[each].speed_limit_mps for each in chain)
    speed = speed if speed < math.inf else _UNSIGNED_MPS
    track = Track(
        -1 - lanes.lanes[chain[-1]].id, "ghost", points.item(row, 0), points.item(row, 1), yaw, *_CAR_M, yaw, speed
    )
    onward = chain + tuple(lanes.successors[chain[-1]][:1])
    return track, Intent(0, onward, _PROBABILITY, speed, gives_way=0.3, course=yaw, station_m=stations[row])


def maybe_standing(tracks: Sequence[Track], our_mps: float) -> list[Track]:
    """A range's error shrinks as we come nearer, so a parked vehicle seems to move at a share of our speed."""
    return [track for track in tracks if track.speed <= min(_STANDS_MPS + _SEEMING_SHARE * our_mps, _DRIVES_MPS)]


def hidden_walkers(
    goal: Goal, standing: Sequence[Track], lanes: LaneMap, sight: Sight, vehicle: Vehicle, settings: PlannerSettings
) -> list[Walker]:
    """Beyond each tall vehicle that is `standing` beside the goal, and in the nearest shadow on each crossing."""
    spots = [(spot, _WALKING_MPS) for track in standing for spot in _corners_beyond(track, goal)]
    for lane in lanes.lanes:
        if lane.kind == "crossing" and lane.signal != "red" and abs(lane.centre[0]).max() < _AHEAD_M:
            spots.append((lane.centre[0] + _ACROSS * (lane.centre[-1] - lane.centre[0]), _RUNNING_MPS))
    walkers, pedals = [], Pedals.urgent(vehicle)
    for points, pace_mps in spots:
        view = look(sight, points, _WALKER_M[2])
        if not (view == HIDDEN).any():
            continue
        stations, offsets = goal.reference.locate(points, _AHEAD_M)
        apart_m = np.where(view == HIDDEN, np.abs(offsets), np.inf)
        row = apart_m.argmin()
        # A shadow that covers the lane as well is that of something ahead, which hides nobody from itself.
        screened = (view[np.abs(offsets) < vehicle.width_m / 2] != SEEN).any()
        if apart_m[row] < _NEAR_M and vehicle.front_m < stations[row] < _AHEAD_M and not screened:
            # Slow enough that the car either is past before the walker reaches it, or can stop.
            walks_s = (apart_m[row] - vehicle.width_m / 2 - _WALKER_M[0] / 2) / pace_mps
            speed_mps = max(
                2 * pedals.braking * (walks_s - pedals.lost_s(settings.reaction_s)), settings.creep_speed_mps
            )
            yaw = goal.reference.heading[int(stations[row])] - math.copysign(math.pi / 2, offsets[row])
            track = Track(-1, "ghost", points.item(row, 0), points.item(row, 1), yaw, *_WALKER_M, yaw, pace_mps)
            walkers.append(Walker(track, float(stations[row]), speed_mps))
    return walkers


def _corners_beyond(track: Track, goal: Goal) -> Iterator[Array]:
    if track.height <= _WALKER_M[2] or track.label == "pedestrian" or track.width < 1:
        return
    (station,), (offset,) = goal.reference.locate(np.array([[track.x, track.y]]), _AHEAD_M).tolist()
    if 1 + track.width / 2 < abs(offset) < _NEAR_M + track.width / 2 and -track.length < station < _AHEAD_M:
        along = np.exp(1j * goal.reference.heading[max(int(station), 0)])
        turn = np.exp(1j * track.yaw) / along
        length = abs(turn.real) * track.length + abs(turn.imag) * track.width
        width = abs(turn.imag) * track.length + abs(turn.real) * track.width
        inwards = -np.sign(offset) * (width / 2 - _WALKER_M[0] * np.array([0.5, 1.5, 2.5]))
        yield (complex(track.x, track.y) + along * (length / 2 + _WALKER_M[0] + 1j * inwards))[:, None].view(float)


def walker_speeds(walkers: Sequence[Walker], vehicle: Vehicle, reaction_s: float) -> Array:
    """At each of STATIONS_M. A walker's speed holds from where the car could last stop for it."""
    speeds, pedals = np.full(len(STATIONS_M), np.inf), Pedals.urgent(vehicle)
    for _, station_m, speed_mps in walkers:
        meets_m = station_m - vehicle.front_m
        stops_m = speed_mps * pedals.lost_s(reaction_s) + speed_mps**2 / (2 * pedals.braking) + _WALKER_M[0]
        rows = slice(max(int(meets_m - stops_m), 0), int(meets_m) + 1)
        speeds[rows] = np.minimum(speeds[rows], speed_mps)
    return speeds
