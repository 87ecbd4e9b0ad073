"""Whether the camera can still be driven by."""

from dataclasses import replace

from lanestack_core.health.heartbeat import SHORTEST_PATIENCE_S
from lanestack_core.health.picture_check import FROZEN
from lanestack_core.lanes import LaneSet

_NOT_FINITE = "the lanes hold NaN or infinity"
_FROZEN_OVER_M = 0.2


class Eyesight:
    """Lines outlast a gap in the paint. With a faulty camera, the car should rather stop while it knows its lane."""

    def __init__(self, stamp_ns: int) -> None:
        self._sound_ns = stamp_ns
        self._frozen_m = 0.0

    def judge(self, lanes: LaneSet, driven_m: float) -> tuple[LaneSet, str]:
        """The lanes with their `fault` put right, and that fault if it has lasted too long.

        A picture may stay the same for as long as the car is not known to move.
        """
        self._frozen_m = self._frozen_m + abs(driven_m) if lanes.fault == FROZEN else 0.0
        if self._frozen_m > _FROZEN_OVER_M:
            return lanes, FROZEN
        fault = "" if lanes.fault == FROZEN else lanes.fault
        if not lanes.is_finite:
            fault = fault or _NOT_FINITE
        if not fault:
            self._sound_ns = lanes.stamp_ns
        has_lasted = (lanes.stamp_ns - self._sound_ns) / 1e9 > SHORTEST_PATIENCE_S
        return replace(lanes, fault=fault), fault if has_lasted else ""
