"""Which lanelet follows which. Shared points say so along a road, and the drives say so between roads."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from data_engine.mapping.spine import smoothed
from data_engine.mapping.surface import Surface
from data_engine.odometry.pose_track import PoseTrack
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import Lanelet, Turn

_SHORTEST_M, _LONGEST_M = 3.0, 150.0  # of a connector
_TURN_RAD = 0.6
_LIMIT_STEP_MPS, _LEAST_LIMIT_MPS = 10 / 3.6, 20 / 3.6
_LIMIT_REACH = 6  # lanelets
_ALIGNED = 0.7


@dataclass(frozen=True)
class _Visit:
    """A drive comes into a section by one lanelet's start, and leaves it by the end of that or one abreast."""

    entered: int
    entered_m: float
    left: int
    left_m: float


@dataclass(frozen=True, eq=False)
class _Path:
    """A drive's (N, 2) places and (N,) speeds, a metre apart."""

    places: Array
    speeds_mps: Array


def connect(lanelets: Sequence[Lanelet], tracks: Sequence[PoseTrack], surface: Surface) -> tuple[Lanelet, ...]:
    """With links, a connector for each turn that was driven, and the highest speed driven as the limit."""
    paths = [path for track in tracks if (path := _path(track))]
    by_id, next_id = {each.id: each for each in _linked(lanelets)}, max((each.id for each in lanelets), default=0) + 1
    connectors: dict[tuple[int, int], Lanelet] = {}
    for path in paths if lanelets else ():
        last = None
        for visit in _visits(by_id, path):
            if last and visit.entered not in by_id[last.left].successors:
                if visit.entered_m - last.left_m < _SHORTEST_M:
                    continue
                ends = last.left, visit.entered
                if ends not in connectors and visit.entered_m - last.left_m < _LONGEST_M:
                    along_m = np.linspace(last.left_m, visit.entered_m, round(visit.entered_m - last.left_m) + 1)
                    places = polyline.points_at(path.places, along_m)
                    connectors[ends] = _connector(
                        next_id + len(connectors), *map(by_id.__getitem__, ends), places, surface
                    )
            last = visit
    return _with_limits(_linked([*lanelets, *connectors.values()]), paths)


def _path(track: PoseTrack) -> _Path | None:
    stations_m, wanted_m = polyline.stations(track.positions[:, :2]), np.arange(0.0, track.stations_m[-1])
    wanted_m = wanted_m[wanted_m <= stations_m[-1]]
    if len(wanted_m) < _SHORTEST_M:
        return None
    times_s = np.interp(wanted_m, stations_m, (track.stamps_ns - track.stamps_ns[0]) * 1e-9)
    return _Path(polyline.points_at(track.positions[:, :2], wanted_m), 1 / np.gradient(times_s))


def _linked(lanelets: Sequence[Lanelet]) -> list[Lanelet]:
    def gate(lanelet: Lanelet, end: int) -> bytes:
        return bytes(lanelet.left[end].tobytes() + lanelet.right[end].tobytes())

    starting, ending = defaultdict(list), defaultdict(list)
    for each in lanelets:
        starting[gate(each, 0)].append(each.id)
        ending[gate(each, -1)].append(each.id)
    by_left, by_right = ({getattr(each, side).tobytes(): each.id for each in lanelets} for side in ("left", "right"))
    return [
        replace(
            each,
            successors=tuple(starting[gate(each, -1)]),
            predecessors=tuple(ending[gate(each, 0)]),
            left_neighbour=by_right.get(each.left.tobytes()),
            right_neighbour=by_left.get(each.right.tobytes()),
        )
        for each in lanelets
    ]


