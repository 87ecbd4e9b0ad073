"""Rolls a speed profile out among the others, who react to it.

A driver either gives way, and brakes as soon as our plan shows, or does not, and brakes only once the car is in its
path. For each, the braking that it would take says how likely a collision is, and how much we impose.
"""

import math
from typing import NamedTuple

import numpy as np

from lanestack_core.compiled import Indices, Stack, Table, Vector, inner, kernel
from planner.motion import KNOTS, STEP_S
from planner.others.forecast import GHOST, GIVES_WAY, PROBABILITY, REACTS, Forecast
from planner.pedals import DISTANCE, SPEED, Pedals
from planner.search.conflicts import ALONG, HIGH
from planner.search.decisions import (
    FOLLOWED_S,
    FOLLOWS,
    LEADS,
    LIKELY,
    MEETS,
    NEAR_HIGH,
    NEAR_LOW,
    TOUCH_HIGH,
    TOUCH_LOW,
    Encounters,
)

NOBODY = -1

_EARLY_S, _LATE_S = 0.5, 0.8  # reaction times
_IN_THE_PATH_M, _THEIR_GAP_M, _STANDING_MPS = 0.7, 1.0, 0.5
_WILLING_MPS2, _ABLE_MPS2 = 2.0, 4.5
_COMMITTED_KNOT, _DECIDED_KNOT, _CERTAIN_KNOT = 2, 5, 20
_SECOND_THOUGHTS = 0.25  # of the risk remains, if the car can still stop calmly once it has seen what they do
_FADING_S, _GRAZE, _DEEP_M = 5.0, 0.2, 2.5


class Outcome(NamedTuple):
    """What comes of a profile. Each amount is summed over the forecasts, weighed by their probability.

    `risk` is the chance of a collision, less for a late one. `forced` is the square of the braking that others need.
    `closeness` is the time spent within the margins. `hit` is above 0 for a likely collision that no reaction avoids,
    and `cornered` for a driver who need only not yield. `conflict` is the track of the first one that is undecided.
    `order` has, for each track, 1 if the car passes before it, -1 if after, and 0 if they do not meet.
    """

    risk: float
    forced: float
    closeness: float
    hit: float
    cornered: float
    conflict: int
    order: Indices


