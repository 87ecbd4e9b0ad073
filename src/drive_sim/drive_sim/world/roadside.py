"""Where buildings, trees, poles, parked cars and odd obstacles go."""

import cmath
import math
from collections.abc import Iterator

import numpy as np

from drive_sim.generate.dice import Dice
from drive_sim.world import things
from drive_sim.world.barriers import add_barrier
from drive_sim.world.edges import Edge
from drive_sim.world.look import Style
from drive_sim.world.site import Site, as_places
from drive_sim.world.surface import FAST_MPS, FOOTWAY_M, shoulder_m
from drive_sim.world.tile import Material
from lanestack_core import polyline
from lanestack_core.lane_graph import Lanelet

_WOODS_M = 50.0  # how far back trees stand
_PARKING_ROOM_M = (1.75, 3.5)
_CLEAR_START_M = 30.0  # no obstacle lies in a lane this near to the origin, where a drive begins
_SIGN_COLOURS = ((0.5, 0.15, 0.02), (0.08, 0.25, 0.02), (0.7, 0.7, 0.7), (0.03, 0.5, 0.7))


class Roadside:
    """The ground beyond one edge."""

    def __init__(self, edge: Edge, site: Site, style: Style) -> None:
        self._edge, self._site, self._style = edge, site, style
        self._dice = style.dice("roadside", edge.lanelet.id, edge.side)
        self._stations = polyline.stations(edge.points[:, :2])
        self._brink_m = FOOTWAY_M if edge.marking == "kerb" else shoulder_m(edge, style)
        if edge.lanelet.kind == "pavement":
            self._brink_m = 0.0

    def dress(self) -> None:
        """What matters most comes first, since the first to claim a place keeps it."""
        edge = self._edge
        if edge.lanelet.kind == "road":
            add_barrier(edge, self._site, self._style, self._dice)
            self._park_at_the_kerb()
        if np.isinf(edge.least_room_m).any():
            self._add_poles()
            self._add_oddments()
            if edge.lanelet.turn == "none":  # or they would stand on a roundabout's island
                self._park_off_the_road()
                self._add_buildings()
            self._add_trees()

    def _park_at_the_kerb(self) -> None:
        edge = self._edge
        bays = ~edge.faces_lane & (edge.least_room_m >= _PARKING_ROOM_M[0]) & (edge.most_room_m < _PARKING_ROOM_M[1])
        if edge.marking == "kerb" or edge.lanelet.turn != "none":
            return
        for station in np.arange(3, self._stations[-1] - 3, 6.4):
            if bays[self._step(station)] and self._dice.chance(self._style.parked_share):
                place, heading = self._beyond(station + self._dice.uniform(-0.3, 0.3), 1.2)
                self._park(place, heading)

    def _park(self, place: complex, yaw: float) -> None:
        car = things.parked_car(self._dice)
        length_m, width_m, _ = car["size"][0].tolist()
        if self._site.claim(place, yaw, length_m, width_m):
            wheels = np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])
            heights = self._site.heights(
                place + cmath.rect(0.4, yaw) * (wheels.real * length_m + 1j * wheels.imag * width_m)
            )
            front, back = heights[:2].mean(), heights[2:].mean()
            car["pitch"] = math.atan2(back - front, 0.8 * length_m)
            if np.abs(heights[::2] - heights[1::2]).max() < 0.1:  # a box cannot lean sideways
                self._site.stand([car], place, yaw, heights.mean())

    def _add_poles(self) -> None:
        style = self._style
        if style.pole_spacing_m:
            count = int(self._stations[-1] / style.pole_spacing_m + self._dice.random())
            for station in (np.arange(count) + 0.5) * self._stations[-1] / max(count, 1):
                place, heading = self._beyond(station, self._brink_m + 1)
                if self._is_open(station) and self._site.claim(place, heading, 0.6, 0.6):
                    lamp = things.street_lamp(8, 3) if style.street_lamps else [things.post(8, 0.25)]
                    self._site.stand(lamp, place, heading - self._edge.side * math.pi / 2)

    def _add_oddments(self) -> None:
        dice, site = self._dice, self._site
        for station in self._at_random(1 / 250):
            place, heading = self._beyond(station, self._brink_m + dice.uniform(1.5, 3))
            size = dice.uniform(0.5, 1.8), dice.uniform(0.5, 1.2)
            if site.claim(place, heading, 0.5, size[0] + 0.4):
                site.stand(things.sign(Material.PLAIN, dice.choice(_SIGN_COLOURS), *size), place, heading + math.pi)
        for station in self._at_random(1 / 200):
            width_m = dice.uniform(0.7, 2.4)
            place, heading = self._beyond(station, width_m / 2 + dice.uniform(0.6, 5))
            if site.claim(place, heading, width_m + 0.6, width_m + 0.6):
                site.stand(things.odd_obstacle(dice, width_m), place, heading)

    def _park_off_the_road(self) -> None:
        dice = self._dice
        for station in self._at_random(self._style.parked_share / (60 if self._style.urban else 400)):
            place, heading = self._beyond(station, self._brink_m + dice.uniform(4, 9))
            self._park(place, heading + dice.choice((0, math.pi / 2, math.pi)))

    def _add_buildings(self) -> None:
        dice, style = self._dice, self._style
        is_street = style.urban and self._edge.lanelet.speed_limit_mps < FAST_MPS
        station = -dice.uniform(0, 4)
        while station < self._stations[-1]:
            length_m, depth_m = dice.uniform(8, 22), dice.uniform(8, 15)
            middle = station + length_m / 2
            station += length_m + dice.uniform(0.8, 4)
            set_back_m = dice.uniform(1.8, 5) if is_street else dice.uniform(8, 30)
            place, heading = self._beyond(middle, self._brink_m + set_back_m + depth_m / 2)
            wanted = self._is_open(middle) and dice.chance(style.built_share)
            if wanted and self._site.claim(place, heading, length_m, depth_m + 2):
                self._site.stand(things.building(dice, style, length_m, depth_m), place, heading)

    def _add_trees(self) -> None:
        dice = self._dice
        for station in self._at_random(self._style.trees_per_hectare * _WOODS_M / 1e4):
            width_m = dice.uniform(1, 2.5) if dice.chance(0.25) else dice.uniform(3, 9)
            place, heading = self._beyond(station, self._brink_m + 1 + width_m / 2 + _WOODS_M * dice.random() ** 2)
            if self._site.claim(place, heading, width_m + 0.5, width_m + 0.5):
                self._site.stand(things.tree(dice, self._style, width_m), place, heading)

    def _at_random(self, per_m: float) -> Iterator[float]:
        return filter(self._is_open, _random_stations(self._dice, self._stations[-1], per_m))

    def _step(self, station: float) -> int:
        return min(max(int(self._stations.searchsorted(station)), 1), len(self._stations) - 1) - 1

    def _is_open(self, station: float) -> bool:
        return math.isinf(self._edge.least_room_m[self._step(station)])

    def _beyond(self, station: float, out_m: float) -> tuple[complex, float]:
        """A place, and the edge's heading there."""
        step = self._step(station)
        start, end = as_places(self._edge.points[step : step + 2]).tolist()
        onward = (end - start) / abs(end - start)
        return start + onward * complex(station - self._stations[step], self._edge.side * out_m), cmath.phase(onward)


def obstruct(lanelet: Lanelet, site: Site, style: Style) -> None:
    """Leave odd obstacles in a lane, if the look asks for them."""
    dice = style.dice("obstacles", lanelet.id)
    for station in _random_stations(dice, lanelet.length_m, style.look.obstacles_in_lanes_per_km / 1000):
        place = complex(np.interp(station, lanelet.stations, as_places(lanelet.centre)))
        if abs(place) > _CLEAR_START_M:
            place += cmath.rect(dice.uniform(0, 0.8), dice.uniform(0, 2 * math.pi))
            site.stand(things.odd_obstacle(dice, dice.uniform(0.8, 2)), place, 0.0)


def _random_stations(dice: Dice, length_m: float, per_m: float) -> Iterator[float]:
    station = 0.0
    while per_m and (station := station + dice.expovariate(per_m)) < length_m:
        yield station
