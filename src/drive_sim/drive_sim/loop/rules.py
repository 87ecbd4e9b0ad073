"""The rules of the road. A violation is counted, once for each time that it begins, and the drive goes on."""

import math

from drive_sim.loop.car import Car
from drive_sim.loop.route import Route, beyond_borders
from lanestack_core.lane_graph import Lanelet

RULES = ("red_light", "stop_sign", "speed", "solid_line")
_STOPPED_MPS = 0.3
_STOP_WITHIN_M = 6.0
_SPEED_TOLERANCE, _SPEEDING_S = 1.1, 1.0
_NOT_TO_CROSS = ("solid", "double")


class Rules:
    """`violations` has a count for each of RULES. `within_lane` says that all wheels are in one lane."""

    def __init__(self, route: Route, bumper_m: float) -> None:
        self.violations = dict.fromkeys(RULES, 0)
        self.within_lane = True
        self._route, self._index = route, route.index_at(bumper_m)
        self._over_line = self._speeding = False
        self._stopped_at_m = -math.inf
        self._lawful_s = 0.0

    def watch(self, time_s: float, car: Car, bumper_m: float, lane: Lanelet) -> None:
        """`bumper_m` is the front bumper's station, and `lane` the one that the car is in."""
        self._watch_stop_lines(time_s, car, bumper_m)
        self._watch_speed(time_s, car.speed, lane)
        self._watch_lines(car, lane)

    def _watch_stop_lines(self, time_s: float, car: Car, bumper_m: float) -> None:
        ends_m = self._route.ends_m
        if car.speed < _STOPPED_MPS:
            self._stopped_at_m = bumper_m
        while self._index < self._route.index_at(bumper_m):
            line_m = ends_m[self._index]
            lane, _ = self._route.lane_at(math.nextafter(line_m, 0), car.wheels[2:].mean(axis=0))
            if lane.control == "signal" and lane.signal:
                self.violations["red_light"] += lane.signal.colour(time_s) == "red"
            elif lane.control == "stop":
                self.violations["stop_sign"] += line_m - self._stopped_at_m > _STOP_WITHIN_M
            self._index += 1

    def _watch_speed(self, time_s: float, speed_mps: float, lane: Lanelet) -> None:
        if speed_mps <= _SPEED_TOLERANCE * lane.speed_limit_mps:
            self._lawful_s = time_s
        speeding = time_s - self._lawful_s > _SPEEDING_S
        self.violations["speed"] += speeding and not self._speeding
        self._speeding = speeding

    def _watch_lines(self, car: Car, lane: Lanelet) -> None:
        over_left, over_right = (max(beyond.tolist()) > 0 for beyond in beyond_borders(lane, car.wheels))
        self.within_lane = not (over_left or over_right)
        over = (over_left and lane.left_marking in _NOT_TO_CROSS) or (
            over_right and lane.right_marking in _NOT_TO_CROSS
        )
        self.violations["solid_line"] += over and not self._over_line
        self._over_line = over
