"""Key points and the ways between them, averaged over time.

They stand still in the world, unlike plain points. One frame may miss a stop line or a turn, and a planner that saw
it come and go would brake and set off again.
"""

import cmath
import math

import numpy as np
from scipy.optimize import linear_sum_assignment

from bev_fusion.learned.lane_graph.language import CONTROL, PLAIN, SIGNAL
from bev_fusion.learned.lane_graph.offers import HANDLE, IS_REACHED, KIND_COUNT, SOURCE, best_links, likely
from bev_fusion.learned.lane_graph.right_of_way import infer_controls
from bev_fusion.learned.lane_graph.table import (
    CHANCE,
    CLASSES,
    COLUMNS,
    COS,
    IS_KEY,
    IS_READ,
    KIND,
    SCORE,
    SIN,
    TARGET,
    X,
    Y,
)
from bev_fusion.learned.ledger import LONGEST_GAP_S, Instant
from lanestack_core.arrays import Array
from lanestack_core.compiled import Indices, Stack, Table, inner, kernel

_SLOTS, _SETTLED = 96, 5  # the second is of looks
_FORGOTTEN, _SURE = 0.1, 0.5  # scores
_PLACE_S, _SCORE_S, _LINK_S, _CONTROL_S, _COLOUR_S, _UNREAD_S = 0.3, 0.7, 0.8, 0.4, 0.12, 3.0  # time constants
_SIGN_PASSED_M = 6.0  # ahead of the rear axle
_MIDDLE_M, _UNDER_US_M, _LEFT_BEHIND_M = 1.5, 4.5, 35.0  # the middle of the car, and two distances from it
_ALONG_M, _ACROSS_M, _PER_METRE, _TURN = 3.0, 1.3, 0.03, 0.6  # how far a point may stray from frame to frame
_LOOKS, _READINGS, _PASSED = range(IS_REACHED + 1, IS_REACHED + 4)  # further columns of a remembered point
_CONTROLS_FROM, _SIGNALS_FROM = CLASSES[CONTROL].start, CLASSES[SIGNAL].start


class Landmarks:
    def __init__(self) -> None:
        self._last: Instant | None = None
        self._known, self._ways = np.zeros((_SLOTS, _PASSED + 1)), np.zeros((_SLOTS, _SLOTS, KIND_COUNT + 2))

    def steadied(self, points: Array, links: Array, now: Instant) -> tuple[Array, Array]:
        """The network's outputs with the remembered key points in place of its own, and without unlikely points."""
        elapsed_s = self._move(now)
        rows, offers = likely(points.astype(float, order="C"), links.astype(float, order="C"))
        slots = self._match(rows)
        _note_scores(self._known, self._ways, rows, slots, elapsed_s)
        _note_points(self._known, rows, slots, elapsed_s)
        _note_ways(self._known, self._ways, offers, slots, elapsed_s)

        (known,), (plain,) = self._known[:, SCORE].nonzero(), (rows[:, IS_KEY] == 0).nonzero()
        table = np.concatenate([self._known[known, :_LOOKS], rows[plain]])
        renamed = np.where(slots >= 0, known.searchsorted(slots), -1)
        renamed[plain] = len(known) + np.arange(len(plain))
        points, links = table[:, :COLUMNS], best_links(table, known, self._ways, offers, renamed)
        infer_controls(points, links)
        return points, links

    def _move(self, now: Instant) -> float:
        last, self._last = self._last, now
        if not last or not 0 < now.time_s - last.time_s <= LONGEST_GAP_S:
            self._known[:] = 0
            return math.inf
        shift = complex(last.x - now.x, last.y - now.y) * cmath.rect(1, -now.yaw)
        _move(self._known, shift.real, shift.imag, float(last.yaw - now.yaw))
        return float(now.time_s - last.time_s)

    def _match(self, rows: Array) -> Array:
        """The slot of each key point. A new one takes a free slot, if there is one. All others get -1."""
        (keys,), (known,), slots = rows[:, IS_KEY].nonzero(), self._known[:, SCORE].nonzero(), np.full(len(rows), -1)
        own, others = linear_sum_assignment(fits := _fits(rows[keys], self._known[known]), maximize=True)
        slots[keys[own]] = np.where(fits[own, others] > 0, known[others], -1)
        if len(new := keys[slots[keys] < 0]):
            free = np.flatnonzero(self._known[:, SCORE] == 0)[: len(new)]
            slots[new[: len(free)]] = free
            self._known[free] = self._ways[free] = self._ways[:, free] = 0
        return slots


@kernel
def _move(known: Table, x: float, y: float, turn: float) -> None:
    """No later look at a point is better than those before the car drove over it, so that one counts as passed."""
    cos, sin = math.cos(turn), math.sin(turn)
    for point in known:
        point[X], point[Y] = x + cos * point[X] - sin * point[Y], y + sin * point[X] + cos * point[Y]
        point[COS], point[SIN] = cos * point[COS] - sin * point[SIN], sin * point[COS] + cos * point[SIN]
        apart_m = math.hypot(point[X] - _MIDDLE_M, point[Y])
        passes = apart_m < _UNDER_US_M and point[_LOOKS] > _SETTLED and point[SCORE] > _SURE and point[COS] > 0.7
        point[_PASSED] = (passes or point[_PASSED] > 0) and apart_m < _LEFT_BEHIND_M


