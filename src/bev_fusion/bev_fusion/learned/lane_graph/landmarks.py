"""Key points and the ways between them, averaged over time.

They stand still in the world, unlike plain points. One frame may miss a stop line or a turn, and a planner that saw
it come and go would brake and set off again.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from bev_fusion.learned.lane_graph.language import (
    CONTROL,
    KINDS,
    LONGEST_PLAIN_M,
    ONWARD,
    PLAIN,
    SIGNAL,
    USUAL_HANDLE,
)
from bev_fusion.learned.lane_graph.right_of_way import infer_controls
from bev_fusion.learned.lane_graph.table import (
    CHANCE,
    CLASSES,
    COLUMNS,
    COS,
    HANDLES,
    IS_KEY,
    IS_READ,
    KIND,
    SCORE,
    SIN,
    TARGET,
    X,
    Y,
    poses,
)
from bev_fusion.learned.ledger import LONGEST_GAP_S, Instant
from lanestack_core.arrays import Array

_SLOTS, _SETTLED = 96, 5  # the second is of looks
_SEEN, _FORGOTTEN = 0.2, 0.1  # scores
_PLACE_S, _SCORE_S, _LINK_S, _CONTROL_S, _COLOUR_S, _UNREAD_S = 0.3, 0.7, 0.8, 0.4, 0.12, 3.0  # time constants
_SIGN_PASSED_M, _UNDER_US_M = 6.0, 4.5  # ahead of the rear axle, and around the middle of the car
_ALONG_M, _ACROSS_M, _PER_METRE, _TURN = 3.0, 1.3, 0.03, 0.6  # how far a point may stray from frame to frame
_IN_LINE_M, _IN_LINE_TURN, _IN_LINE_CHANCE = 0.9, 0.6, 0.6
_LEADS_ON, _IS_REACHED = COLUMNS, COLUMNS + 1  # by a plain link
_PASSED_SCORE, _PASSED_WITHIN_M = 0.5, 35.0


class _Offers(NamedTuple):
    """One frame's links, with a row for each."""

    sources: Array
    targets: Array
    chances: Array
    kinds: Array
    handles: Array

    def where(self, wanted: Array) -> "_Offers":
        return _Offers(*(each[wanted] for each in self))


