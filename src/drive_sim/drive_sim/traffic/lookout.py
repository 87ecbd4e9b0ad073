"""Who is in the way along a course. Bodies are rows of discs, so this holds on any map, and for our car anywhere."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from drive_sim.actor import Actor
from drive_sim.traffic.agent import Agent, Sway
from drive_sim.traffic.course import Course

_DISCS = 5
_CLEARANCE_M = 0.25
_BRIDGE_M = 3.0
_STEP_M = 1.0


class Sighting(NamedTuple):
    """`gap_m` is between the two bodies, and `speed` is along the course."""

    gap_m: float
    speed: float


NOBODY = Sighting(math.inf, 0.0)


class Lookout:
    def __init__(self, agents: Sequence[Agent], obstacles: Sequence[Actor] = ()) -> None:
        """A road user that changes lanes is in both."""
        changing = [agent for agent in agents if agent.changing_lanes]
        bodies = [*(agent.actor for agent in (*agents, *changing)), *obstacles]
        middles = np.array([complex(body.x, body.y) for body in bodies])
        for row, agent in enumerate(changing, len(agents)):
            middles[row] = agent.course.points(np.array(agent.station_m), agent.sway.to_m)
        ids, heights, yaw, length, width, speed = np.array(
            [(body.id, body.z, body.yaw, body.length, body.width, body.speed) for body in bodies]
        ).T
        facing = np.exp(1j * yaw)
        # The end discs jut out a little, so that they cover the corners.
        spread = np.outer(facing * (length - 0.6 * width).clip(0) / 2, np.linspace(-1, 1, _DISCS))
        self._centres = (middles[:, None] + spread).ravel()
        self._ids, self._heights, self._radii, self._velocities = (
            values.repeat(_DISCS) for values in (ids, heights, width / 2, facing * speed)
        )

    def ahead_of(self, agent: Agent, reach_m: float) -> Sighting:
        """During a change of lane, also in the new lane."""
        sways = [agent.sway, Sway()] if agent.changing_lanes else [agent.sway]
        return min(self.nearest(agent.actor, agent.course, agent.station_m, sway, reach_m) for sway in sways)

    def nearest(self, own: Actor, course: Course, station_m: float, sway: Sway, reach_m: float) -> Sighting:
        """Of those that `own` would touch, were it at that station. A negative reach looks behind."""
        near = (np.abs(self._centres - complex(own.x, own.y)) < abs(reach_m) + 8) & (self._ids != own.id)
        if not near.any():
            return NOBODY
        step = math.copysign(_STEP_M, reach_m)
        stations = station_m + np.arange(0, reach_m + step, step)
        path = course.points(stations, sway.at(stations))
        centres, radii = self._centres[near], self._radii[near]
        rows = np.abs(centres[:, None] - path[:-1]).argmin(axis=1)
        directions = np.exp(1j * np.angle(path[rows + 1] - path[rows]))
        local = (centres - path[rows]) / directions
        along = rows * _STEP_M + local.real
        touching = (np.abs(local.imag) < radii + own.width / 2 + _CLEARANCE_M) & (along > 0) & (np.abs(local.real) < 2)
        touching &= np.abs(self._heights[near] - course.heights(stations[rows])) < _BRIDGE_M
        if not touching.any():
            return NOBODY
        gaps = np.where(touching, along - radii - own.length / 2, np.inf)
        first = gaps.argmin()
        speed = (self._velocities[near][first] / directions[first]).real * step / _STEP_M
        return Sighting(float(gaps[first]), float(speed))
