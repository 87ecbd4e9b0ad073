"""Which lanelet follows which. Shared points say so along a road, and the drives say so between roads."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, permutations
from operator import attrgetter

import numpy as np
from scipy.spatial import KDTree

from data_engine.mapping.spine import smoothed
from data_engine.mapping.surface import Surface
from data_engine.odometry.pose_track import PoseTrack
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import Lanelet, Turn

_SHORTEST_M, _LONGEST_M = 3.0, 150.0  # of a connector
_TURN_RAD, _TURN_ENDS_M = 0.7, 10.0  # a new road begins where a drive has begun to turn into it
_LIMIT_STEP_MPS, _LEAST_LIMIT_MPS = 10 / 3.6, 20 / 3.6
_LIMIT_REACH = 6  # lanelets
_ALIGNED = 0.7
_STUB_M = 30.0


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
    lanelets = _welded(lanelets, paths)
    by_id, next_id = {each.id: each for each in _linked(lanelets)}, max((each.id for each in lanelets), default=0) + 1
    connectors: dict[tuple[int, int], Lanelet] = {}
    driven: set[int] = set()
    for path in paths:
        last = None
        for visit in _visits(by_id, path):
            if _is_left_to_a_connector(by_id[visit.entered], by_id[visit.left]):
                continue
            driven |= {visit.entered, visit.left}
            if last and visit.entered not in by_id[last.left].successors:
                if (gap_m := visit.entered_m - last.left_m) < _SHORTEST_M:
                    continue
                if (ends := (last.left, visit.entered)) not in connectors and gap_m < _LONGEST_M:
                    places = polyline.points_at(
                        path.places, np.linspace(last.left_m, visit.entered_m, round(gap_m) + 1)
                    )
                    left, right = _between(by_id[last.left], by_id[visit.entered], places, surface)
                    turn = _turn(path, last.left_m, visit.entered_m + _TURN_ENDS_M)
                    connectors[ends] = Lanelet(next_id + len(connectors), left, right, turn=turn)
            last = visit
    return _with_limits(_without_stubs(_linked([*lanelets, *connectors.values()]), driven), paths)


def _is_left_to_a_connector(entered: Lanelet, left: Lanelet) -> bool:
    """A change out of a lane that ends or into one that begins, or the unmarked tip of a road within a junction."""
    if entered is not left:
        return not (entered.successors and left.predecessors)
    is_tip = bool(left.successors) != bool(left.predecessors) and left.length_m < _TURN_ENDS_M
    return is_tip and "none" in (left.left_marking, left.right_marking)


def _welded(lanelets: Sequence[Lanelet], paths: Sequence[_Path]) -> list[Lanelet]:
    """Where a drive goes from one lanelet straight into another, the second's first corners become the first's last."""
    by_id, moves = {each.id: each for each in lanelets}, dict[bytes, Array]()
    for path in paths:
        for last, visit in pairwise(_visits(by_id, path)):
            before, after = by_id[last.left], by_id[visit.entered]
            corners = (before.left[-1], after.left[0]), (before.right[-1], after.right[0])
            if visit.entered_m - last.left_m > -0.5 and all(
                np.linalg.norm(end - start) < _SHORTEST_M for end, start in corners
            ):
                moves |= {
                    start.tobytes(): end
                    for end, start in corners
                    if end.tobytes() not in moves and (end != start).any()
                }

    def moved(border: Array) -> Array:
        first, last = (moves.get(point.tobytes(), point) for point in border[[0, -1]])
        return np.vstack([first, border[1:-1], last])

    return [replace(each, left=moved(each.left), right=moved(each.right)) for each in lanelets]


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


def _without_stubs(lanelets: Sequence[Lanelet], driven: set[int]) -> list[Lanelet]:
    """Short ends that nobody drove, and that lead nowhere from a fork, or come to a merge from nowhere."""
    by_id, stubs = {each.id: each for each in lanelets}, set[int]()
    for outwards, inwards in permutations((attrgetter("successors"), attrgetter("predecessors"))):
        for tip in (each for each in lanelets if not outwards(each)):
            chain = [tip]
            while chain[-1].id not in driven and len(inwards(chain[-1])) == 1:
                if sum(each.length_m for each in chain) > _STUB_M:
                    break
                if len(outwards(root := by_id[inwards(chain[-1])[0]])) > 1:
                    stubs |= {each.id for each in chain}
                    break
                chain.append(root)
    return _linked([each for each in lanelets if each.id not in stubs])


def _visits(by_id: dict[int, Lanelet], path: _Path) -> Iterator[_Visit]:
    """In the order driven. A section that it joins or leaves half way counts only as its first or last."""
    tree, crossings = KDTree(path.places[:-1]), []
    for lanelet in by_id.values():
        for is_start, end in ((True, 0), (False, -1)):
            left, right = complex(*lanelet.left[end, :2]), complex(*lanelet.right[end, :2])
            for row in tree.query_ball_point(lanelet.centre[end, :2], abs(left - right)):
                before, after = (path.places[row : row + 2] @ (1, 1j) - right) / (left - right)
                if before.imag > 0 >= after.imag and 0 <= after.real <= 1:
                    crossings.append((row + before.imag / (before.imag - after.imag), is_start, lanelet.id))
    entered: dict[int, float] = {}
    reached_m = 0.0
    for station_m, is_start, id in sorted(crossings):
        if is_start:
            entered[id] = station_m
        elif own := [each for each in _abreast(by_id, id) if each in entered]:
            first = max(own, key=entered.__getitem__)
            if station_m - entered[first] < 2 * by_id[id].length_m:
                yield _Visit(first, entered[first], id, reached_m := station_m)
        elif station_m < by_id[id].length_m + _SHORTEST_M:
            yield _Visit(id, 0.0, id, reached_m := station_m)
    last = max(entered, key=entered.__getitem__, default=None)
    if last and entered[last] > max(reached_m, len(path.places) - by_id[last].length_m) - _SHORTEST_M:
        yield _Visit(last, entered[last], last, len(path.places) - 1)


def _abreast(by_id: dict[int, Lanelet], id: int) -> list[int]:
    found = [id]
    for each in found:
        beside = by_id[each].left_neighbour, by_id[each].right_neighbour
        found += [other for other in beside if other is not None and other not in found]
    return found


def _between(before: Lanelet, after: Lanelet, places: Array, surface: Surface) -> list[Array]:
    """Both borders, along the (N, 2) places that were driven, and drawn over to the corners at either end."""
    places = smoothed(places, 2.0)
    left, share = polyline.normals(places), np.linspace(0, 1, len(places))[:, None]
    half_m, borders = np.linalg.norm(before.left[-1] - before.right[-1]) / 2, []
    for side, first, last in ((1, before.left[-1], after.left[0]), (-1, before.right[-1], after.right[0])):
        border = places + side * half_m * left
        border += (1 - share) * (first[:2] - border[0]) + share * (last[:2] - border[-1])
        borders.append(np.vstack([first, surface.lift(border[1:-1]), last]))
    return borders


def _turn(path: _Path, from_m: float, to_m: float) -> Turn:
    lefts = polyline.normals(path.places)[round(from_m) : round(to_m)] @ (1, 1j)
    angle = np.angle(lefts[1:] / lefts[:-1]).sum()
    return "straight" if abs(angle) < _TURN_RAD else "left" if angle > 0 else "right"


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
