"""A main road from a seed: runs of bends and hills, with features between them."""

import math
from collections.abc import Iterator
from itertools import chain

from drive_sim.generate.dice import Dice
from drive_sim.maps import alignment, ramps
from drive_sim.maps.arms import APPROACH_M, ARM_NUMBERS
from drive_sim.maps.connectors import CROSSING_APRON_M, add_crossing
from drive_sim.maps.junctions import junction
from drive_sim.maps.network import Network
from drive_sim.maps.roundabouts import roundabout
from drive_sim.maps.section import random_section
from drive_sim.maps.spec import Feature, MapSpec
from drive_sim.maps.spine import Knots, Pose, straight, winding
from lanestack_core.lane_graph import Lanelet

_MAX_RUN_M = 1500.0
_START_M = 10.0
_MAX_SIDE_ROAD_M = 100.0
_JUNCTION_M = 100.0  # about, with its approaches


def generate(spec: MapSpec, seed: int) -> Iterator[Lanelet]:
    """The lanelets come as they are finished, so a long road takes no more memory than a short one."""
    return _MainRoad(spec, Dice(f"map {seed}")).lanelets()


class _MainRoad:
    def __init__(self, spec: MapSpec, dice: Dice) -> None:
        self._spec, self._dice, self._network = spec, dice, Network()
        self._section = random_section(dice, spec)
        self._speed_mps = self._section.speed_limit_mps
        # Short enough that the side roads of two junctions cannot meet, however the road between them bends.
        self._side_m = min(_MAX_SIDE_ROAD_M, 20 + 0.4 * spec.feature_spacing_m)
        _, self._end = self._network.lay(straight(Pose(), _START_M), self._section)
        self._left_m = spec.length_m - _START_M

    def lanelets(self) -> Iterator[Lanelet]:
        spec, dice = self._spec, self._dice
        # The main road outruns the last side road, so that the longest route is the one along it.
        tail_m = self._side_m + 20 if spec.features else 0.0
        run_m = spec.lead_in_m - _START_M
        at_random = iter(lambda: dice.choice(spec.features), None) if spec.features else ()
        for index, feature in enumerate(chain(spec.features, at_random)):
            feature_m = ramps.length_m(self._speed_mps) if feature in ("merge", "fork") else _JUNCTION_M
            if index >= len(spec.features) and run_m + feature_m + tail_m > self._left_m:
                break
            yield from self._plain(run_m)
            self._add(feature)
            run_m = spec.feature_spacing_m * dice.uniform(1, 1.6)
        yield from self._plain(max(self._left_m, tail_m))
        yield from self._network.finished()

    def _plain(self, length_m: float) -> Iterator[Lanelet]:
        runs = math.ceil(length_m / _MAX_RUN_M)
        for _ in range(runs):
            heading, half_width_m = self._end.pose.heading, self._section.half_width_m
            self._wind(
                alignment.bends(
                    self._dice, length_m / runs, heading, self._speed_mps, half_width_m, self._spec.curviness
                )
            )
            yield from self._network.finished(but=self._end.ids)

    def _wind(self, curvatures: Knots) -> None:
        length_m = curvatures[-1][0]
        grades = alignment.hills(self._dice, length_m, self._end.pose.z, self._speed_mps, self._spec.max_slope)
        for spine in winding(self._end.pose, curvatures, grades):
            self._end = self._network.extend(self._end, spine)
        self._left_m -= length_m

    def _straight(self, length_m: float) -> None:
        self._end = self._network.extend(self._end, straight(self._end.pose, length_m))
        self._left_m -= length_m

    def _add(self, feature: Feature) -> None:
        if feature == "crossing":
            add_crossing(self._network, self._end)
            self._straight(CROSSING_APRON_M)
        elif feature == "lane_end":
            self._end = ramps.end_lane(self._end)
        elif feature in ("merge", "fork"):
            start = self._end.pose
            self._end = (ramps.merge if feature == "merge" else ramps.fork)(self._network, self._end)
            self._left_m -= abs(self._end.pose.place - start.place)
        else:
            self._add_junction(feature)

    def _add_junction(self, feature: Feature) -> None:
        dice = self._dice
        onward = ARM_NUMBERS[dice.choice(self._spec.turns)]
        self._make_room_to_turn((onward - 2) * math.pi / 2)
        self._straight(APPROACH_M)
        sides = [number for number in ARM_NUMBERS.values() if number != onward]
        if feature == "t_junction" or (feature == "roundabout" and dice.chance(0.3)):
            sides = [dice.choice(sides)]
        if feature == "t_junction" and self._spec.gives_way is not None and onward != ARM_NUMBERS["straight"]:
            sides = [4 - onward if self._spec.gives_way else ARM_NUMBERS["straight"]]  # the road that runs through
        start = self._end.pose
        if feature == "roundabout":
            self._end = roundabout(self._network, dice, self._end, sides, onward, self._side_m)
        else:
            control = dice.choice(self._spec.controls)
            self._end = junction(self._network, dice, self._end, sides, onward, control, self._side_m, self._spec)
        self._left_m -= abs(self._end.pose.place - start.place)

    def _make_room_to_turn(self, angle: float) -> None:
        """Bend away first, if the turn would head the road back towards its start."""
        heading = self._end.pose.heading
        if abs(heading + angle) > math.pi / 2 + 1e-3 and angle:
            radius_m = alignment.tightest_radius_m(self._speed_mps, self._section.half_width_m)
            self._wind(alignment.bend(0.0, -heading, radius_m, self._speed_mps))
