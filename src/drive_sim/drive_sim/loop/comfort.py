"""How a drive felt."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lanestack_core.arrays import Array

_JERK_OVER_S = 0.5  # passengers do not feel shorter changes as such
_ACCELERATION_MPS2, _BRAKING_MPS2, _LATERAL_MPS2, _JERK_MPS3 = 2.5, 4.0, 3.0, 4.0


@dataclass(frozen=True)
class Comfort:
    """Jerk is along and across the car together. `comfortable_share` is of the time."""

    max_acceleration_mps2: float
    max_braking_mps2: float
    max_lateral_acceleration_mps2: float
    jerk_rms_mps3: float
    comfortable_share: float

    @classmethod
    def of_drive(cls, along: Array, across: Array, dt_s: float) -> "Comfort":
        """From (N,) accelerations that are `dt_s` apart."""
        steps = max(round(_JERK_OVER_S / dt_s), 1)
        both = along + 1j * across
        jerk = np.abs(both - both[np.maximum(np.arange(len(both)) - steps, 0)]) / (steps * dt_s)
        gentle = (along <= _ACCELERATION_MPS2) & (-along <= _BRAKING_MPS2) & (np.abs(across) <= _LATERAL_MPS2)
        peaks = (float(values.max(initial=0)) for values in (along, -along, np.abs(across)))
        acceleration, braking, lateral = peaks
        share = float(np.mean(gentle & (jerk <= _JERK_MPS3)))
        return cls(acceleration, braking, lateral, math.sqrt(np.mean(jerk**2)), share)

    @classmethod
    def of_drives(cls, drives: Sequence["Comfort"], seconds: Sequence[float]) -> "Comfort":
        return cls(
            max(each.max_acceleration_mps2 for each in drives),
            max(each.max_braking_mps2 for each in drives),
            max(each.max_lateral_acceleration_mps2 for each in drives),
            math.sqrt(np.average([each.jerk_rms_mps3**2 for each in drives], weights=seconds)),
            float(np.average([each.comfortable_share for each in drives], weights=seconds)),
        )