def _visits(by_id: dict[int, Lanelet], path: _Path) -> Iterator[_Visit]:
    """In the order driven. A section that the drive joins or leaves half way is not among them."""
    tree, crossings = KDTree(path.places[:-1]), []
    for lanelet in by_id.values():
        for is_start, end in ((True, 0), (False, -1)):
            left, right = complex(*lanelet.left[end, :2]), complex(*lanelet.right[end, :2])
            for row in tree.query_ball_point(lanelet.centre[end, :2], abs(left - right)):
                before, after = (path.places[row : row + 2] @ (1, 1j) - right) / (left - right)
                if before.imag > 0 >= after.imag and 0 <= after.real <= 1:
                    crossings.append((row + before.imag / (before.imag - after.imag), is_start, lanelet.id))
    entered: dict[int, float] = {}
    for station_m, is_start, id in sorted(crossings):
        if is_start:
            entered[id] = station_m
        elif own := [each for each in _abreast(by_id, id) if each in entered]:
            first = max(own, key=entered.__getitem__)
            if station_m - entered[first] < 2 * by_id[id].length_m:
                yield _Visit(first, entered[first], id, station_m)


def _abreast(by_id: dict[int, Lanelet], id: int) -> list[int]:
    found = [id]
    for each in found:
        beside = by_id[each].left_neighbour, by_id[each].right_neighbour
        found += [other for other in beside if other is not None and other not in found]
    return found


def _connector(id: int, before: Lanelet, after: Lanelet, places: Array, surface: Surface) -> Lanelet:
    """Along the (N, 2) places that were driven, and drawn over to the corners at either end."""
    places = smoothed(places, 2.0)
    left, share = polyline.normals(places), np.linspace(0, 1, len(places))[:, None]
    half_m, borders = np.linalg.norm(before.left[-1] - before.right[-1]) / 2, []
    for side, first, last in ((1, before.left[-1], after.left[0]), (-1, before.right[-1], after.right[0])):
        border = places + side * half_m * left
        border += (1 - share) * (first[:2] - border[0]) + share * (last[:2] - border[-1])
        borders.append(np.vstack([first, surface.lift(border[1:-1]), last]))
    angle = float(np.angle(complex(*left[-1]) / complex(*left[0])))
    turn: Turn = "straight" if abs(angle) < _TURN_RAD else "left" if angle > 0 else "right"
    return Lanelet(id, borders[0], borders[1], turn=turn)


def _with_limits(lanelets: Sequence[Lanelet], paths: Sequence[_Path]) -> tuple[Lanelet, ...]:
    """Lanes abreast share a limit, and so do those near one another on a road, since drives slow for traffic."""
    if not paths:
        return tuple(lanelets)
    tree, speeds_mps = (
        KDTree(np.vstack([each.places for each in paths])),
        np.hstack([each.speeds_mps for each in paths]),
    )
    lefts, fastest_mps = np.vstack([polyline.normals(each.places) for each in paths]), {}
    for lanelet in lanelets:
        middle = len(lanelet.centre) // 2
        across = (lanelet.left - lanelet.right)[middle, :2]
        near = np.array(tree.query_ball_point(lanelet.centre[middle, :2], 0.6 * np.hypot(*across)), int)
        near = near[lefts[near] @ across > _ALIGNED * np.hypot(*across)]
        fastest_mps[lanelet.id] = speeds_mps[near].max(initial=0)
    by_id = {each.id: each for each in lanelets}
    for _ in range(_LIMIT_REACH):
        fastest_mps = {id: max(fastest_mps[other] for other in _around(by_id, id)) for id in by_id}
    limits_mps = np.ceil(np.array(list(fastest_mps.values())) / _LIMIT_STEP_MPS) * _LIMIT_STEP_MPS
    return tuple(
        replace(each, speed_limit_mps=max(float(own), _LEAST_LIMIT_MPS))
        for each, own in zip(lanelets, limits_mps, strict=True)
    )


def _around(by_id: dict[int, Lanelet], id: int) -> list[int]:
    own = by_id[id]
    linked = [each for each in own.successors + own.predecessors if own.turn == by_id[each].turn == "none"]
    return _abreast(by_id, id) + linked
