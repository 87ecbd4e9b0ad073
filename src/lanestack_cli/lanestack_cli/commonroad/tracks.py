"""How the recorded vehicles drove, to learn from."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from lanestack_cli.commonroad.obstacles import Sighting
from lanestack_cli.commonroad.scenario import Scenario
from lanestack_core.arrays import Array

_VEHICLES = ("car", "taxi", "priorityVehicle", "truck", "bus", "motorcycle")


@dataclass(frozen=True, eq=False)
class Track:
    """(N,) arrays for the middle of the body, in the scenario's frame and SI units. `yaw` is unwrapped."""

    id: int
    kind: str
    length_m: float
    width_m: float
    t: Array
    x: Array
    y: Array
    yaw: Array
    speed: Array


def recorded_tracks(scenario: Scenario) -> Iterator[Track]:
    """Those of motor vehicles, with two states or more."""
    states = [
        each
        for each in scenario.recording.sightings
        if each.kind in _VEHICLES and each.yaw is not None and not each.is_static
    ]
    for id, group in groupby(states, lambda each: each.id):
        by_step = dict(sorted({each.steps[0]: each for each in group}.items()))
        if len(by_step) < 2:
            continue
        seen, t = list(by_step.values()), np.array(list(by_step)) * scenario.step_s
        centres, yaw = np.array([each.position for each in seen]), np.unwrap([each.yaw or 0.0 for each in seen])
        velocity = np.array([*map(Sighting.likely_velocity, seen, np.gradient(centres, t))])
        speed, box = (velocity * np.exp(-1j * yaw)).real, seen[0].boxes()[0]
        yield Track(id, seen[0].kind, box.length, box.width, t, centres.real, centres.imag, yaw, speed)
