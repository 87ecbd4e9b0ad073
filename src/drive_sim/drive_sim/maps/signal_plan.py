"""Signals that take turns."""

from collections.abc import Sequence
from itertools import accumulate

from lanestack_core.lane_graph import Signal

_REACTION_S = 1.0
_BRAKING_MPS2 = 3.0


def signal_plan(greens_s: Sequence[float], all_red_s: float, speed_mps: float, start: float = 0.0) -> list[Signal]:
    """One for each phase, with an amber long enough to stop in. `start` shifts them by that share of the cycle."""
    amber_s = max(3.0, _REACTION_S + speed_mps / (2 * _BRAKING_MPS2))
    *starts_s, cycle_s = accumulate((green_s + amber_s + all_red_s for green_s in greens_s), initial=0.0)
    return [
        Signal(cycle_s, (start_s + start * cycle_s) % cycle_s, green_s, amber_s)
        for start_s, green_s in zip(starts_s, greens_s, strict=True)
    ]
