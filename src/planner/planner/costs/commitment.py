"""Keep the last decision about who goes first, unless another is clearly better."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.situation import Situation

SEARCH_LOWERS_IT = True
_TO_GO, _TO_YIELD = 1.5, 0.7  # a change of mind towards caution costs less


def cost(candidates: Candidates, situation: Situation) -> Array:
    before = np.array([situation.last_order.get(track.id, 0) for track in situation.tracks])
    now = np.array([branch.outcome.order for branch in candidates.branches])
    return np.asarray(((now * before < 0) * np.where(now > 0, _TO_GO, _TO_YIELD)).max(axis=1, initial=0.0))
