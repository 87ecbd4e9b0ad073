"""Several cameras' frames, gathered into groups that were exposed together."""

from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median_low
from typing import Generic, TypeVar

Item = TypeVar("Item")

_GAPS_KEPT = 5
_FRAMES_AHEAD = (1, 2)  # a camera is still expected after it has lost one frame


@dataclass(frozen=True)
class _Waiting(Generic[Item]):
    """`since_s` passes to a newer frame that takes this one's place, so that no camera loses its turn."""

    stamp_ns: int
    item: Item
    since_s: float


@dataclass
class _Rhythm:
    """A camera's last frame, and the gaps between its recent stamps."""

    stamp_ns: int
    gaps_ns: deque[int] = field(default_factory=lambda: deque(maxlen=_GAPS_KEPT))


class StampGrouper(Generic[Item]):
    """Holds each camera's newest frame until those exposed with it have come, and for `wait_s` at most.

    A group is the frame that has waited longest and all within `tolerance_s` of its stamp. It waits only for cameras
    whose rhythm promises such a frame in time, so one that is missing, late, slower or out of step holds nothing up:
    its frames come in groups of their own. `now_s` is a steady clock. `dropped` counts, by camera, the frames that
    were replaced before they were taken.
    """

    def __init__(
        self, names: Iterable[str], tolerance_s: float = 0.01, wait_s: float = 0.01, missing_after_s: float = 0.5
    ) -> None:
        self.names = tuple(names)
        self.dropped: Counter[str] = Counter()
        self._tolerance_ns, self._wait_s, self._missing_after_s = tolerance_s * 1e9, wait_s, missing_after_s
        self._waiting: dict[str, _Waiting[Item]] = {}
        self._rhythms: dict[str, _Rhythm] = {}
        self._heard_s: dict[str, float] = {}

    def add(self, name: str, stamp_ns: int, item: Item, now_s: float) -> None:
        """A stamp before the same camera's last means that its time went back, and its rhythm is learnt anew."""
        if name in self._rhythms and stamp_ns < self._rhythms[name].stamp_ns:
            del self._rhythms[name]
        rhythm = self._rhythms.setdefault(name, _Rhythm(stamp_ns))
        if stamp_ns > rhythm.stamp_ns:
            rhythm.gaps_ns.append(stamp_ns - rhythm.stamp_ns)
        rhythm.stamp_ns = stamp_ns
        self._start(now_s)
        self._heard_s[name] = now_s
        if replaced := self._waiting.get(name):
            self.dropped[name] += 1
        self._waiting[name] = _Waiting(stamp_ns, item, replaced.since_s if replaced else now_s)

    def take(self, now_s: float) -> dict[str, Item]:
        """The next group, in the order of `names`, or nothing. Another may be ready behind it."""
        deadline_s = self.deadline_s
        if deadline_s is None or now_s < deadline_s:
            return {}
        first = self._first()
        members = [name for name in self.names if name in self._waiting]
        return {
            name: self._waiting.pop(name).item
            for name in members
            if abs(self._waiting[name].stamp_ns - first.stamp_ns) <= self._tolerance_ns
        }

    def take_all(self, now_s: float) -> dict[str, Item]:
        """Every group that is ready, as one batch in the order of `names`."""
        taken: dict[str, Item] = {}
        while group := self.take(now_s):
            taken |= group
        return {name: taken[name] for name in self.names if name in taken}

    @property
    def deadline_s(self) -> float | None:
        """When `take` will give a group if no more frames come: in the past if it is ready, None if nothing waits."""
        if not self._waiting:
            return None
        first = self._first()
        incomplete = any(self._is_expected(name, first) for name in self.names if name not in self._waiting)
        return first.since_s + self._wait_s if incomplete else first.since_s

    def missing(self, now_s: float) -> list[str]:
        """The cameras that have been silent for `missing_after_s`, or for three of their frames if that is longer."""
        self._start(now_s)
        return [
            name
            for name in self.names
            if now_s - self._heard_s[name] > max(self._missing_after_s, 3e-9 * self._period_ns(name))
        ]

    def _start(self, now_s: float) -> None:
        self._heard_s = self._heard_s or dict.fromkeys(self.names, now_s)

    def _first(self) -> _Waiting[Item]:
        return min(self._waiting.values(), key=lambda waiting: waiting.since_s)

    def _period_ns(self, name: str) -> int:
        """0 while unknown."""
        rhythm = self._rhythms.get(name)
        return median_low(rhythm.gaps_ns) if rhythm and rhythm.gaps_ns else 0

    def _is_expected(self, name: str, first: _Waiting[Item]) -> bool:
        heard_s, period_ns = self._heard_s[name], self._period_ns(name)
        if not period_ns:
            return first.since_s - heard_s <= self._missing_after_s
        return any(
            abs(self._rhythms[name].stamp_ns + frames * period_ns - first.stamp_ns) <= self._tolerance_ns
            and heard_s + frames * period_ns * 1e-9 <= first.since_s + self._wait_s
            for frames in _FRAMES_AHEAD
        )
