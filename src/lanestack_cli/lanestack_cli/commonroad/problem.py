"""A scenario's planning problem: where the car starts, and its goals."""

import math
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from drive_sim.maps.files.elements import MapError, identifier, referred
from lanestack_cli.commonroad import polygons, values
from lanestack_cli.commonroad.car import Car, steering_for
from lanestack_cli.commonroad.roads import Roads
from lanestack_cli.commonroad.values import Interval
from lanestack_core.arrays import Array

MAX_STEPS = 10_000
_SPEEDS_MPS = (-13.9, 50.8)
_STEERING_SHOWS_MPS = 1.0  # slower than this, the yaw rate says little about the steering


@dataclass(frozen=True, eq=False)
class Goal:
    """The middle of the body is to be in one of `areas`, if there are any. They may be the outlines of `lanelets`."""

    steps: tuple[int, int]
    areas: tuple[Array, ...] = ()
    lanelets: tuple[int, ...] = ()
    speed_mps: Interval | None = None
    yaw_rad: Interval | None = None

    def distances_m(self, points: Array) -> Array:
        if not self.areas:
            return np.zeros(len(points))
        return np.asarray(np.min([polygons.distances(area, points) for area in self.areas], axis=0))

    def yaw_error_rad(self, yaw: float) -> float:
        """How far to the left of the interval it is."""
        if self.yaw_rad is None:
            return 0.0
        low, high = self.yaw_rad
        return _beyond(math.remainder(yaw - (low + high) / 2, math.tau), ((low - high) / 2, (high - low) / 2))

    def misses(self, car: Car) -> dict[str, float]:
        """The conditions that are not met, each with by how much: in steps, metres, metres a second and radians."""
        errors = {
            "time": _beyond(car.step, self.steps),
            "place": float(self.distances_m(np.array([complex(car.x, car.y)]))[0]),
            "speed": _beyond(car.speed_mps, self.speed_mps) if self.speed_mps else 0.0,
            "heading": self.yaw_error_rad(car.yaw),
        }
        return {name: error for name, error in errors.items() if error}

    def is_met(self, car: Car) -> bool:
        return self.steps[0] <= car.step <= self.steps[1] and not self.misses(car)


@dataclass(frozen=True, eq=False)
class Problem:
    """Any one of the goals will do."""

    id: int
    start: Car
    goals: tuple[Goal, ...]


def read_problem(root: Element, roads: Roads) -> Problem:
    if len(problems := root.findall("planningProblem")) != 1:
        raise MapError(root, f"needs one <planningProblem>, for the one car that is driven, and has {len(problems)}")
    (problem,) = problems
    start = _start(problem, values.child(problem, problem, "initialState"))
    values.child(problem, problem, "goalState")
    goals = tuple(_goal(problem, state, roads) for state in problem.findall("goalState"))
    if (wait := min(goal.steps[0] for goal in goals) - start.step) > MAX_STEPS:
        raise MapError(problem, f"its goal is {wait} steps away, and a drive has at most {MAX_STEPS}")
    return Problem(identifier(problem, "id", problem.get("id")), start, goals)


def _start(problem: Element, state: Element) -> Car:
    centre = values.point(problem, values.child(problem, state, "position/point"))
    for needed in ("orientation", "velocity"):
        values.child(problem, state, needed)
    yaw, speed, yaw_rate = (
        values.middle(problem, state, name) or 0.0 for name in ("orientation", "velocity", "yawRate")
    )
    if _beyond(speed, _SPEEDS_MPS):
        raise MapError(
            problem, f"the car's velocity must be from {_SPEEDS_MPS[0]} to {_SPEEDS_MPS[1]}, found {speed:g}"
        )
    steering = steering_for(yaw_rate / speed, speed) if abs(speed) >= _STEERING_SHOWS_MPS else 0.0
    return Car(values.steps(problem, state)[0], centre.real, centre.imag, yaw, speed, steering)


def _goal(problem: Element, state: Element, roads: Roads) -> Goal:
    named = tuple(referred(problem, each, "lanelet", roads.lanes) for each in state.findall("position/lanelet"))
    areas = tuple(roads.lanes[id].outline for id in named)
    if not named and (position := state.find("position")) is not None:
        areas = tuple(part.centre + part.outline for part in values.parts(problem, position))
    speed, yaw = (values.interval(problem, state, name) for name in ("velocity", "orientation"))
    return Goal(values.steps(problem, state), areas, named, speed, yaw)


def _beyond(value: float, interval: Interval) -> float:
    return value - min(max(value, interval[0]), interval[1])