@kernel
def _fits(seen: Table, known: Table) -> Table:
    """Above 0 where two may be the same point."""
    fits = np.empty((len(seen), len(known)))
    for row, new in enumerate(seen):
        doubt = 1 + _PER_METRE * math.hypot(new[X], new[Y])
        for column, old in enumerate(known):
            x, y = (old[X] - new[X]) / doubt, (old[Y] - new[Y]) / doubt
            along, across = (x * new[COS] + y * new[SIN]) / _ALONG_M, (y * new[COS] - x * new[SIN]) / _ACROSS_M
            turned = ((old[COS] - new[COS]) ** 2 + (old[SIN] - new[SIN]) ** 2) / _TURN**2
            fits[row, column] = max(1 - along**2 - across**2 - turned, 0) * (1 + old[SCORE])
    return fits


@kernel
def _note_scores(known: Table, ways: Stack, rows: Table, slots: Indices, elapsed_s: float) -> None:
    """A point that was born in mid-drive has yet to prove itself.

    One that has been passed is kept, with the likeliest end of each of its turns.
    """
    least, seen, gain = np.zeros(len(known)), np.zeros(len(known)), -math.expm1(-elapsed_s / _SCORE_S)
    for slot in range(len(known)):
        if known[slot, _PASSED]:
            least[slot] = min(known[slot, SCORE], _SURE)
            for kind in range(PLAIN + 1, KIND_COUNT):
                end, worth = -1, _SURE**2 / 2
                for other in range(len(known)):
                    if ways[slot, other, kind] * known[other, SCORE] > worth:
                        end, worth = other, ways[slot, other, kind] * known[other, SCORE]
                if end >= 0:
                    least[end] = min(known[end, SCORE], _SURE)
    for row, slot in enumerate(slots):
        if slot >= 0:
            seen[slot] = rows[row, SCORE]
            least[slot] = max(least[slot], seen[slot] * (0.8 if known[slot, _LOOKS] else 0.5) + 1e-3)
    for slot, point in enumerate(known):
        score = max(point[SCORE] + gain * (seen[slot] - point[SCORE]), least[slot])
        point[SCORE] = score * (score > _FORGOTTEN)


@kernel
def _note_points(known: Table, rows: Table, slots: Indices, elapsed_s: float) -> None:
    """A guess does not undo what was read, and nothing moves a point that has been passed."""
    for row, slot in enumerate(slots):
        if slot < 0:
            continue
        point, seen, is_read = known[slot], rows[row], rows[row, IS_READ] > 0
        point[_LOOKS], point[_READINGS] = point[_LOOKS] + 1, point[_READINGS] + is_read
        looks, readings = point[_LOOKS], point[_READINGS]
        usual, place = _gain(elapsed_s, _LINK_S, looks), _gain(elapsed_s, _PLACE_S, looks) * (1 - point[_PASSED])
        shows = is_read and (seen[X] > _SIGN_PASSED_M or readings <= _SETTLED)
        control = _gain(elapsed_s, _CONTROL_S, readings) * shows if readings else usual
        colour = _gain(elapsed_s, _COLOUR_S, readings) if is_read else _gain(elapsed_s, _UNREAD_S, looks)
        for column in range(SCORE + 1, len(seen)):
            gain = place if X <= column <= SIN else usual
            if _CONTROLS_FROM <= column <= IS_READ:
                gain = control if column < _SIGNALS_FROM else colour if column < IS_READ else is_read
            point[column] += gain * (seen[column] - point[column])


@kernel
def _note_ways(known: Table, ways: Stack, offers: Table, slots: Indices, elapsed_s: float) -> None:
    """Nothing is learned about a way unless both its ends are seen, and none from a passed point is unlearned."""
    seen, gains = slots[slots >= 0], np.empty(len(known))
    for slot in seen:
        gains[slot] = _gain(elapsed_s, _LINK_S, known[slot, _LOOKS])
    for source in seen:
        for target in seen:
            for kind in range(KIND_COUNT):
                ways[source, target, kind] *= 1 - max(gains[source], gains[target]) * (1 - known[source, _PASSED])
    for offer in offers:
        source, target = slots[int(offer[SOURCE])], slots[int(offer[TARGET])]
        if min(source, target) < 0:
            continue
        way, before = ways[source, target], ways[source, target, :KIND_COUNT].sum()
        added = max(gains[source], gains[target]) * offer[CHANCE] * max(1 - before * known[source, _PASSED], 0)
        way[int(offer[KIND])] += added
        for end in range(2):
            way[KIND_COUNT + end] += added / max(before + added, 1e-9) * (offer[HANDLE + end] - way[KIND_COUNT + end])


@inner
def _gain(elapsed_s: float, constant_s: float, count: float) -> float:
    """A young point is the plain mean of its looks."""
    return max(-math.expm1(-elapsed_s / constant_s), 1 / max(count, 1))
