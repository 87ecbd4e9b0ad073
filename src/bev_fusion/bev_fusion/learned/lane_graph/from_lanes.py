"""True lanes in the lane graph's language, to learn from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from bev_fusion.learned.lane_graph.language import (
    CONTROLS,
    CROSSING,
    KINDS,
    LAMPS_BEYOND_M,
    LAMPS_SHOW,
    LONGEST_PLAIN_M,
    MARKINGS,
    SIGNALS,
    Link,
    Points,
    Token,
    bezier_weights,
    write,
)
from bev_fusion.learned.layout import Size
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.scene import Lane

_SAME_KEY_M, _CLEAR_OF_KEYS_M, _CLEAR_OF_OTHERS_M = 0.6, 2.5, 1.6
_CROSSINGS_RUN = 1 + 2j  # a crossing has no direction of its own
_WEIGHTS = bezier_weights(np.linspace(0, 1, 81))
_NO_ROLE, _FEWEST_POINTS = (False,) * 4, 4


class Tokeniser:
    """A lane in a junction is one link. Where it leaves the grid, it has a key point without a role."""

    def __init__(self, size: Size) -> None:
        self._size, self._lattice = size, size.axis(1)[size.lattice()]

    def tokenise(self, lanes: Sequence[Lane]) -> tuple[Points, list[Token]]:
        """`lanes` are whole, and reach beyond the grid's corners. Of too many points, the nearest are kept."""
        roads = {lane.id: lane for lane in lanes if lane.kind == "road"}
        arriving = Counter(id for lane in roads.values() for id in lane.successors)
        stretches, table = list(_stretches(roads, arriving)), _Table(self._size)
        ends = []
        for first, last in ((each[0], each[-1]) for each in stretches):
            begins = table.key(first, 0, (not arriving[first.id], False, False, arriving[first.id] > 1))
            ends.append((begins, table.key(last, -1, (False, not last.successors, len(last.successors) > 1, False))))
        links = [link for lane in lanes if lane.kind == "crossing" for link in table.crossing(lane)]
        for stretch, (first_key, last_key) in zip(stretches, ends, strict=True):
            if stretch[0].turn == "none":
                links += self._along(stretch, table, first_key, last_key)
            else:
                links += self._through(stretch[0], table, first_key, last_key)
        return table.finish(links)

    def _along(self, stretch: list[Lane], table: "_Table", first: int | None, last: int | None) -> list[Link]:
        stops, passed_m = [(0.0, first)], 0.0
        for lane in stretch:
            stations, steps = polyline.stations(lane.centre), np.diff(lane.centre, axis=0)
            along_x, rows = np.abs(steps[:, 0]) >= np.abs(steps[:, 1]), np.arange(len(steps))
            with np.errstate(divide="ignore", invalid="ignore"):
                shares = (self._lattice - lane.centre[rows, 1 - along_x, None]) / steps[rows, 1 - along_x, None]
            for row, line in np.argwhere((shares >= 0) & (shares < 1)):
                share = shares[row, line]
                station_m = passed_m + stations[row] + share * (stations[row + 1] - stations[row])
                stops.append((station_m, table.plain(lane, row, share)))
            passed_m += stations[-1]
        kept = sorted((station, point) for station, point in [*stops, (passed_m, last)] if point is not None)
        return [Link(a[1], b[1]) for a, b in pairwise(kept) if b[0] - a[0] <= LONGEST_PLAIN_M]

    def _through(self, lane: Lane, table: "_Table", first: int | None, last: int | None) -> list[Link]:
        if first is None or last is None:
            inside = np.flatnonzero(np.abs(lane.centre).max(axis=1) < self._size.reach_m)
            if len(inside) < _FEWEST_POINTS or np.ptp(inside) >= len(inside):
                return []
            lane = replace(lane, centre=lane.centre[inside], half_width_m=lane.half_width_m[inside], control="none")
            first = table.key(lane, 0, _NO_ROLE, _CLEAR_OF_OTHERS_M) if first is None else first
            last = table.key(lane, -1, _NO_ROLE, _CLEAR_OF_OTHERS_M) if last is None else last
        assert first is not None
        assert last is not None
        return [Link(first, last, KINDS.index(lane.turn), _handles(lane))]


def _handles(lane: Lane) -> tuple[float, float]:
    """By least squares, with each point held to the nearest place on the curve so far."""
    line, stations = lane.centre @ (1, 1j), polyline.stations(lane.centre)
    arms = abs(line[-1] - line[0]) * np.array([_heading(lane, 0), -_heading(lane, -1)])
    ends, terms = _WEIGHTS @ line[[0, 0, -1, -1]], _WEIGHTS[:, 1:3] * arms
    rows = np.rint(stations / stations[-1] * (len(_WEIGHTS) - 1)).astype(int)
    for _ in range(6):
        back = terms[rows].conj().T
        handles = np.linalg.solve((back @ terms[rows]).real + 1e-6 * np.eye(2), (back @ (line - ends[rows])).real)
        rows = np.abs(line[:, None] - ends - terms @ handles).argmin(axis=1)
    first, second = handles.clip(0.05, 1).tolist()
    return first, second


