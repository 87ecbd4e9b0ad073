"""What a scenario tells one driver to do."""

import math
from dataclasses import dataclass, field

Change = tuple[float, float, float]  # time, speed and rate


@dataclass(frozen=True)
class CutIn:
    """To the left (`side` 1) or the right, at a time or else at a gap. The times of `changes` count from its start."""

    side: int
    takes_s: float
    at_s: float = math.inf
    gap_m: float | None = None
    changes: tuple[Change, ...] = ()


@dataclass(eq=False)
class Script:
    """`changes` and `cut_in` are what is still to come."""

    speed_mps: float
    rate_mps2: float = 2.0
    changes: list[Change] = field(default_factory=list)
    cut_in: CutIn | None = None

    def acceleration(self, time_s: float, speed: float, period_s: float) -> float:
        while self.changes and self.changes[0][0] <= time_s:
            _, self.speed_mps, self.rate_mps2 = self.changes.pop(0)
        return min(max((self.speed_mps - speed) / period_s, -self.rate_mps2), self.rate_mps2)
