"""How the stack took an episode's faults, and when there is no more to see."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from drive_sim.faults.spec import Fault
from drive_sim.loop.referee import Verdict
from drive_sim.loop.result import rounded
from drive_sim.loop.route import beyond_borders
from drive_sim.loop.simulation import Simulation

_DRIVING_MPS = 2.0
_REPORT_WITHIN_S = 1.0  # of a fault's end


class Witness:
    """`outcome` becomes `stopped` or `recovered` once the car has stood, or driven on, for `settle_s`."""

    def __init__(self, simulation: Simulation, faults: Sequence[Fault]) -> None:
        self.outcome = ""
        self._simulation, self._faults = simulation, faults
        self._station_m = simulation.scenario.start.along_m
        self._state, self._since_s = "", 0.0
        self._left_lane = self._outside = False
        self._problems: set[str] = set()
        self._reports: dict[Fault, tuple[float, str]] = {}

    def watch(self, problems: Iterable[str], drives_on: bool) -> None:
        """After each tick, with what the nodes would have on /diagnostics, and whether nothing stops the car."""
        time_s, speed = self._simulation.time_s, self._simulation.car.speed
        self._hear(list(problems), time_s)
        self._locate(any(fault.start_s <= time_s for fault in self._faults))
        state = ""
        if all(fault.end_s <= time_s for fault in self._faults):
            state = "recovered" if drives_on and speed > _DRIVING_MPS else ""
        elif all(fault.start_s <= time_s and not time_s < fault.end_s < math.inf for fault in self._faults):
            state = "stopped" if not drives_on and not speed else ""
        if state != self._state:
            self._state, self._since_s = state, time_s
        if time_s - self._since_s >= self._simulation.scenario.settle_s:
            self.outcome = self.outcome or state

    def verdict(self, referees: Verdict) -> Verdict:
        if referees.ended == "cut_short" and self.outcome:
            return replace(referees, ended="off_route" if self._outside else "completed")
        return referees

    def account(self) -> dict[str, Any]:
        """Of the faults that began."""
        begun = [fault for fault in self._faults if fault.start_s < self._simulation.time_s]
        return {"outcome": self.outcome, "left_lane": self._left_lane, "injected": list(map(self._entry, begun))}

    def _hear(self, problems: list[str], time_s: float) -> None:
        """A fault's report is the first problem that is new after it began."""
        if news := [problem for problem in problems if problem not in self._problems]:
            for fault in self._faults:
                if fault.start_s <= time_s <= fault.end_s + _REPORT_WITHIN_S:
                    self._reports.setdefault(fault, (time_s - fault.start_s, news[0]))
        self._problems = set(problems)

    def _locate(self, counts: bool) -> None:
        route, car = self._simulation.route, self._simulation.car
        rear_axle = np.array([car.x, car.y])
        self._station_m = float(route.locate(rear_axle, self._station_m)[0])
        if counts:
            lane, outside_m = route.lane_at(self._station_m, rear_axle)
            self._outside = outside_m > 0
            self._left_lane |= any(beyond.max() > 0 for beyond in beyond_borders(lane, car.wheels))

    def _entry(self, fault: Fault) -> dict[str, Any]:
        after_s, report = self._reports.get(fault, (None, ""))
        for_s = fault.end_s - fault.start_s if fault.end_s < math.inf else None
        drawn = {"kind": fault.kind, "node": fault.node, "at_s": fault.start_s, "for_s": for_s}
        return rounded(drawn | {"report": report, "reported_after_s": after_s})
