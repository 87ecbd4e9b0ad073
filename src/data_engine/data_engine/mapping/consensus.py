"""Links that can all be true at once. The arms of a crossroads look alike, but a drive was on only one of them."""

import cmath
import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from data_engine.mapping.matching import drift_m
from data_engine.mapping.pose_graph import Link

_REACH_M = 500.0  # of odometry, beyond which it contradicts little
_SAME_RUN_M, _ASKEW_RAD = 2.0, 0.3
_EVERY, _FEW = 5, 3  # links


class _Spot(NamedTuple):
    """The map has no drive, and since it does not drift, all its stations are 0."""

    drive: int | None
    station_m: float


class _Step(NamedTuple):
    """To a spot, into whose drive's frame `turn` and `shift` take a place x + iy."""

    spot: _Spot
    turn: complex
    shift: complex


_Bridges = dict[int | None, list[tuple[float, _Step]]]  # by drive, each with the station that it leaves from


def consistent(links: Sequence[Link]) -> list[Link]:
    """Runs of links are taken from the best recognised down, unless those taken so far put their ground elsewhere."""
    bridges: _Bridges = defaultdict(list)
    kept: set[Link] = set()
    for run in sorted(_runs(links), key=lambda run: -sum(link.tie.information for link in run) / (len(run) + _FEW)):
        if _fits(run[len(run) // 2], bridges):
            kept.update(run)
            for link in run[::_EVERY]:
                (ours, theirs), turn, shift = _spots(link), link.tie.turn, link.tie.shift
                bridges[ours.drive].append((ours.station_m, _Step(theirs, turn, shift)))
                bridges[theirs.drive].append((theirs.station_m, _Step(ours, 1 / turn, -shift / turn)))
    return [link for link in links if link in kept]


def _runs(links: Sequence[Link]) -> Iterator[list[Link]]:
    """Of consecutive links that lay two drives on one another in the same way."""
    run: list[Link] = []
    for link in links:
        if run and not _goes_on(run[-1], link):
            yield run
            run = []
        run.append(link)
    yield from [run] * bool(run)


def _goes_on(last: Link, link: Link) -> bool:
    same_drives = (last.ours.drive, last.theirs.drive) == (link.ours.drive, link.theirs.drive)
    return same_drives and _agrees(link, last.tie.turn, last.tie.shift, _SAME_RUN_M)


def _agrees(link: Link, turn: complex, shift: complex, within_m: float) -> bool:
    apart_m = abs((link.tie.turn - turn) * link.place + link.tie.shift - shift)
    return apart_m < within_m and abs(cmath.phase(link.tie.turn / turn)) < _ASKEW_RAD


def _spots(link: Link) -> tuple[_Spot, _Spot]:
    theirs = _Spot(link.theirs.drive, 0.0 if link.theirs.drive is None else link.tie.reference_m)
    return _Spot(link.ours.drive, link.tie.station_m), theirs


def _fits(link: Link, bridges: _Bridges) -> bool:
    """By the way between its ends that has the least odometry, if there is one."""
    (start, goal), order, reached = _spots(link), count(), set[_Spot]()
    queue = [(0.0, next(order), _Step(start, 1, 0))]
    while queue:
        driven_m, _, (spot, turn, shift) = heapq.heappop(queue)
        if spot == goal:
            return _agrees(link, turn, shift, drift_m(driven_m))
        if spot not in reached:
            reached.add(spot)
            to_goal = [(goal.station_m, _Step(goal, 1, 0))] * (spot.drive == goal.drive)
            for station_m, step in bridges[spot.drive] + to_goal:
                if (further_m := driven_m + abs(station_m - spot.station_m)) < _REACH_M:
                    onward = _Step(step.spot, step.turn * turn, step.turn * shift + step.shift)
                    heapq.heappush(queue, (further_m, next(order), onward))
    return True
