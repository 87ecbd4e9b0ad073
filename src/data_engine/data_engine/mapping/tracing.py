"""From scattered sightings along a road to smooth curves, with an offset for each metre of its spine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from data_engine.mapping.spine import STEP_M, Spine, runs
from lanestack_core.arrays import Array

_SPREAD_M, _DISTINCT_M = 0.15, 0.5
_LEAST_SUPPORT = 0.08  # in a row, where one drive's clear view gives about 1
_GATE_M, _GATE_SLOPE, _LONGEST_GAP_M = 0.35, 0.03, 15
_FOLLOWING = 0.25
_NARROWEST_M = 1.6  # of two curves that run nearer than this, the weaker is the other seen wrongly
_SHORTEST_M, _LEAST_TOTAL = 8, 3.0
_STIFFNESS = 2e3


@dataclass(frozen=True, eq=False)
class Curve:
    """(N,) offsets for the metres from `first`, and their (N,) support, which is 0 where the curve bridges a gap."""

    first: int
    offsets_m: Array
    support: Array

    @property
    def rows(self) -> slice:
        return slice(self.first, self.first + len(self.offsets_m))

    @property
    def stations_m(self) -> Array:
        return self.first + np.arange(len(self.offsets_m), dtype=float)

    def part(self, own: slice) -> "Curve":
        return Curve(self.first + own.start, self.offsets_m[own], self.support[own])

    def everywhere(self, count: int) -> Array:
        """The offsets at all of a road's rows, with NaN beyond the curve."""
        offsets_m = np.full(count, np.nan)
        offsets_m[self.rows] = self.offsets_m
        return offsets_m


class Votes:
    """A raster of one road, with a row for each metre."""

    def __init__(self, spine: Spine, half_width_m: float) -> None:
        self._spine, self._middle = spine, round(half_width_m / STEP_M)
        self._cells = np.zeros((int(spine.length_m) + 1, 2 * self._middle + 1), np.float32)

    def __len__(self) -> int:
        return len(self._cells)

    def add(self, stations_m: Array, offsets_m: Array, weights: Array) -> None:
        """A polyline that runs along the road, with its weights at its points."""
        order = np.argsort(stations_m)
        rows = np.arange(max(np.ceil(stations_m.min()), 0), min(stations_m.max(), len(self) - 1) + 1e-6, dtype=int)
        offsets_m, weights = (np.interp(rows, stations_m[order], each[order]) for each in (offsets_m, weights))
        columns, beyond = np.divmod(offsets_m / STEP_M + self._middle, 1)
        inside = (columns >= 0) & (columns < 2 * self._middle)
        for step, share in enumerate((1 - beyond, beyond)):
            self._cells[rows[inside], columns[inside].astype(int) + step] += (weights * share)[inside]

    def curves(self) -> list[Curve]:
        """The strongest first."""
        traced = sorted(_traced(self._peaks()), key=lambda curve: -curve.support.sum())
        kept: list[Curve] = []
        for curve in traced:
            others_m = np.reshape([other.everywhere(len(self))[curve.rows] for other in kept], (-1, len(curve.support)))
            for own in runs(~(np.abs(others_m - curve.offsets_m) < _NARROWEST_M).any(axis=0)):
                seen = own.start + np.flatnonzero(curve.support[own])
                if len(seen) >= _SHORTEST_M and curve.support[own].sum() >= _LEAST_TOTAL:
                    kept.append(fair(curve.part(slice(seen[0], seen[-1] + 1)), self._spine))
        return kept

    def _peaks(self) -> list[Array]:
        """For each row, (K, 2) offsets and their support."""
        reach = round(_DISTINCT_M / STEP_M)
        bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) * STEP_M / _SPREAD_M) ** 2)[None]
        density = cv2.filter2D(self._cells, -1, bell, borderType=cv2.BORDER_CONSTANT)
        is_peak = (density == cv2.dilate(density, np.ones_like(bell, np.uint8))) & (density > _LEAST_SUPPORT)
        rows, columns = np.nonzero(is_peak[:, 1:-1])
        before, at, after = (np.log(density[rows, columns + step] + 1e-9) for step in range(3))
        offsets_m = (columns + 1 - self._middle + (after - before) / (4 * at - 2 * before - 2 * after + 1e-9)) * STEP_M
        return np.split(np.column_stack([offsets_m, np.exp(at)]), rows.searchsorted(np.arange(1, len(self))))


def _traced(peaks: Sequence[Array]) -> list[Curve]:
    """Each curve takes the peak nearest to where it expects one. All sway together, since it is the spine that weaves.

    Beyond that sway a curve follows slowly, so a stray that leaves it at an angle does not take it along.
    """
    found: list[list[tuple[int, float, float]]] = []
    expected_m: dict[int, float] = {}
    for row, own in enumerate(peaks):
        expected_m = {index: at for index, at in expected_m.items() if row - found[index][-1][0] <= _LONGEST_GAP_M}
        free, moves, steps = own.tolist(), {}, []
        for index in sorted(expected_m, key=lambda index: -len(found[index])):
            (last_row, last_m, _), apart_m = found[index][-1], [abs(at - expected_m[index]) for at, _ in free]
            if free and min(apart_m) < _GATE_M + _GATE_SLOPE * (row - last_row):
                offset_m, support = free.pop(apart_m.index(min(apart_m)))
                found[index].append((row, offset_m, support))
                moves[index] = offset_m - expected_m[index]
                steps += [(offset_m - last_m, support)] * (last_row == row - 1)
        steps_m, weights = np.reshape(steps, (-1, 2)).T
        sway_m = float(steps_m @ weights / (weights.sum() + _LEAST_SUPPORT))
        expected_m = {
            index: at + sway_m + _FOLLOWING * (moves.get(index, sway_m) - sway_m) for index, at in expected_m.items()
        }
        for offset_m, support in free:
            expected_m[len(found)] = offset_m
            found.append([(row, offset_m, support)])
    return [_filled(np.array(points)) for points in found if len(points) >= _SHORTEST_M]


def _filled(points: Array) -> Curve:
    rows = (points[:, 0] - points[0, 0]).astype(int)
    support = np.bincount(rows, points[:, 2])
    return Curve(int(points[0, 0]), np.interp(np.arange(len(support)), rows, points[:, 1]), support)


def fair(curve: Curve, spine: Spine) -> Curve:
    """Near its offsets, with a curvature on the ground that changes slowly however the spine weaves."""
    count = len(curve.offsets_m)
    middle = spine.places(curve.stations_m, np.zeros(count))
    left = spine.places(curve.stations_m, np.ones(count)) - middle
    third = sparse.diags([-1.0, 3.0, -3.0, 1.0], range(4), (count - 3, count))
    # Only what is across the curve counts, since its points lie closer together on the inside of a bend.
    across = [sparse.diags(axis[1:-2] + axis[2:-1]) @ third / 2 for axis in left.T]
    bending = across[0] @ sparse.diags(left[:, 0]) + across[1] @ sparse.diags(left[:, 1])
    bent = across[0] @ middle[:, 0] + across[1] @ middle[:, 1]
    weights = trust = np.minimum(curve.support, 2) + 1e-3
    for _ in range(3):
        stiff = _STIFFNESS * bending.T
        offsets_m = spsolve((sparse.diags(trust) + stiff @ bending).tocsc(), trust * curve.offsets_m - stiff @ bent)
        trust = weights / (1 + ((offsets_m - curve.offsets_m) / _SPREAD_M) ** 2)
    return replace(curve, offsets_m=offsets_m)
