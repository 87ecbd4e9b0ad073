"""From the conflict map to time: when each road user is in the way, and the bounds that each decision about it sets."""

import math
from typing import NamedTuple

import numpy as np

from lanestack_core.compiled import Indices, Stack, Table, Vector, inner, kernel
from planner.motion import KNOTS, STEP_S
from planner.others.forecast import GAP, GHOST, PROBABILITY, REACTS, Forecast
from planner.search.bounds import AHEAD, BEHIND, HEADWAY, ROOM, ROWS, STOPPABLE
from planner.search.conflicts import ALONG, BEHIND_US_M, HIGH, LOW

DECISIONS = "yield", "go", "expect"  # `expect` is to go, counting on the other to ease off
YIELD, GO, EXPECT = range(3)
MEETS, LEADS, FOLLOWS = range(3)
TOUCH_LOW, TOUCH_HIGH, NEAR_LOW, NEAR_HIGH = range(4)
LIKELY = 0.1
FOLLOWED_S = 2.6  # even one that does not react to our car has its own reasons to brake, by then
SAME_WAY = 0.7  # a cosine

_EASING_MPS2, _NOTICES_S = 1.5, 0.6
_THEIR_BRAKING_MPS2 = 8.0
_NEAR = 0.6  # of the margins that a decision keeps
_SHORT_M, _PAST_M = 1.5, 1.0


class Manners(NamedTuple):
    standing_gap_m: float
    gentle_braking: float


class Encounters(NamedTuple):
    """The E forecasts that meet a path at all: their `intent` in the forecast, and their `role`.

    `spans` are (E, 4, KNOTS): the distances at which the car would touch it at each time, or come near. `bounds` are
    (3 E, ROWS, KNOTS), for each decision in turn. `entry` is the first distance at which the car is in its way.
    """

    intent: Indices
    role: Indices
    entry: Vector
    spans: Stack
    bounds: Stack


@kernel
def encounters(conflicts: Stack, others: Forecast, intent: Indices, manners: Manners) -> Encounters:
    count = len(intent)
    role, entry = np.empty(count, np.int64), np.empty(count)
    spans, bounds = np.empty((count, 4, KNOTS)), np.full((3 * count, ROWS, KNOTS), math.inf)
    for each in range(count):
        index = intent[each]
        where, traits, spacing = conflicts[index], others.traits[index], others.spacing[index]
        driven, speed, first = others.distance[index], others.speed[index], 0
        while where[LOW, first] == math.inf:
            first += 1
        same_way, everywhere = where[ALONG, first] > SAME_WAY, (others.samples[index] - 1) * spacing
        entry[each] = _span(where, spacing, 0.0, everywhere)[0]
        role[each] = MEETS
        if first == 0 and where[LOW, 0] > BEHIND_US_M and (same_way or not everywhere) and not traits[GHOST]:
            role[each] = LEADS
        elif where[ALONG, first] > 0.3 and where[LOW, first] < _PAST_M and not traits[GHOST]:
            x, y = others.poses[index, first, 0], others.poses[index, first, 1]
            role[each] = FOLLOWS if x < 0 and abs(y) < 1.2 + 2 * (1 - where[ALONG, first]) else MEETS
        gap_s, blur_s = traits[GAP] * (0.5 if same_way else 1.0), 0.0 if same_way else STEP_S / 2
        short_m = manners.standing_gap_m / 2 if role[each] == LEADS else min(_SHORT_M, manners.standing_gap_m / 2)
        for knot in range(KNOTS):
            t = knot * STEP_S
            since = 0.0 if traits[GHOST] else 1.0  # a ghost may be anywhere behind the first place that is hidden
            low, high = _span(where, spacing, since * _at(driven, t - blur_s), _at(driven, t + blur_s))
            spans[each, TOUCH_LOW, knot], spans[each, TOUCH_HIGH, knot] = low, high
            low, high = _span(where, spacing, since * _at(driven, t - _NEAR * gap_s), _at(driven, t + _NEAR * gap_s))
            spans[each, NEAR_LOW, knot], spans[each, NEAR_HIGH, knot] = low - _NEAR * short_m, high + _NEAR * _PAST_M

            yields = bounds[3 * each + YIELD]
            was_m, will_m = since * _at(driven, t - gap_s), everywhere
            if role[each] == LEADS:  # in a roundabout, it may come round to where the car is now
                was_m, will_m = driven[knot], _at(driven, t + gap_s)
            yields[BEHIND, knot] = _span(where, spacing, was_m, will_m)[0] - short_m
            sample = min(int(driven[knot] / spacing + 0.5), where.shape[1] - 1)
            low = spans[each, TOUCH_LOW, knot]
            if not same_way and role[each] != LEADS:
                yields[STOPPABLE, knot] = yields[BEHIND, knot]
            elif low > BEHIND_US_M and traits[PROBABILITY] >= LIKELY:
                along = max(speed[knot] * where[ALONG, sample], 0.0) * since
                yields[HEADWAY, knot] = low - manners.standing_gap_m + along**2 / (2 * manners.gentle_braking)
                yields[ROOM, knot] = low - short_m + along**2 / (2 * _THEIR_BRAKING_MPS2)

            if role[each] == FOLLOWS and t > FOLLOWED_S:
                continue
            bounds[3 * each + GO, AHEAD, knot] = -_span(where, spacing, 0.0, _at(driven, t + gap_s))[1] - _PAST_M
            easing_s = min(max(t + gap_s - _NOTICES_S, 0.0), speed[0] / _EASING_MPS2)
            eased_m = speed[0] * (min(t + gap_s, _NOTICES_S) + easing_s) - _EASING_MPS2 * easing_s**2 / 2
            eased_m = min(eased_m if traits[REACTS] else math.inf, _at(driven, t + gap_s))
            bounds[3 * each + EXPECT, AHEAD, knot] = -_span(where, spacing, 0.0, eased_m)[1] - _PAST_M
    return Encounters(intent, role, entry, spans, bounds)


@inner
def _at(values: Vector, time_s: float) -> float:
    place = min(max(time_s / STEP_S, 0.0), len(values) - 1.001)
    return float(values[int(place)] + (place % 1) * (values[int(place) + 1] - values[int(place)]))


@inner
def _span(where: Table, spacing: float, from_m: float, to_m: float) -> tuple[float, float]:
    """The distances on our path that it covers between two places on its own."""
    low, high = math.inf, -math.inf
    for sample in range(int(from_m / spacing), min(int(to_m / spacing) + 1, where.shape[1] - 1)):
        start, end = max(from_m / spacing - sample, 0.0), min(to_m / spacing - sample, 1.0)
        lows, highs = (where[LOW, sample], where[LOW, sample + 1]), (where[HIGH, sample], where[HIGH, sample + 1])
        if max(lows) == math.inf:
            low, high = min(low, min(lows)), max(high, max(highs))
            continue
        for share in (start, end):
            low = min(low, lows[0] + share * (lows[1] - lows[0]) if min(lows) > BEHIND_US_M else BEHIND_US_M)
            high = max(high, highs[0] + share * (highs[1] - highs[0]))
    return low, high
