"""When an input is stale, going by its own rhythm."""

import math
from collections import deque

SHORTEST_PATIENCE_S = 0.1  # below this, a busy machine's scheduling would stop the car
_PERIODS = 3
_GAPS_KEPT, _GAPS_NEEDED = 24, 5
_OUTAGES = 2  # so many of the longest gaps are not taken for the rhythm
_ROUNDING_S = 0.001


class Heartbeat:
    """An input is stale after three of its periods without news: 0.1 s at least, and `longest_s` at most.

    The period is the third longest of the recent gaps, so an input that stutters or comes in bursts is given longer.
    Times are of any one clock. `margin_s` lets a watchdog further upstream act first.
    """

    def __init__(self, longest_s: float, margin_s: float = 0.0) -> None:
        self.heard_s: float | None = None
        self.patience_s = self._longest_s = longest_s
        self._margin_s = margin_s
        self._gaps_s: deque[float] = deque(maxlen=_GAPS_KEPT)

    def beat(self, now_s: float, in_rhythm: bool = True) -> None:
        if in_rhythm and self.heard_s is not None and now_s > self.heard_s:
            self._gaps_s.append(now_s - self.heard_s)
        self.heard_s = now_s
        if len(self._gaps_s) >= _GAPS_NEEDED:
            wanted_s = max(_PERIODS * sorted(self._gaps_s)[-1 - _OUTAGES], SHORTEST_PATIENCE_S)
            self.patience_s = min(wanted_s + self._margin_s, self._longest_s)

    @property
    def stale_at_s(self) -> float:
        """Never, before the first beat."""
        return math.inf if self.heard_s is None else self.heard_s + self.patience_s + _ROUNDING_S
