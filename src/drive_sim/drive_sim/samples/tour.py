"""Our car on a route through traffic, driven with full knowledge and a little carelessness, to carry the cameras."""

import math

import numpy as np

from drive_sim.generate.dice import Dice
from drive_sim.loop.car import Car, Dynamics
from drive_sim.loop.obstacles import Obstacles, obstacles_near
from drive_sim.loop.route import Route
from drive_sim.traffic import Traffic, TrafficSettings
from drive_sim.world import World
from lanestack_core import polyline
from lanestack_core.command import DriveCommand
from lanestack_core.vehicle import Vehicle

_LONGEST_STEP_S = 0.1
_BRAKING_MPS2 = 2.0
_LOOKOUT_M, _GAP_M = 120.0, 4.0
_ROUTE_M = 5000.0


class Tour:
    """It keeps its distance and stops at signals, but gives way to nobody. `pace` is of its first speed."""

    def __init__(
        self,
        world: World,
        traffic: TrafficSettings,
        seed: int,
        start_m: float,
        first_lane: int | None = None,
        pace: float = 1.0,
    ) -> None:
        dice, self._world = Dice(f"tour {seed}"), world
        self.route = Route(world, world.route(seed, _ROUTE_M, first_lane))
        latest_m = max(self.route.length_m - 4 * _GAP_M, 0)
        self._station_m, self._haste = min(start_m, latest_m), dice.uniform(0.6, 1.1)
        self._weave_m, self._weave_radps = dice.uniform(0, 0.6), dice.uniform(0.2, 0.7)
        self.time_s = 0.0
        place, yaw, curvature = self.route.course_at(self._station_m)
        start = place.real, place.imag, yaw
        self.car = Car(Vehicle(), Dynamics(), world.ground, seed, start, pace * self._free_speed(), curvature)
        ahead = self.route.ids[self.route.index_at(self._station_m) :]
        self.traffic = Traffic(world, traffic, seed, self.car.actor, ahead, lambda *near: obstacles_near(world, *near))
        self._obstacles = Obstacles(world, _LOOKOUT_M, with_scenery=False)

    def advance(self, duration_s: float, halts: bool = False) -> None:
        steps = math.ceil(duration_s / _LONGEST_STEP_S)
        speed = 0.0 if halts else min(self._free_speed(), math.sqrt(2 * _BRAKING_MPS2 * max(self._room_m(), 0)))
        for _ in range(steps):
            self.traffic.step(self.time_s, duration_s / steps, self.car.actor)
            self.car.step(DriveCommand(0, self._steering_rad(), speed), duration_s / steps)
            self._station_m = float(self.route.locate(np.array([self.car.x, self.car.y]), self._station_m)[0])
            self.time_s += duration_s / steps

    def _steering_rad(self) -> float:
        """Pure pursuit."""
        car = self.car
        ahead, yaw, _ = self.route.course_at(self._station_m + 3 + 0.8 * car.speed)
        ahead += 1j * np.exp(1j * yaw) * self._weave_m * math.sin(self._weave_radps * self.time_s)
        target = (ahead - complex(car.x, car.y)) * np.exp(-1j * car.yaw)
        return math.atan2(2 * car.vehicle.wheelbase_m * target.imag, abs(target) ** 2)

    def _free_speed(self) -> float:
        """Within each limit ahead by the time that it is reached. The limits in junctions suit their bends."""
        here = self.route.index_at(self._station_m)
        last = self.route.index_at(self._station_m + _LOOKOUT_M)
        starts_m = np.subtract([self._station_m, *self.route.ends_m[here:last]], self._station_m)
        limits = np.array([self._world.lanelet(id).speed_limit_mps for id in self.route.ids[here : last + 1]])
        return float(np.sqrt((self._haste * limits) ** 2 + 2 * _BRAKING_MPS2 * starts_m).min())

    def _room_m(self) -> float:
        route, car = self.route, self.car
        nose_m, stops_m = self._station_m + car.vehicle.front_m, [route.length_m - 2 * _GAP_M]
        for index in range(route.index_at(nose_m), route.index_at(nose_m + _LOOKOUT_M) + 1):
            signal, line_m = self._world.lanelet(route.ids[index]).signal, route.ends_m[index]
            can_stop = car.speed**2 < 2 * car.vehicle.max_braking_mps2 * (line_m - nose_m)
            if signal and signal.colour(self.time_s) != "green" and can_stop:
                stops_m.append(line_m - 2)
        others = [*self.traffic.actors, *self._obstacles.around(car.x, car.y)]
        x, y, length, width = np.reshape([(each.x, each.y, each.length, each.width) for each in others], (-1, 4)).T
        rows = route.rows(self._station_m, nose_m + _LOOKOUT_M)
        stations, offsets = polyline.locate(route.centre[rows], np.column_stack([x, y]))
        in_the_way = (stations > car.vehicle.front_m) & (np.abs(offsets) < (width + car.vehicle.width_m) / 2)
        stops_m += list((route.stations[rows.start] + stations - length / 2 - _GAP_M)[in_the_way])
        return min(stops_m) - nose_m - 0.5 * car.speed
