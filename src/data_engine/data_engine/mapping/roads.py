"""The roads that the drives went along, each once: a spine, the ground beside it, and who drove where on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.spatial import KDTree

from data_engine.mapping.ribbon import GRAIN, SHADE, WEIGHT, Ribbon, offsets_within
from data_engine.mapping.spine import STEP_M, Spine, runs
from lanestack_core import polyline
from lanestack_core.arrays import Array

ROWS_A_METRE = round(1 / STEP_M)
_SAME_ROAD_M, _SAME_WAY = 16.0, 0.87  # aside, and the cosine of the angle between
_PASSED_M = 60  # a drive that is beside its own path after this far has come round again
_SHORTEST_M, _JOIN_M = 3, 5.0
_SLANT = 1 / 15  # of a spine that moves over to meet another
_VERGE_M, _BLOCK_M = 9.0, 50


@dataclass(frozen=True, eq=False)
class Run:
    """A drive's passage along a road. For each of the drive's metres from `first_m`, the road's station and offset."""

    drive: int
    first_m: int
    stations_m: Array
    offsets_m: Array

    @property
    def way(self) -> int:
        """1 along the spine, and -1 against it."""
        return 1 if self.stations_m[-1] > self.stations_m[0] else -1

    def everywhere(self, count: int) -> Array:
        """The offsets at each of the road's metres, with NaN beyond the run."""
        order = np.argsort(self.stations_m)
        return np.asarray(np.interp(np.arange(count), self.stations_m[order], self.offsets_m[order], np.nan, np.nan))


@dataclass(frozen=True, eq=False)
class Road:
    ribbon: Ribbon
    runs: Sequence[Run]


def find_roads(ribbons: Sequence[Ribbon]) -> list[Road]:
    """From the drives' ribbons, in one frame."""
    paths = [ribbon.spine.points[::ROWS_A_METRE] for ribbon in ribbons]
    spines = [Spine.through(piece) for piece in _joined(_new_pieces(paths))]
    found: list[list[Run]] = [[] for _ in spines]
    for drive, path in enumerate(paths):
        located = np.array([spine.locate(path) for spine in spines])
        aside_m = np.array([_aside_m(spine, path, *own) for spine, own in zip(spines, located, strict=True)])
        owners = np.where(np.isfinite(aside_m).any(axis=0), aside_m.argmin(axis=0), -1)
        for index, (stations_m, offsets_m) in enumerate(located):
            steady = np.abs(np.diff(stations_m, prepend=stations_m[0])) < _JOIN_M  # not so where a ring's ends meet
            for part in runs((owners == index) & steady):
                if part.stop - part.start >= _SHORTEST_M:
                    found[index].append(Run(drive, part.start, stations_m[part], offsets_m[part]))
    return [Road(_fused(spine, own, ribbons), own) for spine, own in zip(spines, found, strict=True) if own]


def _aside_m(spine: Spine, path: Array, stations_m: Array, offsets_m: Array) -> Array:
    """Infinite where the path is not on this road."""
    rows = np.rint(stations_m / STEP_M).astype(int).clip(0, len(spine.points) - 1)
    alike = np.abs((spine.normals[rows] * polyline.normals(path)).sum(axis=1)) > _SAME_WAY
    within = (stations_m > -1) & (stations_m < spine.length_m + 1) & (np.abs(offsets_m) < _SAME_ROAD_M + _JOIN_M)
    return np.where(alike & within, np.abs(offsets_m), np.inf)


def _new_pieces(paths: Sequence[Array]) -> list[Array]:
    """The parts of each path that run beside no earlier one."""
    points, normals = np.vstack(paths), np.vstack([polyline.normals(path) for path in paths])
    drives, tree = np.arange(len(paths)).repeat(list(map(len, paths))), KDTree(points)
    new = np.zeros(len(points), bool)
    for index, point in enumerate(points):
        near = np.array(tree.query_ball_point(point, _SAME_ROAD_M))
        near = near[new[near] & ((drives[near] != drives[index]) | (near < index - _PASSED_M))]
        (x, y), (left_x, left_y) = (point - points[near]).T, normals[near].T
        new[index] = not (
            (np.abs(x * left_y - y * left_x) < 1) & (np.abs(normals[near] @ normals[index]) > _SAME_WAY)
        ).any()
    pieces = [points[part] for drive in range(len(paths)) for part in runs(new & (drives == drive))]
    return [piece for piece in pieces if len(piece) >= _SHORTEST_M]


def _joined(pieces: list[Array]) -> list[Array]:
    """Pieces that go on from one another, be it in another lane, become one."""
    while True:
        for (first, second), (way, other_way) in product(
            combinations(range(len(pieces)), 2), product((1, -1), repeat=2)
        ):
            longer, shorter = sorted((pieces[first], pieces[second]), key=len, reverse=True)
            if (whole := _continued(longer[::way], shorter[::other_way])) is not None:
                pieces[first] = whole[::way]
                del pieces[second]
                break
        else:
            return pieces


def _continued(piece: Array, onward: Array) -> Array | None:
    heading, onward_heading = (
        complex(*step) / np.hypot(*step) for step in (piece[-1] - piece[-3], onward[2] - onward[0])
    )
    gap = complex(*(onward[0] - piece[-1])) / heading
    if (
        (onward_heading / heading).real < _SAME_WAY
        or not -1 < gap.real < _JOIN_M
        or abs(gap.imag) > _SAME_ROAD_M + _JOIN_M
    ):
        return None
    fading = np.cos(np.minimum(np.arange(len(onward)) * _SLANT / max(abs(gap.imag), 0.1), 1) * np.pi / 2) ** 2
    return np.vstack([piece, (onward - gap.imag * fading[:, None] * polyline.normals(onward))[1:]])


def _fused(spine: Spine, found: Sequence[Run], ribbons: Sequence[Ribbon]) -> Ribbon:
    """The mean of what the drives saw, in which passing cars and shadows fade."""
    offsets_m = offsets_within(max(np.abs(run.offsets_m).max() for run in found) + _VERGE_M)
    sums = np.zeros((len(spine.points), len(offsets_m), 3), np.float32)
    for run in found:
        for start in range(0, len(run.stations_m) - 1, _BLOCK_M):
            block_m = run.stations_m[start : start + _BLOCK_M + 1]
            first, last = np.rint(np.array([block_m.min(), block_m.max()]) / STEP_M).astype(int).clip(0, len(sums))
            if last - first > 1:
                between_m = run.first_m + start - _JOIN_M, run.first_m + start + _BLOCK_M + _JOIN_M
                places = spine.places(np.arange(first, last)[:, None] * STEP_M, offsets_m)
                cells = ribbons[run.drive].seen_at(places, between_m)
                cells[..., WEIGHT] **= 2
                cells[..., [SHADE, GRAIN]] *= cells[..., [WEIGHT]]
                sums[first:last] += cells
    return Ribbon.of_sums(spine, sums)