class Landmarks:
    def __init__(self) -> None:
        self._last: Instant | None = None
        self._rows = np.zeros((_SLOTS, COLUMNS + 2))
        self._looks, self._readings = np.zeros((2, _SLOTS))
        self._passed = np.zeros(_SLOTS, bool)
        self._kinds = np.zeros((_SLOTS, _SLOTS, len(KINDS)), np.float32)  # the chance of each
        self._handles = np.zeros((_SLOTS, _SLOTS, 2), np.float32)

    def steadied(self, points: Array, links: Array, now: Instant) -> tuple[Array, Array]:
        """The network's outputs with the remembered key points in place of its own, and without unlikely points."""
        elapsed_s = self._move(now)
        kept = np.flatnonzero(np.isfinite(points).all(axis=1) & (points[:, SCORE] >= _SEEN))
        rows, offers = np.zeros((len(kept), COLUMNS + 2)), _offers(links, kept)
        rows[:, :COLUMNS] = points[kept]
        rows[:, COS : SIN + 1] /= np.hypot(rows[:, COS], rows[:, SIN]).clip(1e-9)[:, None]
        plain = offers.where(offers.kinds == PLAIN)
        np.maximum.at(rows[:, _LEADS_ON], plain.sources, plain.chances)
        np.maximum.at(rows[:, _IS_REACHED], plain.targets, plain.chances)

        slots, keys = np.full(len(rows), -1), np.flatnonzero(rows[:, IS_KEY])
        slots[keys] = self._match(rows[keys])
        keys = keys[slots[keys] >= 0]
        self._note(rows[keys], slots[keys], elapsed_s)
        self._note_ways(slots, offers, elapsed_s)
        points, links = self._tables(rows, slots, offers)
        infer_controls(points, links)
        return points, links

    def _move(self, now: Instant) -> float:
        last, self._last = self._last, now
        if not last or not 0 < now.time_s - last.time_s <= LONGEST_GAP_S:
            self._rows[:] = self._passed[:] = 0
            return math.inf
        shift = complex(last.x - now.x, last.y - now.y) * cmath.rect(1, -now.yaw)
        moved = poses(self._rows).T * cmath.rect(1, last.yaw - now.yaw) + np.array([shift, 0])
        self._rows[:, X : SIN + 1] = moved.view(float)
        self._note_passing()
        return now.time_s - last.time_s

    def _note_passing(self) -> None:
        """No later look at a point is better than those before the car drove over it, and a turn hangs on it."""
        rows = self._rows
        apart_m = np.hypot(rows[:, X] - 1.5, rows[:, Y])
        is_sure = (self._looks > _SETTLED) & (rows[:, SCORE] > _PASSED_SCORE) & (rows[:, COS] > 0.7)
        self._passed = (self._passed | (is_sure & (apart_m < _UNDER_US_M))) & (apart_m < _PASSED_WITHIN_M)

    def _match(self, seen: Array) -> Array:
        """The slot of each. A new one takes a free slot, or gets -1."""
        known, slots = np.flatnonzero(self._rows[:, SCORE]), np.full(len(seen), -1)
        (places, headings), (old_places, old_headings) = poses(seen), poses(self._rows[known])
        apart = (old_places - places[:, None]) * headings.conj()[:, None] / (1 + _PER_METRE * np.abs(places[:, None]))
        turns = np.abs(old_headings - headings[:, None])
        costs = np.minimum((apart.real / _ALONG_M) ** 2 + (apart.imag / _ACROSS_M) ** 2 + (turns / _TURN) ** 2, 1)
        own, others = linear_sum_assignment((costs - 1) * (1 + self._rows[known, SCORE]))
        slots[own] = np.where(costs[own, others] < 1, known[others], -1)
        free = np.flatnonzero(self._rows[:, SCORE] == 0)[: (slots < 0).sum()]
        slots[np.flatnonzero(slots < 0)[: len(free)]] = free
        self._rows[free] = self._looks[free] = self._readings[free] = self._kinds[free] = self._kinds[:, free] = 0
        return slots

    def _note(self, seen: Array, slots: Array, elapsed_s: float) -> None:
        """A young point is the plain mean of its looks. One that was born in mid-drive has yet to prove itself.

        One that has been passed is kept, with the likeliest end of each of its turns.
        """
        rows, scores = self._rows, self._rows[:, SCORE] * math.exp(-elapsed_s / _SCORE_S)
        scores[slots] += seen[:, SCORE] * -math.expm1(-elapsed_s / _SCORE_S)
        turns, is_held = self._kinds[self._passed, :, PLAIN + 1 :] * rows[:, SCORE, None], self._passed.copy()
        is_held[turns.argmax(axis=1)[turns.max(axis=1) > _PASSED_SCORE**2 / 2]] = True
        np.maximum(scores, np.minimum(rows[:, SCORE], _PASSED_SCORE) * is_held, out=scores)
        scores[slots] = np.maximum(scores[slots], seen[:, SCORE] * np.where(self._looks[slots], 0.8, 0.5) + 1e-3)
        self._looks[slots] += 1
        self._readings[slots] += seen[:, IS_READ]
        rows[slots] += self._gains(seen, slots, elapsed_s) * (seen - rows[slots])
        rows[:, SCORE] = scores * (scores > _FORGOTTEN)

    def _gains(self, seen: Array, slots: Array, elapsed_s: float) -> Array:
        """A guess does not undo what was read, and nothing moves a point that has been passed."""
        looks, readings, is_read = self._looks[slots, None], self._readings[slots, None], seen[:, [IS_READ]] > 0

        def gain(constant_s: float, count: Array) -> Array:
            return np.asarray(np.maximum(-math.expm1(-elapsed_s / constant_s), 1 / count.clip(1)))

        gains = gain(_LINK_S, looks).repeat(seen.shape[1], axis=1)
        gains[:, X : SIN + 1] = gain(_PLACE_S, looks) * ~self._passed[slots, None]
        shows = is_read & ((seen[:, [X]] > _SIGN_PASSED_M) | (readings <= _SETTLED))
        gains[:, CLASSES[CONTROL]] = np.where(readings > 0, gain(_CONTROL_S, readings) * shows, gain(_LINK_S, looks))
        gains[:, CLASSES[SIGNAL]] = np.where(is_read, gain(_COLOUR_S, readings), gain(_UNREAD_S, looks))
        gains[:, [IS_READ]] = is_read
        return gains

    def _note_ways(self, slots: Array, offers: _Offers, elapsed_s: float) -> None:
        """Nothing is learned about a way unless both its ends are seen."""
        seen = slots[slots >= 0]
        between = (slots[offers.sources] >= 0) & (slots[offers.targets] >= 0)
        sources, targets, chances, kinds, handles = offers.where(between)
        sources, targets = slots[sources], slots[targets]
        gains = np.maximum(-math.expm1(-elapsed_s / _LINK_S), 1 / self._looks.clip(1))
        fading = np.maximum(gains[seen, None], gains[seen]) * ~self._passed[seen, None]
        self._kinds[seen[:, None], seen] *= 1 - fading[..., None]
        added = np.maximum(gains[sources], gains[targets]) * chances
        added *= np.where(self._passed[sources], (1 - self._kinds[sources, targets].sum(axis=1)).clip(0), 1)
        self._kinds[sources, targets, kinds] += added
        shares = added / self._kinds[sources, targets].sum(axis=1).clip(1e-9)
        self._handles[sources, targets] += shares[:, None] * (handles - self._handles[sources, targets])

    def _tables(self, rows: Array, slots: Array, offers: _Offers) -> tuple[Array, Array]:
        known, plain = np.flatnonzero(self._rows[:, SCORE]), np.flatnonzero(rows[:, IS_KEY] == 0)
        table, count = np.vstack([self._rows[known], rows[plain]]), len(known)
        places = np.where(slots >= 0, known.searchsorted(slots), -1)
        places[plain] = count + np.arange(len(plain))

        offered = np.zeros((len(table), len(table) + ONWARD), np.float32)
        offered[:, : len(table)] = _in_line(table, count) * np.float32(_IN_LINE_CHANCE)
        sources, targets = places[offers.sources], places[offers.targets]
        along = (offers.kinds == PLAIN) & (np.minimum(sources, targets) >= 0) & (np.maximum(sources, targets) >= count)
        pairs = sources[along], targets[along]
        offered[pairs] = np.maximum(offered[pairs], offers.chances[along])
        learned = self._kinds[known[:, None], known] @ np.ones(len(KINDS), np.float32)
        is_learned = np.zeros(offered.shape, bool)
        is_learned[:count, :count] = learned > offered[:count, :count]
        offered[:count, :count] = np.maximum(offered[:count, :count], learned)

        best = np.arange(len(table))[:, None], np.argpartition(-offered, ONWARD - 1, axis=1)[:, :ONWARD]
        links = np.full((len(table), ONWARD, HANDLES.stop), USUAL_HANDLE)
        links[..., TARGET], links[..., CHANCE], links[..., KIND] = best[1], offered[best], PLAIN
        sources, ranks = np.nonzero(is_learned[best])
        pairs = known[sources], known[best[1][sources, ranks]]
        links[sources, ranks, KIND], links[sources, ranks, HANDLES] = self._kinds[pairs].argmax(1), self._handles[pairs]
        return table[:, :COLUMNS], links


