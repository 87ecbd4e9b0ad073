"""A road's lanes: the room between its borders, cut into sections, and running the way that drives went."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from data_engine.mapping.markings import marking_at
from data_engine.mapping.roads import Road
from data_engine.mapping.surface import Surface
from data_engine.mapping.tracing import Curve
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import Lanelet, Marking

_WIDTHS_M = 2.2, 5.5
_SECTION_M, _SHORTEST_M = 20, 4
_ON_A_LINE_M = 0.5
_CORNER_M, _CROSSING = 5, 0.15  # a drive that cuts a corner is in the oncoming lane for less, or at more of a slope

Pair = tuple[int, int]  # a lane's borders, on the spine's right and then on its left


def lay_lanes(
    road: Road, lines: Sequence[Curve], borders: Sequence[Curve], surface: Surface, first_id: int
) -> list[Lanelet]:
    """Lanelets share their points with their neighbours and successors, and have no links yet."""
    count, spine = int(road.ribbon.spine.length_m) + 1, road.ribbon.spine
    borders_m = np.reshape([_stretched(border, count) for border in borders], (-1, count))
    sections = [(rows, _pairs(borders_m[:, rows])) for rows in _sections([*borders, *lines])]
    driven = _driven_ways(road, borders_m, sections)
    found: list[Lanelet] = []
    for rows, pairs in sections:
        stations_m, used = np.arange(rows.start, rows.stop, dtype=float), {border for pair in pairs for border in pair}
        points = {border: surface.lift(spine.places(stations_m, borders_m[border, rows])) for border in used}
        markings = {border: _marking(road, lines, stations_m, borders_m[border, rows]) for border in used}
        for pair, way in _ways(pairs, driven, markings).items():
            right, left = pair[::way]
            lanelet = Lanelet(first_id + len(found), points[left][::way], points[right][::way])
            if np.isfinite(lanelet.centre).all():
                found.append(replace(lanelet, left_marking=markings[left], right_marking=markings[right]))
    return found


def _sections(curves: Sequence[Curve]) -> Iterator[slice]:
    """Rows, of which the last is the next section's first. They are cut where a curve begins or ends."""
    cuts: list[int] = []
    for cut in sorted({end for curve in curves for end in (curve.first, curve.rows.stop - 1)}):
        if not cuts or cut - cuts[-1] >= _SHORTEST_M:
            cuts.append(cut)
    for first, last in pairwise(cuts):
        for start, stop in pairwise(np.linspace(first, last, -((first - last) // _SECTION_M) + 1).round().astype(int)):
            yield slice(int(start), int(stop) + 1)


def _stretched(border: Curve, count: int) -> Array:
    """`everywhere`, and on to a cut that stands in for its own end."""
    rows = np.arange(count)
    near = (rows > border.first - _SHORTEST_M) & (rows < border.rows.stop - 1 + _SHORTEST_M)
    return np.where(near, np.interp(rows, border.stations_m, border.offsets_m), np.nan)


def _pairs(borders_m: Array) -> list[Pair]:
    """From the spine's right to its left."""
    whole = np.flatnonzero(np.isfinite(borders_m).all(axis=1))
    ordered = whole[np.argsort(borders_m[whole].mean(axis=1))].tolist()
    widths_m = {(right, left): borders_m[left] - borders_m[right] for right, left in pairwise(ordered)}
    return [pair for pair, own in widths_m.items() if _WIDTHS_M[0] < own.mean() < _WIDTHS_M[1] and own.min() > 1]


def _driven_ways(road: Road, borders_m: Array, sections: Sequence[tuple[slice, list[Pair]]]) -> Counter[Pair]:
    """The metres that were driven along the spine between two borders, less those against it."""
    metres: Counter[Pair] = Counter()
    for run in road.runs:
        path_m = run.everywhere(borders_m.shape[1])
        for rows, pairs in sections:
            for right, left in pairs:
                inside = (borders_m[right, rows] < path_m[rows]) & (path_m[rows] < borders_m[left, rows])
                along = np.abs(np.gradient(path_m[rows] - borders_m[right, rows])) < _CROSSING
                metres[right, left] += run.way * int((inside & along).sum())
    return metres


def _ways(pairs: Sequence[Pair], driven: Counter[Pair], markings: dict[int, Marking]) -> dict[Pair, int]:
    """A lane that nobody drove runs as the one beyond its dashed line does, unless that may be the centre line."""
    ways = {pair: 1 if driven[pair] > 0 else -1 for pair in pairs if abs(driven[pair]) >= _CORNER_M}
    if len(pairs) > 2:
        for known, other in [*pairwise(pairs), *pairwise(pairs[::-1])]:
            if known in ways and any(markings[border] == "dashed" for border in {*known} & {*other}):
                ways.setdefault(other, ways[known])
    return {pair: ways[pair] for pair in pairs if pair in ways}


def _marking(road: Road, lines: Sequence[Curve], stations_m: Array, offsets_m: Array) -> Marking:
    for line in lines:
        apart_m = np.abs(np.interp(stations_m, line.stations_m, line.offsets_m, np.inf, np.inf) - offsets_m)
        if (apart_m < _ON_A_LINE_M).mean() > 0.5:
            return marking_at(road.ribbon, line, stations_m.mean())
    return "none"
