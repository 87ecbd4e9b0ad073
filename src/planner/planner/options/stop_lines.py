"""Whether to stop at a signal or a sign."""

import numpy as np

from lanestack_core.scene import Lane
from lanestack_core.vehicle import Vehicle
from planner.goals import Stop
from planner.motion import Motion
from planner.pedals import DISTANCE, Pedals

SHORT_OF_THE_LINE_M = 0.8

_STOOD_MPS, _STOOD_WITHIN_M = 0.15, 3.0
_AMBER_BRAKING_MPS2 = 3.2
_AMBER_PASSES_S = 2.4  # an amber lasts 3 s or more


class StopLines:
    """Remembers the signs at which the car has stood, the greens that it has seen, and where it has begun to stop."""

    def __init__(self, vehicle: Vehicle) -> None:
        self._front_m, self._pedals = vehicle.front_m, Pedals.urgent(vehicle)
        self._settled: dict[int, str] = {}

    def keep_only(self, lanes: dict[int, int]) -> None:
        self._settled = {id: how for id, how in self._settled.items() if id in lanes}

    def stop_at(self, lane: Lane, end_m: float, start: Motion) -> Stop | None:
        """`end_m` is the station of the lane's end. A signal whose colour is unknown counts as a stop sign."""
        bumper_m = end_m - self._front_m
        if bumper_m < -0.5 or lane.control in ("none", "yield"):
            return None
        stop_m = bumper_m - SHORT_OF_THE_LINE_M
        if lane.control == "stop" or lane.signal is None:
            if start.speed < _STOOD_MPS and bumper_m < _STOOD_WITHIN_M:
                self._settled[lane.id] = "stood"
            return None if self._settled.get(lane.id) == "stood" else Stop(stop_m, "stop sign")
        if lane.signal == "green":
            self._settled[lane.id] = "green"
            return None
        if self._settled.get(lane.id) != "stopping" and not self._stops(lane, bumper_m, start):
            return None
        self._settled[lane.id] = "stopping"
        return Stop(stop_m, f"{lane.signal} light")

    def _stops(self, lane: Lane, bumper_m: float, start: Motion) -> bool:
        is_fresh = lane.signal == "amber" and self._settled.get(lane.id) == "green"  # or it may be about to end
        passes_in_time = is_fresh and bumper_m < _AMBER_PASSES_S * start.speed
        braking = min(_AMBER_BRAKING_MPS2 if passes_in_time else np.inf, self._pedals.braking)
        return bool(self._pedals._replace(braking=braking).stop(start)[DISTANCE, -1] < bumper_m + (not passes_in_time))