@kernel
def roll_out(
    profile: Table, met: Encounters, conflicts: Stack, others: Forecast, decided: Indices, brakes: Pedals
) -> Outcome:
    """`decided` has a decision or NOBODY for each track."""
    s, v = profile[DISTANCE], profile[SPEED]
    hardest_m = s[_COMMITTED_KNOT] + v[_COMMITTED_KNOT] * (
        brakes.braking / (2 * brakes.jerk) + v[_COMMITTED_KNOT] / (2 * brakes.braking)
    )
    calm_m = s[_DECIDED_KNOT] + v[_DECIDED_KNOT] * (0.5 + v[_DECIDED_KNOT] / brakes.braking)
    risk = forced = closeness = hit = unyielded = 0.0
    conflict, soonest, first_entry_m, order = NOBODY, KNOTS, math.inf, np.zeros(len(decided), np.int64)
    for each in range(len(met.intent)):
        index, spans, role = met.intent[each], met.spans[each], met.role[each]
        traits, user = others.traits[index], others.user[index]
        probability, touches, nears, side = traits[PROBABILITY], KNOTS, KNOTS, 0
        depth_m = 0.0
        for knot in range(int(FOLLOWED_S / STEP_S) if role == FOLLOWS else KNOTS - 1, 0, -1):
            if spans[NEAR_LOW, knot] < math.inf:
                side = 1 if 2 * s[knot] > spans[NEAR_LOW, knot] + spans[NEAR_HIGH, knot] else -1
            if spans[NEAR_LOW, knot] < s[knot] < spans[NEAR_HIGH, knot]:
                nears = knot
                closeness += (
                    probability
                    * STEP_S
                    * (role != FOLLOWS or not traits[REACTS])
                    * math.exp(-knot * STEP_S / _FADING_S)
                )
            if spans[TOUCH_LOW, knot] < s[knot] < spans[TOUCH_HIGH, knot]:
                touches = knot
                depth_m = max(depth_m, min(s[knot] - spans[TOUCH_LOW, knot], spans[TOUCH_HIGH, knot] - s[knot]))
        if role == FOLLOWS and traits[REACTS]:
            continue
        if probability >= LIKELY and not order[user]:
            order[user] = side
        if nears < soonest and decided[user] == NOBODY:
            conflict, soonest = user, nears
        if side > 0 and role != FOLLOWS and probability >= LIKELY and met.entry[each] > 0:
            first_entry_m = min(first_entry_m, met.entry[each])
        if touches == KNOTS:
            continue
        early = late = math.inf
        if traits[REACTS] and role != LEADS:
            enters = 0
            while enters < KNOTS and s[enters] < met.entry[each] + _IN_THE_PATH_M:
                enters += 1
            where, spacing, driven, speed = (
                conflicts[index, HIGH],
                others.spacing[index],
                others.distance[index],
                others.speed[index],
            )
            early = _braking(s, where, spacing, driven, speed, _EARLY_S)
            late = _braking(s, where, spacing, driven, speed, enters * STEP_S + _LATE_S)
        chance = traits[GIVES_WAY] * _refusal(early) + (1 - traits[GIVES_WAY]) * _refusal(late)
        if early <= _ABLE_MPS2 and calm_m < met.entry[each]:
            chance *= _SECOND_THOUGHTS
        # A forecast that only grazes the margins may well be wrong.
        fading = math.exp(-touches * STEP_S / _FADING_S) * min(_GRAZE + depth_m / _DEEP_M, 1.0)
        risk += probability * chance * fading
        # However gently it can stop for a car that stays across its way, both may then wait for ever.
        blocks = role == MEETS and not traits[GHOST] and v[touches:].max() < _STANDING_MPS
        forced += probability * traits[REACTS] * (_ABLE_MPS2 if blocks else min(early, _ABLE_MPS2)) ** 2
        if probability >= LIKELY and role != FOLLOWS and not (traits[GHOST] and met.entry[each] < 0):
            if early > _ABLE_MPS2 and touches <= _CERTAIN_KNOT:
                sample = min(
                    int(others.distance[index, touches] / others.spacing[index] + 0.5), others.samples[index] - 1
                )
                ours, theirs = v[touches], others.speed[index, touches]
                closing = math.sqrt(max(ours**2 + theirs**2 - 2 * ours * theirs * conflicts[index, ALONG, sample], 0.0))
                hit += probability * fading * (0.2 + ours / 4 + closing)
            if late > _ABLE_MPS2 and role != LEADS and touches <= _CERTAIN_KNOT + 5 * traits[REACTS]:
                unyielded += probability * fading
                first_entry_m = min(first_entry_m, max(met.entry[each], 0.0))
    cornered = unyielded * min(max(hardest_m - first_entry_m, 0.0), 1.0) if unyielded else 0.0
    return Outcome(risk, forced, closeness, hit, cornered, conflict, order)


@inner
def _refusal(braking: float) -> float:
    return min(max((braking - _WILLING_MPS2) / (_ABLE_MPS2 - _WILLING_MPS2), 0.0), 1.0) ** 2


@inner
def _braking(ours: Vector, high: Vector, spacing: float, driven: Vector, speed: Vector, from_s: float) -> float:
    """The least steady braking, on top of its own, that keeps it short of every place that our car has yet to clear."""
    needed, sample, begins = 0.0, 0, min(int(from_s / STEP_S + 0.5), KNOTS - 1)
    for knot in range(1, KNOTS):
        while sample < len(high) and high[sample] < ours[knot]:
            sample += 1
        if sample == len(high):
            break
        place = sample - 1.0
        if sample and high[sample - 1] > -math.inf:
            place += (ours[knot] - high[sample - 1]) / (high[sample] - high[sample - 1])
        room_m = place * spacing - _THEIR_GAP_M * min(knot / _DECIDED_KNOT, 1.0)
        if driven[knot] > room_m:
            seconds = (knot - begins) * STEP_S
            if seconds <= 0 or room_m <= driven[begins]:
                return math.inf
            braking = 2 * (driven[knot] - room_m) / seconds**2
            stands = braking * seconds > speed[knot]
            needed = max(needed, speed[begins] ** 2 / (2 * (room_m - driven[begins])) if stands else braking)
    return needed
