"""Speed profiles for a course, each with the decisions that it implies. The search refines them from the root."""

import math
from collections.abc import Iterator

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.compiled import IndexTable, Indices, Stack, Table, kernel
from planner.learned.features import KNOTS_A_SECOND
from planner.learned.model import MODES, Model
from planner.motion import KNOTS, STEP_S
from planner.others.forecast import REACTS, Forecast
from planner.pedals import ACCELERATION, DISTANCE, SPEED
from planner.search.bounds import AHEAD, BEHIND
from planner.search.course import Course
from planner.search.decisions import EXPECT, FOLLOWS, GO, NEAR_HIGH, NEAR_LOW, YIELD, Encounters
from planner.search.interplay import NOBODY

UNIT_MPS = 4.0  # of the network's speeds, which are above the root's

_UNLIKELY = math.log(0.05)  # beside the likeliest mode
_IMPOSING_M = 1.5  # a profile must fit `expect` by this much better than `go`


def proposals(model: Model, course: Course, features: Array, count: int) -> Iterator[tuple[dict[int, int], Array]]:
    """Up to `count` of them, the likeliest first: the decisions by track, and the profile."""
    modes, root = model.proposer(features).reshape(MODES, -1), course.root
    profiles, decided = _unfold(modes, root.profile, root.decided, course.met, course.others)
    logits = modes[:, 0].tolist()
    for mode in sorted(range(MODES), key=lambda mode: -logits[mode])[:count]:
        if logits[mode] > max(logits) + _UNLIKELY:
            yield {user: each for user, each in enumerate(decided[mode].tolist()) if each != NOBODY}, profiles[mode]


@kernel
def _unfold(modes: Table, root: Table, decided: Indices, met: Encounters, others: Forecast) -> tuple[Stack, IndexTable]:
    """Only those between the root and a profile are decided on, each by the decision whose bounds it keeps best."""
    profiles, implied = np.zeros((MODES, 3, KNOTS)), np.full((MODES, len(decided)), NOBODY)
    for mode in range(MODES):
        s, v, a = profiles[mode, DISTANCE], profiles[mode, SPEED], profiles[mode, ACCELERATION]
        v[0] = root[SPEED, 0]
        for knot in range(1, KNOTS):
            second, share = (knot - 1) // KNOTS_A_SECOND, ((knot - 1) % KNOTS_A_SECOND + 1) / KNOTS_A_SECOND
            above = share * modes[mode, second + 1] + (1 - share) * modes[mode, second] * (second > 0)
            v[knot] = max(root[SPEED, knot] + UNIT_MPS * above, 0.0)
            s[knot], a[knot] = s[knot - 1] + (v[knot - 1] + v[knot]) * STEP_S / 2, (v[knot] - v[knot - 1]) / STEP_S

        excess = np.zeros((len(decided), 3))
        for each in range(len(met.intent)):
            user, reacts = others.user[met.intent[each]], others.traits[met.intent[each], REACTS]
            if decided[user] != NOBODY or (met.role[each] == FOLLOWS and reacts):
                continue
            for knot in range(1, KNOTS):
                slower, faster = min(s[knot], root[DISTANCE, knot]), max(s[knot], root[DISTANCE, knot])
                if met.spans[each, NEAR_LOW, knot] < faster and slower < met.spans[each, NEAR_HIGH, knot]:
                    implied[mode, user] = YIELD
                for decision in range(3):
                    bounds = met.bounds[3 * each + decision]
                    beyond = max(s[knot] - bounds[BEHIND, knot], -s[knot] - bounds[AHEAD, knot])
                    excess[user, decision] = max(excess[user, decision], beyond)
        for user in range(len(decided)):
            yields, goes, expects = excess[user, YIELD], excess[user, GO], excess[user, EXPECT] + _IMPOSING_M
            if implied[mode, user] != NOBODY and min(goes, expects) < yields:
                implied[mode, user] = GO if goes <= expects else EXPECT
    return profiles, implied
