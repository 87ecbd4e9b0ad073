"""A pedestrian who crosses our route as our car comes, and who can always be avoided by a car that creeps."""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from drive_sim.actor import Actor
from drive_sim.drawn import draw
from drive_sim.traffic.agent import random_size
from drive_sim.traffic.last_chance import closing_m
from drive_sim.traffic.parked import park
from drive_sim.traffic.places import Places, frame_at
from drive_sim.traffic.settings import Walker

_KEY = "traffic.walkers"
_OFF_THE_KERB_M, _PAST_PARKING_M = 0.8, 3.2
_PARKED_ASIDE_M = 0.2
_LEAST_PACE_MPS = 3.0  # it expects a car that stands to come on at this
_NOTICE_S = 1.0  # in the open, it leaves a driver this long to see that it has set off
_SWEPT_M, _BODY_M = 0.65, 0.35  # from its middle: to a passing vehicle's side, and to a bumper
_CREEPING_STOP_M = 2.0  # a car at 1.5 m/s stops within this
_OTHERS_REACT_S, _OTHERS_BRAKE_MPS2 = 0.5, 4.0
_STANDING_MPS = 0.1


class Crosser:
    """`cover` is what is parked before it, if anything."""

    def __init__(self, walker: Walker, places: Places, ids: Iterator[int], rng: np.random.Generator) -> None:
        self._way, self._ego_m = places.way, places.start_m
        self._line_m, sign = draw(walker.ahead_m, rng), -1 if walker.side == "right" else 1
        if walker.crossing:
            middle_m, edges = places.crossing(walker.crossing, _KEY)
            self._line_m += middle_m
        else:
            self._line_m += places.start_m
            edges = places.edges(self._way, self._line_m, _KEY)
        far_m, near_m = (sign * edge_m for edge_m in edges[::sign])
        origin, onward = frame_at(self._way, self._line_m)
        self._heading, out_m = -sign * 1j * onward, near_m + _OFF_THE_KERB_M
        self.cover: Actor | None = None
        if walker.hidden_by:
            front_m = self._line_m - draw(walker.clearance_m, rng)
            self.cover = cover = park(
                next(ids), walker.hidden_by, places, self._way, front_m, walker.side, _PARKED_ASIDE_M, rng, _KEY
            )
            out_m = ((origin - complex(cover.x, cover.y)) / self._heading).real + cover.width / 4
        self._left_m = out_m - far_m + (_OFF_THE_KERB_M if walker.crossing else _PAST_PARKING_M)
        self._speed = draw(walker.speed_mps, rng)
        self._warning_s = out_m / self._speed + draw(walker.lead_s, rng)
        self._within_m = draw(walker.within_m, rng) if walker.within_m else math.inf
        self._waits = True
        start, z = self._way.place(self._line_m, sign * out_m)
        place = start.real, start.imag, z, cmath.phase(self._heading)
        self.actor = Actor(next(ids), "pedestrian", *place, *random_size("pedestrian", rng))

    def watch(self, ego: Actor) -> None:
        """It sets off once our car is near enough."""
        if self._waits:
            self._ego_m = self._way.locate(complex(ego.x, ego.y), self._ego_m, 15)[0]
            due_m = min(max(ego.speed, _LEAST_PACE_MPS) * self._warning_s, self._within_m)
            if not self.cover:
                due_m = max(due_m, closing_m(ego, _NOTICE_S) + _CREEPING_STOP_M)
            self._waits = self._line_m - self._ego_m - ego.length / 2 > due_m

    def move(self, dt_s: float, ego: Actor, vehicles: Sequence[Actor]) -> None:
        own, step_m = self.actor, self._speed * dt_s
        if self._waits or self._left_m <= 0 or self._is_held(ego, step_m, _CREEPING_STOP_M):
            step_m = 0.0
        for vehicle in vehicles if step_m else ():
            stop_m = vehicle.speed * (_OTHERS_REACT_S + vehicle.speed / (2 * _OTHERS_BRAKE_MPS2))
            if self._is_held(vehicle, step_m, _CREEPING_STOP_M + stop_m):
                step_m = 0.0
        if step_m or own.speed:
            self._left_m -= step_m
            place = complex(own.x, own.y) + step_m * self._heading
            self.actor = replace(own, x=place.real, y=place.imag, speed=self._speed if step_m else 0.0)

    def _is_held(self, vehicle: Actor, step_m: float, room_m: float) -> bool:
        """It walks into no vehicle's side, nor into its path with less than that room, unless the vehicle stands."""
        turn = cmath.rect(1, -vehicle.yaw)
        now = complex(self.actor.x - vehicle.x, self.actor.y - vehicle.y) * turn
        aside_m, next_m = (abs(at.imag) - vehicle.width / 2 for at in (now, now + step_m * self._heading * turn))
        if not 0 < aside_m > next_m < _SWEPT_M or now.real < -vehicle.length / 2 - _BODY_M:
            return False
        steps_out = aside_m >= _SWEPT_M and vehicle.speed > _STANDING_MPS
        return now.real - vehicle.length / 2 - _BODY_M < (room_m if steps_out else 0)
