"""A stretch of simulated road to be mapped: the trips that are sent through it, and its true lines."""

from dataclasses import dataclass
from itertools import cycle

import numpy as np

from drive_sim.cameras import Conditions
from drive_sim.generate.dice import Dice
from drive_sim.loop.route import Route
from drive_sim.truth.lanes import LaneLine, LocalGraph, evenly, lane_lines
from drive_sim.world import World
from lanestack_cli.autolabel.trips import RUN_OUT_M, TripPlan
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import Lanelet

_WHOLE_ROAD_M = 1e6
_RUN_UP_M = (8.0, 25.0)
_SAME_BORDER_M = 0.1
_LINE_STEP_M = 0.1


@dataclass(frozen=True, eq=False)
class Survey:
    """`lines` are all the world's. `wanted` are (N, 3) even points on those of the carriageway, within the stretch."""

    trips: list[TripPlan]
    lines: list[LaneLine]
    wanted: Array

    @property
    def wanted_m(self) -> float:
        return len(self.wanted) * _LINE_STEP_M


def plan_survey(world: World, seed: int, trips: int, distance_m: float) -> Survey:
    """The trips take the lanes in turn, oncoming ones too unless a median lies between. Each has its own daylight."""
    dice, main = Dice(f"survey {seed}"), Route(world, world.route(seed, _WHOLE_ROAD_M))
    ends = polyline.points_at(main.centre, np.array([RUN_OUT_M, RUN_OUT_M + distance_m]))
    lanelets = _carriageway(world, world.lanelet(main.ids[0]))
    entries = [lanelet.id for lanelet in lanelets if not lanelet.predecessors]
    plans = []
    for _, entry in zip(range(trips), cycle(dice.sample(entries, len(entries)))):
        first_m, last_m = np.sort(
            polyline.locate(Route(world, world.route(seed, _WHOLE_ROAD_M, entry)).centre, ends)[0]
        )
        start_m = float(first_m) - dice.uniform(*_RUN_UP_M)
        light = Conditions(
            time_of_day=dice.choice(["day", "day", "low_sun"]), weather=dice.choice(["clear", "overcast"])
        )
        plans.append(TripPlan(dice.getrandbits(31), light, entry, start_m, float(last_m) - start_m))
    points = np.vstack([line.points for line in _lines(lanelets)])
    stations_m = polyline.locate(main.centre, points[:, :2])[0] - RUN_OUT_M
    return Survey(plans, _lines(list(world.lanelets())), points[(stations_m >= 0) & (stations_m <= distance_m)])


def _lines(lanelets: list[Lanelet]) -> list[LaneLine]:
    return [
        LaneLine(line.marking, evenly(line.points, int(polyline.stations(line.points[:, :2])[-1] / _LINE_STEP_M) + 2))
        for line in lane_lines(LocalGraph(lanelets, {}))
    ]


def _carriageway(world: World, first: Lanelet) -> list[Lanelet]:
    """The road lanelets that a chain of shared corners leads to."""
    found, others = [first], [each for each in world.lanelets() if each.kind == "road" and each.id != first.id]
    for lanelet in found:
        touching = [
            each for each in others if np.abs(_corners(each) - _corners(lanelet)[:, None]).max(2).min() < _SAME_BORDER_M
        ]
        others = [each for each in others if each not in touching]
        found += touching
    return sorted(found, key=lambda lanelet: lanelet.id)


def _corners(lanelet: Lanelet) -> Array:
    return np.vstack([lanelet.left[[0, -1]], lanelet.right[[0, -1]]])
