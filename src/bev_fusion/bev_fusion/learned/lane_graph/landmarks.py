"""Key points and the ways between them, averaged over time.

They stand still in the world, unlike plain points. One frame may miss a stop line or a turn, and a planner that saw
it come and go would brake and set off again.
"""

import cmath
import math

import numpy as np
from scipy.optimize import linear_sum_assignment

from bev_fusion.learned.lane_graph.language import (
    KINDS,
    LONGEST_PLAIN_M,
    ONWARD,
    PLAIN,
    SIGNAL,
    USUAL_HANDLE,
)
from bev_fusion.learned.lane_graph.table import (
    CHANCE,
    CLASSES,
    COLUMNS,
    COS,
    HANDLES,
    IS_KEY,
    KIND,
    SCORE,
    SIN,
    TARGET,
    X,
)
from bev_fusion.learned.ledger import Instant
from lanestack_core.arrays import Array

_SLOTS = 96
_SEEN, _FORGOTTEN = 0.2, 0.1  # scores
_PLACE_S, _SCORE_S, _LINK_S, _COLOUR_S = 0.3, 0.7, 0.8, 0.15  # time constants
_ALONG_M, _ACROSS_M, _PER_METRE, _TURN = 3.0, 1.3, 0.03, 0.6  # how far a point may stray from frame to frame
_IN_LINE_M, _IN_LINE_TURN, _IN_LINE_CHANCE = 0.9, 0.6, 0.6
_LEADS_ON, _IS_REACHED = COLUMNS, COLUMNS + 1  # by a plain link
_LONGEST_GAP_S = 2.0