def _offers(links: Array, kept: Array) -> _Offers:
    """The links between the points that are kept."""
    renamed = np.full(len(links), -1)
    renamed[kept] = np.arange(len(kept))
    sources, ranks = np.nonzero(np.isfinite(links[kept]).all(axis=2) & (links[kept, :, CHANCE] > 0.02))
    offered = links[kept[sources], ranks]
    targets = renamed[offered[:, TARGET].astype(int)]
    columns = sources, targets, offered[:, CHANCE].astype(float), offered[:, KIND].astype(int), offered[:, HANDLES]
    return _Offers(*columns).where(targets >= 0)


def _in_line(table: Array, keys: int) -> Array:
    """(M, M): where a plain link would join one of the first so many points to the lane that it is known to be on."""
    places, headings = poses(table)
    chords, turns = places - places[:keys, None], headings * headings[:keys, None].conj()
    middle = headings + headings[:keys, None]
    local = chords * middle.conj() / np.abs(middle).clip(1e-9)
    fits = (np.abs(local.imag) < _IN_LINE_M) & (np.abs(turns - 1) < _IN_LINE_TURN) & (np.abs(local) < LONGEST_PLAIN_M)
    leads_on, is_reached = (table[:, each] > 0.5 for each in (_LEADS_ON, _IS_REACHED))
    leads_on[keys:] = is_reached[keys:] = True
    joined = np.zeros((len(table), len(table)), bool)
    joined[:keys] = fits & (local.real > 0) & leads_on[:keys, None] & is_reached
    joined[:, :keys] |= (fits & (local.real < 0) & is_reached[:keys, None] & leads_on).T
    return joined