def _stretches(roads: dict[int, Lane], arriving: Counter[int]) -> Iterator[list[Lane]]:
    """Lanes that follow each other with nothing to mark the place are one."""
    onward = {
        lane.id: after
        for lane in roads.values()
        if len(lane.successors) == 1 and (after := roads.get(lane.successors[0])) and arriving[after.id] == 1
        if lane.turn == after.turn == lane.control == "none"
    }
    followers, left = {lane.id for lane in onward.values()}, dict(roads)
    for id in sorted(roads, key=lambda id: id in followers):  # a ring is cut anywhere
        stretch = []
        while id in left:
            stretch.append(left.pop(id))
            id = onward[id].id if id in onward else id
        if stretch:
            yield stretch


def _heading(lane: Lane, end: int) -> complex:
    return complex(polyline.normals(lane.centre)[end] @ (-1j, 1))


class _Table:
    """The points so far. Adding one gives its index, or None if it is not wanted."""

    def __init__(self, size: Size) -> None:
        self._size = size
        self._places: list[complex] = []
        self._rows: list[tuple[complex, float, bool, Array, Array]] = []

    def key(self, lane: Lane, end: int, roles: tuple[bool, ...], same_m: float = _SAME_KEY_M) -> int | None:
        place, heading = complex(*lane.centre[end]), _heading(lane, end)
        same = (row for row, other in enumerate(self._places) if abs(other - place) < same_m)
        index = next((row for row in same if (self._rows[row][0] / heading).real > 0.5), None)
        if index is None and (index := self._add(lane, place, heading, lane.half_width_m[end], True)) is None:
            return None
        *_, own_roles, attributes = self._rows[index]
        own_roles |= roles
        if lane.turn == "none" and (end or not attributes[:2].any()):
            attributes[:2] = MARKINGS.index(lane.left_marking), MARKINGS.index(lane.right_marking)
        if end and lane.control != "none" and lane.kind == "road":
            lamps = place / heading + LAMPS_BEYOND_M
            attributes[2:] = (
                CONTROLS.index(lane.control),
                SIGNALS.index(lane.signal) * (lamps.real > LAMPS_SHOW * abs(lamps)),
            )
        return index

    def crossing(self, lane: Lane) -> list[Link]:
        first, last = sorted(lane.centre[[0, -1]] @ (1, 1j), key=lambda end: (end / _CROSSINGS_RUN).real)
        heading = (last - first) / abs(last - first)
        source, target = (self._add(lane, end, heading, lane.half_width_m[0], True) for end in (first, last))
        if source is None or target is None:
            return []
        self._rows[source][3][0] = self._rows[target][3][1] = True
        return [Link(source, target, CROSSING)]

    def plain(self, lane: Lane, row: int, share: float) -> int | None:
        before, after = lane.centre[row : row + 2] @ (1, 1j)
        place = complex(before + share * (after - before))
        for other, (_, _, is_key, *_) in zip(self._places, self._rows, strict=True):
            apart_m = max(abs(other.real - place.real), abs(other.imag - place.imag))
            if apart_m < (_CLEAR_OF_KEYS_M if is_key else _CLEAR_OF_OTHERS_M):
                return None
        return self._add(lane, place, (after - before) / abs(after - before), lane.half_width_m[row], False)

    def finish(self, links: list[Link]) -> tuple[Points, list[Token]]:
        kept = sorted(range(len(self._places)), key=lambda row: abs(self._places[row]))[: self._size.lane_points]
        new = {old: index for index, old in enumerate(kept)}
        columns = [np.array([self._rows[row][column] for row in kept]) for column in range(5)]
        points = Points(
            np.array([self._places[row] for row in kept], complex),
            columns[0].astype(complex),
            columns[1],
            columns[2].astype(bool),
            columns[3].reshape(-1, 4).astype(float),
            columns[4].reshape(-1, 4).astype(int),
        )
        whole = (link for link in links if link.source in new and link.target in new)
        return points, write(Link(new[link.source], new[link.target], *link[2:]) for link in whole)

    def _add(self, lane: Lane, place: complex, heading: complex, half_width_m: float, is_key: bool) -> int | None:
        if max(abs(place.real), abs(place.imag)) >= self._size.reach_m:
            return None
        markings = MARKINGS.index(lane.left_marking), MARKINGS.index(lane.right_marking)
        self._places.append(place)
        self._rows.append((heading, half_width_m, is_key, np.zeros(4, bool), np.array([*markings, 0, 0])))
        return len(self._places) - 1
