"""A road from side to side. Traffic keeps right."""

from __future__ import annotations

from dataclasses import dataclass, replace

from drive_sim.generate.dice import Dice
from drive_sim.maps.spec import MapSpec
from lanestack_core.lane_graph import Marking

KERB_M = 0.12  # the height of a pavement above the road

_LANES = {"highway": (2, 2, 3, 3, 4), "rural": (1, 1, 1, 2), "urban": (1, 1, 2)}
_LANE_WIDTHS_M = {"highway": (3.5, 3.8), "rural": (3.2, 3.7), "urban": (3.1, 3.6)}
_LIMITS_KPH = {"highway": (90, 100, 110, 120), "rural": (60, 70, 80), "urban": (30, 40, 50, 50)}
_TWO_WAY_SHARE = {"highway": 0.7, "rural": 0.9, "urban": 0.85}


@dataclass(frozen=True)
class Section:
    """`lanes` run along the spine and `oncoming` against it. `parking_m` lies between the lanes and the pavement."""

    lanes: int
    oncoming: int
    lane_width_m: float
    speed_limit_mps: float
    median_m: float
    centre_marking: Marking
    edge_marking: Marking
    parking_m: float = 0.0
    pavement_m: float = 0.0

    @property
    def half_width_m(self) -> float:
        """From the spine to the outermost lane's edge."""
        return ((self.lanes + self.oncoming) * self.lane_width_m + self.median_m) / 2

    @property
    def kerb_offset_m(self) -> float:
        return self.half_width_m + self.parking_m

    def side_road(self, dice: Dice) -> Section:
        lanes = dice.choice((1, min(self.lanes, 2)))
        return replace(self, lanes=lanes, oncoming=lanes, median_m=0.0, centre_marking=_centre_line(dice, lanes))


def random_section(dice: Dice, spec: MapSpec) -> Section:
    lanes = spec.lanes or dice.choice(_LANES[spec.road])
    two_way = dice.chance(_TWO_WAY_SHARE[spec.road]) if spec.two_way is None else spec.two_way
    urban = spec.road == "urban"
    divided = two_way and (spec.road == "highway" or dice.chance(0.5 if lanes > 1 else 0.1 * urban))
    parking_m = dice.maybe(0.5 * urban if spec.parking is None else spec.parking, 2.4, 2.7)
    edge: Marking = "kerb" if urban and not parking_m else "solid"
    centre: Marking = edge
    if two_way:
        centre = ("kerb" if urban else "solid") if divided else _centre_line(dice, lanes)
    return Section(
        lanes=lanes,
        oncoming=lanes * two_way,
        lane_width_m=dice.uniform(*_LANE_WIDTHS_M[spec.road]),
        speed_limit_mps=spec.speed_limit_mps or dice.choice(_LIMITS_KPH[spec.road]) / 3.6,
        median_m=divided * (dice.uniform(1.5, 3.5) if urban else dice.uniform(3, 7)),
        centre_marking=centre,
        edge_marking=edge,
        parking_m=parking_m,
        pavement_m=urban * dice.uniform(2, 3.5),
    )


def _centre_line(dice: Dice, lanes: int) -> Marking:
    choices: tuple[Marking, ...] = ("dashed", "dashed", "solid", "double") if lanes == 1 else ("solid", "double")
    return dice.choice(choices)
