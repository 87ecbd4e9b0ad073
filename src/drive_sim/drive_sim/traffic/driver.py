"""A driver's temperament, and how it works the pedals: the intelligent driver model of Treiber et al. (2000)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from drive_sim.actor import Label

HARDEST_BRAKING_MPS2 = 9.0

_TOP_SPEEDS_MPS = {"car": (45, 55), "truck": (22, 25), "bicycle": (3.5, 7.5), "pedestrian": (0.9, 1.8)}
_POWER = {"car": 1.0, "truck": 0.6, "bicycle": 0.6, "pedestrian": 1.0}


@dataclass(frozen=True)
class Driver:
    """`margin_s` is the time that it leaves before a rival with priority, and `imposes_mps2` the braking that it
    will force on others in a change of lane. A `courteous` driver lets our car go first while that stands waiting.
    One that `insists` on its priority does not slow for our car until that is in its path.
    """

    top_speed_mps: float
    limit_share: float
    acceleration_mps2: float
    braking_mps2: float
    cornering_mps2: float
    headway_s: float
    standing_gap_m: float
    margin_s: float
    imposes_mps2: float
    courteous: bool
    insists: bool = False

    @classmethod
    def of(cls, label: Label, pushiness: float, rng: np.random.Generator) -> Driver:
        def between(polite: float, pushy: float) -> float:
            return (polite + (pushy - polite) * pushiness) * float(rng.uniform(0.93, 1.07))

        on_foot = label == "pedestrian"
        return cls(
            top_speed_mps=float(rng.uniform(*_TOP_SPEEDS_MPS[label])),
            limit_share=between(0.88, 1.12),
            acceleration_mps2=between(1.2, 2.4) * _POWER[label],
            braking_mps2=between(1.8, 2.8),
            cornering_mps2=between(1.8, 3.2),
            headway_s=0.3 if on_foot else between(1.9, 0.9),
            standing_gap_m=0.4 if on_foot else between(2.8, 1.6),
            margin_s=between(2.5, 0.3),
            imposes_mps2=between(1.0, 3.5),
            courteous=not on_foot and bool(rng.random() > 2 * pushiness),
            insists=label in ("car", "truck") and pushiness > 0.5,
        )

    def freely(self, speed: float, wanted: float) -> float:
        if speed > wanted:
            return max(wanted - speed, -self.braking_mps2)
        return self.acceleration_mps2 * (1 - (speed / wanted) ** 4) if wanted else 0.0

    def behind(self, speed: float, gap_m: float, its_speed: float) -> float:
        closing = speed * (speed - its_speed) / (2 * math.sqrt(self.acceleration_mps2 * self.braking_mps2))
        wanted_m = self.standing_gap_m + max(0.0, speed * self.headway_s + closing)
        return max(self.acceleration_mps2 * (1 - (wanted_m / max(gap_m, 0.01)) ** 2), -HARDEST_BRAKING_MPS2)

    def before_line(self, speed: float, distance_m: float) -> float:
        """To stand half a metre short of it."""
        return self.behind(speed, distance_m - 0.5 + self.standing_gap_m, 0.0)


def braking_to_stop(speed: float, distance_m: float) -> float:
    return speed**2 / (2 * max(distance_m, 0.01))
