"""What speaks for a track being real, and against it."""

import math

from bev_fusion.objects.sighting import Origin

# A box adds from 0, at a score of a half, to 1. So two sure boxes confirm a track, and two misses end that.
_CONFIRMED, _MOST, _MISS = 1.3, 1.9, 1.0
_SURE_BOX, _SURE_NETWORK = 0.95, 0.7
_PROBATION_S = 1.0
_SCORE_GAIN = 0.3


class Support:
    """`lag_s` is how old the newest box may get before another can have come, which is long with a slow detector."""

    def __init__(self, time_s: float) -> None:
        self.score = self.lag_s = 0.0
        self.is_trusted = self.is_refuted = False
        self.box_s = self.network_s = -math.inf
        self._born_s = time_s
        self._evidence = 0.0
        self._is_confirmed = self._has_trusted = False

    def add(self, origin: Origin, score: float, time_s: float) -> None:
        self.score += (_SCORE_GAIN if self.score else 1.0) * (score - self.score)
        if origin == "box":
            self.box_s, self._evidence = max(self.box_s, time_s), min(self._evidence + 2 * score - 1, _MOST)
            self._is_confirmed = self._evidence >= (0 if self._is_confirmed else _CONFIRMED)
            self.is_refuted = False
        else:
            self.network_s = time_s
        if origin == "trusted":
            self.is_trusted |= self._has_trusted or score >= _SURE_NETWORK
            self._has_trusted = True

    def miss(self) -> None:
        """A detector had a clear view of its place, and saw nothing."""
        self._is_confirmed &= self._evidence >= _MISS
        self._evidence, self.is_refuted = max(self._evidence - _MISS, 0.0), True

    def has_boxes(self, now_s: float, coast_s: float) -> bool:
        return now_s - self.box_s <= coast_s + self.lag_s

    def is_confirmed_by_boxes(self, is_in_our_way: bool) -> bool:
        """One box is enough only if it is sure, and a mistake would cost nothing."""
        is_sure = self._evidence >= 2 * _SURE_BOX - 1 and not self.is_refuted
        return self._is_confirmed or (is_sure and not is_in_our_way)

    def has_lasted(self) -> bool:
        return self.network_s - self._born_s >= _PROBATION_S and self.score >= _SURE_NETWORK and not self.is_refuted
