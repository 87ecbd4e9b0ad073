"""Coarse alignment: where along a reference a run of ground may lie, in either direction, with no hint.

Each piece of the run is correlated with all of the reference. Dynamic programming then finds the chains of places that
are as far apart as the pieces, that bend as they do, and that look most like them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest
from itertools import pairwise
from operator import attrgetter

import cv2
import numpy as np

from data_engine.mapping.likeness import Features, line_likeness, texture_likeness
from data_engine.mapping.ribbon import Ribbon, offsets_within
from data_engine.mapping.spine import STEP_M, Spine
from lanestack_core.arrays import Array

PIECE_M, PIECE_HALF_WIDTH_M = 6.0, 6.0
LINE_WEIGHT = 4.0  # against the texture's standard deviations
_CELL_M = 2 * STEP_M
_SECTION_M = 500.0  # of the reference at a time
_SLACK = np.ones((3, 5), np.uint8)  # cells along and across, from one piece to the next
_CHANCE = 2.5  # what a piece scores by luck, with that slack
_BEND_OVER_M, _BEND_RAD, _WORST_BEND = 12.0, 0.05, 4.0
_CHAINS, _DISTINCT_M = 4, 1.5


@dataclass(frozen=True, eq=False)
class Chain:
    """The (N,) stations of consecutive pieces, and their (N,) stations and offsets on the reference."""

    score: float
    stations_m: Array
    reference_m: Array
    offsets_m: Array


def find_chains(ribbon: Ribbon, stations_m: Array, reference: Ribbon, apart_m: float = 0.0) -> list[Chain]:
    """The best few in each direction, for pieces at (N,) stations PIECE_M apart.

    Places within `apart_m` of their own are left out.
    """
    along_m, across_m = offsets_within(PIECE_M / 2 + 2)[:, None], offsets_within(PIECE_HALF_WIDTH_M)
    margin = round(2 / _CELL_M)
    pieces = [Features.of(ribbon.sample(each + along_m, across_m)).halved()[margin:-margin] for each in stations_m]
    chains: dict[int, list[Chain]] = {1: [], -1: []}
    for first_m in np.arange(0, reference.spine.length_m, _SECTION_M):
        last_m = min(first_m + _SECTION_M + len(pieces) * PIECE_M, reference.spine.length_m)
        rows_m, offsets_m = np.arange(first_m, last_m, _CELL_M), offsets_within(reference.half_width_m)[::2]
        padded_m = first_m - PIECE_M / 2 + np.arange(2 * len(rows_m) + round(PIECE_M / STEP_M)) * STEP_M
        cells = reference.sample(padded_m[:, None], offsets_within(reference.half_width_m + PIECE_HALF_WIDTH_M))
        wide, bends = Features.of(cells).halved(), _bend(reference.spine, rows_m)
        for way, found in chains.items():
            scores = []
            for station_m, piece in zip(stations_m, pieces, strict=True):
                turned = piece[::way, ::way]
                score = texture_likeness(wide, turned, 4) + LINE_WEIGHT * line_likeness(wide, turned) - _CHANCE
                unlike = np.minimum(((way * bends - _bend(ribbon.spine, station_m)) / _BEND_RAD) ** 2 / 2, _WORST_BEND)
                unlike[np.abs(rows_m - station_m) < apart_m] = 1e6
                scores.append((score - unlike[:, None].astype(np.float32))[::way])
            for total, which, rows, columns in _best_paths(scores):
                found.append(Chain(total, stations_m[which], rows_m[::way][rows], offsets_m[columns]))
    best = [chain for found in chains.values() for chain in nlargest(_CHAINS, found, attrgetter("score"))]
    return sorted(best, key=attrgetter("score"), reverse=True)


def _bend(spine: Spine, stations_m: Array) -> Array:
    rows = np.rint(np.add.outer([-_BEND_OVER_M, _BEND_OVER_M], stations_m) / STEP_M).astype(int)
    behind, ahead = spine.headings[rows.clip(0, len(spine.points) - 1)]
    return np.asarray(ahead - behind)


def _best_paths(scores: list[Array]) -> Iterator[tuple[float, Array, Array, Array]]:
    """Local alignments, which may begin and end at any piece: the score of each, and its pieces, rows and columns."""
    stride, totals = round(PIECE_M / _CELL_M), np.array(scores)
    for earlier, later in pairwise(totals):
        later[stride:] += np.maximum(cv2.dilate(earlier, _SLACK)[:-stride], 0)
    (along, across), near = np.array(_SLACK.shape) // 2, round(_DISTINCT_M / _CELL_M)
    ends = totals.copy()
    for _ in range(_CHAINS):
        piece, row, column = map(int, np.unravel_index(ends.argmax(), ends.shape))
        score, path = float(ends[piece, row, column]), [(piece, row, column)]
        for other, plane in enumerate(ends):
            middle, reach = row + (other - piece) * stride, near + abs(other - piece) // 2
            plane[max(middle - reach, 0) : max(middle + reach + 1, 0), max(column - reach, 0) : column + reach + 1] = 0
        while piece and row >= stride:
            top, left = max(row - stride - along, 0), max(column - across, 0)
            window = totals[piece - 1, top : row - stride + along + 1, left : column + across + 1]
            if window.max() <= 0:
                break
            down, right = divmod(int(window.argmax()), window.shape[1])
            piece, row, column = piece - 1, top + down, left + right
            path.append((piece, row, column))
        if score > 0 and len(path) > 1:
            pieces, rows, columns = np.array(path[::-1]).T
            yield score, pieces, rows, columns
