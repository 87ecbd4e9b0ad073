"""A road's lines, from what all its drives saw, and the borders of its lanes, which go on where there is no line."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from data_engine.mapping.alignment import Placed
from data_engine.mapping.markings import marking_at
from data_engine.mapping.openings import without_openings
from data_engine.mapping.roads import Road, Run
from data_engine.mapping.spine import runs
from data_engine.mapping.surface import Surface
from data_engine.mapping.tracing import Curve, Votes
from data_engine.mapping.vector_map import MapLine
from lanestack_core.arrays import Array

_SHARP_M = 12.0  # a sighting counts half at this range
_CLEAR_VIEW_M = 8.0  # the weighted length of road over which one drive sees a place
_AHEAD_M = 25.0
_IN_VIEW_M, _AGREEMENT = 5.0, 0.25  # of the drives that pass so near, this share must have seen a line
_HALF_LANE_M, _OWN_LINE_M = 1.75, (0.0, 3.2)
_ASSUMED_SUPPORT = 0.25
_SHORTEST_M = 8
_CERTAIN_SUPPORT = 0.6  # gives a confidence of 63%


def trace_road(road: Road, drives: Sequence[Placed], surface: Surface) -> tuple[list[Curve], list[Curve]]:
    """Its lines, and its borders."""
    spine = road.ribbon.spine
    votes = Votes(spine, road.ribbon.half_width_m)
    for number in sorted({run.drive for run in road.runs}):
        for sighting in _sightings(road, drives[number], [run for run in road.runs if run.drive == number], surface):
            votes.add(*sighting)
    paths_m = np.array([run.everywhere(len(votes)) for run in road.runs])
    lines = [curve for curve in votes.curves() if _is_agreed(curve, paths_m)]

    votes, lines_m = (
        Votes(spine, road.ribbon.half_width_m),
        np.reshape([each.everywhere(len(votes)) for each in lines], (-1, len(votes))),
    )
    for line in lines:
        votes.add(line.stations_m, line.offsets_m, np.ones(len(line.support)))
    for path_m in paths_m:
        for side in (1, -1):
            _add_missing_border(votes, path_m, side, lines_m)
    return without_openings(road.ribbon, lines), votes.curves()


def map_lines(road: Road, lines: Sequence[Curve], surface: Surface, first_id: int) -> list[MapLine]:
    found: list[MapLine] = []
    for line in lines:
        points = surface.lift(road.ribbon.spine.places(line.stations_m, line.offsets_m))
        confidence = -np.expm1(-uniform_filter1d(line.support, 7).clip(0) / _CERTAIN_SUPPORT)
        for part in runs(np.isfinite(points[:, 2])):
            if part.stop - part.start >= _SHORTEST_M:
                markings = Counter(marking_at(road.ribbon, line, each) for each in line.stations_m[part][::10])
                found.append(
                    MapLine(first_id + len(found), points[part], confidence[part], markings.most_common()[0][0])
                )
    return found


def _sightings(road: Road, drive: Placed, own: Sequence[Run], surface: Surface) -> Iterator[tuple[Array, Array, Array]]:
    """The stations, offsets and weights of the lanes that a drive saw of this road."""
    sightings, passage, spine = drive.source.sightings, drive.source.passage, road.ribbon.spine
    from_m = passage.stations_m[sightings.keyframes]
    for run in own:
        ends_m = run.first_m, run.first_m + len(run.stations_m)
        near = sightings[(from_m > ends_m[0] - _AHEAD_M) & (from_m < ends_m[1])]
        for index, places, ranges_m in near.on(surface, drive.keyframes, passage.motion.mount):
            driven_m = passage.stations_m[near.keyframes[index]] + ranges_m
            within = (driven_m >= ends_m[0] - 2) & (driven_m <= ends_m[1] + 2)
            if within.sum() > 1:
                weights = near.shares_m[index] / _CLEAR_VIEW_M / (1 + (ranges_m[within] / _SHARP_M) ** 2)
                yield *spine.locate(places[within]), weights


def _is_agreed(line: Curve, paths_m: Array) -> bool:
    passing = (np.abs(paths_m[:, line.rows] - line.offsets_m) < _IN_VIEW_M).sum(axis=0).clip(1)
    return bool(line.support.sum() >= _AGREEMENT * passing.sum())


def _add_missing_border(votes: Votes, path_m: Array, side: int, lines_m: Array) -> None:
    """Where a drive has no line on one side, its lane goes on as far from it as it was before and after."""
    aside_m, rows = side * (lines_m - path_m), np.arange(len(path_m), dtype=float)
    nearest_m = np.where((aside_m > _OWN_LINE_M[0]) & (aside_m < _OWN_LINE_M[1]), aside_m, np.inf).min(
        axis=0, initial=np.inf
    )
    known = np.isfinite(nearest_m)
    usual_m = np.interp(rows, rows[known], nearest_m[known].clip(1.2, 2.3)) if known.any() else _HALF_LANE_M
    offsets_m = path_m + side * usual_m
    for gap in runs(np.isfinite(path_m) & ~known):
        votes.add(rows[gap], offsets_m[gap], np.full(gap.stop - gap.start, _ASSUMED_SUPPORT))
