"""How a drive went, by the benchmark's rules and in their order: collisions, the road's edge, the goal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from lanestack_cli.commonroad.car import LENGTH_M, WIDTH_M, Car
from lanestack_cli.commonroad.polygons import Box, overlap
from lanestack_cli.commonroad.scenario import Scenario

Outcome = Literal["reached", "collision", "off road", "goal missed"]

_RIM_POINTS = 64
_CAR_RADIUS_M = math.hypot(LENGTH_M, WIDTH_M) / 2
_MISSES = {
    "place": ("{:.2f} m away", "{:.2f} m away"),
    "time": ("{:.1f} s early", "{:.1f} s late"),
    "speed": ("{:.2f} m/s too slow", "{:.2f} m/s too fast"),
    "heading": ("heading {:.3f} rad to the right", "heading {:.3f} rad to the left"),
}
_WEIGHTS = {"place": 1.0, "time": 1e3, "speed": 1.0, "heading": 10.0}  # for which state came nearest


@dataclass(frozen=True)
class Verdict:
    """`step` is the one that decided it. `missed` is by how much: of place, time, speed and heading, in SI units."""

    outcome: Outcome
    step: int
    detail: str = ""
    obstacle: int | None = None
    missed: dict[str, float] = field(default_factory=dict)


def body(car: Car) -> Box:
    return Box(complex(car.x, car.y), car.yaw, LENGTH_M, WIDTH_M)


def judge(scenario: Scenario, states: Sequence[Car]) -> Verdict:
    return _collision(scenario, states) or _departure(scenario, states) or _arrival(scenario, states)


def _collision(scenario: Scenario, states: Sequence[Car]) -> Verdict | None:
    for car in states:
        own = body(car)
        for other in scenario.recording.at(car.step):
            near = any(
                abs(box.centre - own.centre) < _CAR_RADIUS_M + math.hypot(box.length, box.width) / 2
                for box in other.boxes()
            )
            if near and any(overlap(own.corners(), outline) for outline in other.outlines()):
                return Verdict("collision", car.step, f"with {other.kind} {other.id}", other.id)
    return None


def _departure(scenario: Scenario, states: Sequence[Car]) -> Verdict | None:
    along = np.linspace(0, 4, _RIM_POINTS, endpoint=False)
    rims = np.array([np.interp(along, range(4), body(car).corners(), period=4) for car in states])
    off = ~scenario.roads.cover(rims.ravel()).reshape(rims.shape).all(axis=1)
    return Verdict("off road", states[int(off.argmax())].step) if off.any() else None


def _arrival(scenario: Scenario, states: Sequence[Car]) -> Verdict:
    """A miss is measured in the goal's time. If the car was in the place at another time, that is the news."""
    goals = scenario.problem.goals
    if met := next((car for car in states if any(goal.is_met(car) for goal in goals)), None):
        return Verdict("reached", met.step)
    tries = [(goal.misses(car), car.step) for goal in goals for car in states]
    missed, step = min(tries, key=lambda each: sum(_WEIGHTS[name] * abs(by) for name, by in each[0].items()))
    passes = [misses["time"] for misses, _ in tries if "time" in misses and "place" not in misses]
    if "place" in missed and passes:
        missed["time"] = min(passes, key=abs)
    missed = {name: by * scenario.step_s if name == "time" else by for name, by in missed.items()}
    detail = ", ".join(
        words[int(missed[name] > 0)].format(abs(missed[name])) for name, words in _MISSES.items() if name in missed
    )
    return Verdict("goal missed", step, detail, missed=missed)