class Landmarks:
    def __init__(self) -> None:
        self._last: Instant | None = None
        self._rows = np.zeros((_SLOTS, COLUMNS + 2))
        self._looks = np.zeros(_SLOTS)
        self._kinds = np.zeros((_SLOTS, _SLOTS, len(KINDS)), np.float32)  # the chance of each
        self._handles = np.zeros((_SLOTS, _SLOTS, 2), np.float32)

    def steadied(self, points: Array, links: Array, now: Instant) -> tuple[Array, Array]:
        """The network's outputs with the remembered key points in place of its own, and without unlikely points."""
        elapsed_s = self._move(now)
        kept = np.flatnonzero(np.isfinite(points).all(axis=1) & (points[:, SCORE] >= _SEEN))
        rows, offers = np.pad(points[kept].astype(float), ((0, 0), (0, 2))), _offers(links, kept)
        rows[:, COS : SIN + 1] /= np.hypot(rows[:, COS], rows[:, SIN]).clip(1e-9)[:, None]
        sources, targets, chances = (each[offers[3] == PLAIN] for each in offers[:3])
        np.maximum.at(rows[:, _LEADS_ON], sources, chances)
        np.maximum.at(rows[:, _IS_REACHED], targets, chances)

        slots, keys = np.full(len(rows), -1), np.flatnonzero(rows[:, IS_KEY])
        slots[keys] = self._match(rows[keys])
        keys = keys[slots[keys] >= 0]
        self._note(rows[keys], slots[keys], elapsed_s)
        self._note_ways(slots, offers, elapsed_s)
        return self._tables(rows, slots, offers)

    def _move(self, now: Instant) -> float:
        last, self._last = self._last, now
        if not last or not 0 < now.time_s - last.time_s <= _LONGEST_GAP_S:
            self._rows[:] = 0
            return math.inf
        shift = complex(last.x - now.x, last.y - now.y) * cmath.rect(1, -now.yaw)
        poses = self._rows[:, X : SIN + 1].copy().view(complex) * cmath.rect(1, last.yaw - now.yaw) + (shift, 0)
        self._rows[:, X : SIN + 1] = poses.view(float)
        return now.time_s - last.time_s

    def _match(self, seen: Array) -> Array:
        """The slot of each. A new one takes a free slot, or gets -1."""
        known, slots = np.flatnonzero(self._rows[:, SCORE]), np.full(len(seen), -1)
        (places, headings), (old_places, old_headings) = _poses(seen), _poses(self._rows[known])
        apart = (old_places - places[:, None]) * headings.conj()[:, None] / (1 + _PER_METRE * np.abs(places[:, None]))
        turns = np.abs(old_headings - headings[:, None])
        costs = np.minimum((apart.real / _ALONG_M) ** 2 + (apart.imag / _ACROSS_M) ** 2 + (turns / _TURN) ** 2, 1)
        own, others = linear_sum_assignment((costs - 1) * (1 + self._rows[known, SCORE]))
        slots[own] = np.where(costs[own, others] < 1, known[others], -1)
        free = np.flatnonzero(self._rows[:, SCORE] == 0)[: (slots < 0).sum()]
        slots[np.flatnonzero(slots < 0)[: len(free)]] = free
        self._looks[free] = self._kinds[free] = self._kinds[:, free] = 0
        return slots

    def _note(self, seen: Array, slots: Array, elapsed_s: float) -> None:
        """A young point is the plain mean of its looks. One that was born in mid-drive has yet to prove itself."""
        rows, scores = self._rows, self._rows[:, SCORE] * math.exp(-elapsed_s / _SCORE_S)
        scores[slots] += seen[:, SCORE] * -math.expm1(-elapsed_s / _SCORE_S)
        scores[slots] = np.maximum(scores[slots], seen[:, SCORE] * np.where(self._looks[slots], 0.8, 0.5) + 1e-3)
        self._looks[slots] += 1
        constants = np.full(COLUMNS + 2, _LINK_S)
        constants[X : SIN + 1], constants[CLASSES[SIGNAL]] = _PLACE_S, _COLOUR_S
        gains = np.maximum(-np.expm1(-elapsed_s / constants), 1 / self._looks[slots, None])
        rows[slots] += gains * (seen - rows[slots])
        rows[:, SCORE] = scores * (scores > _FORGOTTEN)

    def _note_ways(self, slots: Array, offers: tuple[Array, ...], elapsed_s: float) -> None:
        """Nothing is learned about a way unless both its ends are seen."""
        seen = slots[slots >= 0]
        between = (slots[offers[0]] >= 0) & (slots[offers[1]] >= 0)
        sources, targets, chances, kinds, handles = (each[between] for each in offers)
        sources, targets = slots[sources], slots[targets]
        gains = np.maximum(-math.expm1(-elapsed_s / _LINK_S), 1 / np.minimum.outer(self._looks, self._looks).clip(1))
        self._kinds[np.ix_(seen, seen)] *= 1 - gains[np.ix_(seen, seen)][..., None]
        added = gains[sources, targets] * chances
        self._kinds[sources, targets, kinds] += added
        shares = added / self._kinds[sources, targets].sum(axis=1)
        self._handles[sources, targets] += shares[:, None] * (handles - self._handles[sources, targets])

    def _tables(self, rows: Array, slots: Array, offers: tuple[Array, ...]) -> tuple[Array, Array]:
        known, plain = np.flatnonzero(self._rows[:, SCORE]), np.flatnonzero(rows[:, IS_KEY] == 0)
        table, count = np.vstack([self._rows[known], rows[plain]]), len(known)
        places = np.where(slots >= 0, known.searchsorted(slots), -1)
        places[plain] = count + np.arange(len(plain))

        everything = np.zeros((len(table), len(table) + ONWARD, 5))
        everything[:, : len(table), TARGET], everything[..., HANDLES] = np.arange(len(table)), USUAL_HANDLE
        everything[:, : len(table), CHANCE] = _IN_LINE_CHANCE * _in_line(table, count)
        sources, targets, chances = places[offers[0]], places[offers[1]], offers[2]
        along = (offers[3] == PLAIN) & (np.minimum(sources, targets) >= 0) & (np.maximum(sources, targets) >= count)
        np.maximum.at(everything[..., CHANCE], (sources[along], targets[along]), chances[along])
        kinds, ways = self._kinds[np.ix_(known, known)], everything[:count, :count]
        is_learned = kinds.sum(axis=2) > ways[..., CHANCE]
        ways[is_learned, CHANCE], ways[is_learned, KIND] = (
            kinds[is_learned].sum(axis=1),
            kinds[is_learned].argmax(axis=1),
        )
        ways[is_learned, HANDLES] = self._handles[np.ix_(known, known)][is_learned]
        best = np.argpartition(-everything[..., CHANCE], ONWARD - 1, axis=1)[:, :ONWARD]
        return table[:, :COLUMNS], everything[np.arange(len(table))[:, None], best]


def _offers(links: Array, kept: Array) -> tuple[Array, ...]:
    """The sources, targets, chances, kinds and handles of the links between the points that are kept."""
    renamed = np.full(len(links), -1)
    renamed[kept] = np.arange(len(kept))
    sources, ranks = np.nonzero(np.isfinite(links[kept]).all(axis=2) & (links[kept, :, CHANCE] > 0.02))
    offered = links[kept[sources], ranks]
    targets = renamed[offered[:, TARGET].astype(int)]
    columns = sources, targets, offered[:, CHANCE].astype(float), offered[:, KIND].astype(int), offered[:, HANDLES]
    return tuple(each[targets >= 0] for each in columns)


def _in_line(table: Array, keys: int) -> Array:
    """(M, M): where a plain link would join one of the first so many points to the lane that it is known to be on."""
    places, headings = _poses(table)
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


def _poses(rows: Array) -> Array:
    """The places and the headings, as complex numbers."""
    return rows[:, X : SIN + 1].copy().view(complex).T
