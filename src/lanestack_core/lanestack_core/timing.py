"""Rates and latency percentiles of a run of any length, in constant memory."""

import math
import time
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Mapping
from itertools import accumulate

EXPOSURE_TO_TRAJECTORY = "exposure_to_trajectory"

_BINS_PER_E = 100  # a bin is 1% wide
_SHORTEST_S, _LONGEST_S = 1e-6, 3600.0
_RECENT_EVENTS = 64
_RECENT_S = 2.0


class Latencies:
    def __init__(self) -> None:
        self._bins: Counter[int] = Counter()

    def add(self, seconds: float) -> None:
        self._bins[round(math.log(min(max(seconds, _SHORTEST_S), _LONGEST_S)) * _BINS_PER_E)] += 1

    def figures(self, name: str) -> dict[str, float]:
        """`<name>_p50_ms` and so on, by nearest rank and within 0.5%. Nothing before the first sample."""
        if not self._bins:
            return {}
        bins = sorted(self._bins)
        ranks = list(accumulate(self._bins[each] for each in bins))
        return {
            f"{name}_{label}_ms": round(
                math.exp(bins[bisect_left(ranks, ranks[-1] * share / 100)] / _BINS_PER_E) * 1e3, 3
            )
            for label, share in (("p50", 50), ("p90", 90), ("p99", 99), ("max", 100))
        }


class Timing:
    """How often one step is done, and how long it takes."""

    def __init__(self) -> None:
        self.count = 0
        self._latencies = Latencies()
        self._first_s = 0.0
        self._recent_s: deque[float] = deque(maxlen=_RECENT_EVENTS)

    def add(self, latency_s: float) -> None:
        """Call it as the step ends."""
        self._recent_s.append(time.monotonic())
        self._first_s = self._first_s if self.count else self._recent_s[0]
        self.count += 1
        self._latencies.add(latency_s)

    def figures(self) -> dict[str, float]:
        """`rate_hz` is from the first step to the last."""
        span_s = self._recent_s[-1] - self._first_s if self.count else 0.0
        return {"rate_hz": round((self.count - 1) / span_s, 2) if span_s else 0.0, **self._latencies.figures("latency")}

    def recent_rate_hz(self) -> float:
        """Falls to zero when the steps cease."""
        now_s = time.monotonic()
        recent_s = [each for each in self._recent_s if each > now_s - _RECENT_S]
        if len(recent_s) < 2 or recent_s[0] == recent_s[-1]:
            return len(recent_s) / _RECENT_S
        return round((len(recent_s) - 1) / (recent_s[-1] - recent_s[0]), 2)


def camera_counts(counts: Mapping[str, Mapping[str, int]], front: str) -> dict[str, int]:
    """The front camera's counts under their own names and, if there are others, each one's as `<camera>/<count>`."""
    flat = dict(counts.get(front, {}))
    if set(counts) != {front}:
        flat |= {f"{name}/{key}": count for name, each in counts.items() for key, count in each.items()}
    return flat
