"""One episode: a world, its traffic and our car, advanced in lockstep with whatever drives it."""

import math
from typing import Protocol

import numpy as np

from drive_sim.drawn import draw
from drive_sim.loop.car import Car
from drive_sim.loop.collisions import find_collision
from drive_sim.loop.motion_sensors import MotionSensors
from drive_sim.loop.obstacles import Obstacles
from drive_sim.loop.referee import Referee, Verdict
from drive_sim.loop.route import Route
from drive_sim.loop.start_lane import lanes_to_drive
from drive_sim.loop.task import set_task
from drive_sim.loop.true_scene import TruePerception
from drive_sim.scenarios.scenario import END_M, Scenario
from drive_sim.traffic import Traffic
from drive_sim.traffic.population import RADIUS_M
from drive_sim.world import World
from lanestack_core.command import DriveCommand
from lanestack_core.errors import InputError
from lanestack_core.imu import Imu
from lanestack_core.odometry import Odometry
from lanestack_core.scene import Scene
from lanestack_core.vehicle import Vehicle

_LEAST_TICK_RATE_HZ = 50.0
_START_CORNERING_MPS2, _START_BRAKING_MPS2 = 2.0, 1.5
_STOPPING_MPS2, _REACTION_S = 3.0, 1.0
_FIRST_BENDS_M, _FIRST_LINES_M = np.arange(0.0, 50.0, 2.0), 200.0


class Driver(Protocol):
    """The stack, in one process or behind topics, or any other policy."""

    def command(self, odometry: Odometry, imu: Imu) -> DriveCommand:
        """Called at every tick."""

    def look(self) -> bool:
        """Called at the cameras' rate, after the command, to take frames or a true scene. False ends the drive."""


class Simulation:
    """`stamp_ns` and `time_s` run from 0. A frame comes every whole number of ticks, which come at 50 Hz or more."""

    def __init__(self, scenario: Scenario, seed: int, vehicle: Vehicle, world: World) -> None:
        self.scenario, self.seed, self.world = scenario, seed, world
        self.route, goal_m, time_limit_s = set_task(scenario, seed, vehicle, world)
        self._sensors = MotionSensors(scenario.noise, seed)
        self.car = self._place_car(vehicle)
        standing = Obstacles(world, RADIUS_M, with_scenery=False)
        self.traffic = Traffic(
            world, scenario.traffic, seed, self.car.actor, self.route.ids, lambda x, y, _: standing.around(x, y)
        )
        if not scenario.map_file and not self.car.on_road:
            raise InputError("start", f"with seed {seed}, offset_m and heading_deg put a wheel off the road")
        if collision := find_collision(self.car.actor, self.traffic.actors, within_lane=True):
            raise InputError("traffic", f"with seed {seed}, a {collision.hit} starts on our car: raise ahead_m")
        self._referee = Referee(world, self.route, self.car, scenario.start.along_m, goal_m, time_limit_s)
        self._perception = TruePerception(world, self.route)
        self._ticks_a_frame = math.ceil(_LEAST_TICK_RATE_HZ / scenario.cameras.rate_hz)
        self._tick_s = 1 / (scenario.cameras.rate_hz * self._ticks_a_frame)
        self._ticks = 0
        self._odometry, self._imu = self._sensors.read(0, self.car)

    @property
    def time_s(self) -> float:
        return self._ticks * self._tick_s

    @property
    def stamp_ns(self) -> int:
        return round(self.time_s * 1e9)

    def true_scene(self) -> Scene:
        station_m = self._referee.station_m
        return self._perception.scene(self.time_s, station_m, self.car, self._odometry, self.traffic.actors)

    def run(self, driver: Driver) -> Verdict:
        """The car is handed over after the first frame, since nothing can be planned before it."""
        goes_on = True
        while goes_on and not self._referee.ended:
            command = driver.command(self._odometry, self._imu)
            if self._ticks % self._ticks_a_frame == 0:
                goes_on = driver.look()
            self._step(command if self._ticks else None)
        return self._referee.verdict()

    def _step(self, command: DriveCommand | None) -> None:
        self.traffic.step(self.time_s, self._tick_s, self.car.actor)
        self.car.step(command, self._tick_s)
        self._ticks += 1
        self._odometry, self._imu = self._sensors.read(self.stamp_ns, self.car)
        self._referee.watch(self.time_s, self.traffic.actors)

    def _place_car(self, vehicle: Vehicle) -> Car:
        start, route, rng = self.scenario.start, self.route, np.random.default_rng([self.seed, 2])
        if start.lane != "any":
            route = Route(self.world, lanes_to_drive(self.scenario, self.seed, self.world)[0])
        if route.length_m <= start.along_m + END_M:
            raise InputError("start.along_m", f"the lane that the car starts in is only {route.length_m:.0f} m long")
        middle, heading, curvature = route.course_at(start.along_m)
        position = middle + 1j * draw(start.offset_m, rng) * np.exp(1j * heading)
        place = position.real, position.imag, heading + math.radians(draw(start.heading_deg, rng))
        ahead_m = _FIRST_BENDS_M[route.length_m > start.along_m + _FIRST_BENDS_M + END_M]
        bends = np.abs([route.course_at(start.along_m + each)[2] for each in ahead_m]).clip(1e-6)
        cornering_mps = math.sqrt((_START_CORNERING_MPS2 / bends + 2 * _START_BRAKING_MPS2 * ahead_m).min())
        limit_mps = self.world.lanelet(route.ids[route.index_at(start.along_m)]).speed_limit_mps
        clear_m, late_mps = self._clear_m(route, start.along_m + vehicle.front_m), _STOPPING_MPS2 * _REACTION_S
        stopping_mps = math.sqrt(late_mps**2 + 2 * _STOPPING_MPS2 * clear_m) - late_mps
        speed_mps = min(draw(start.speed_mps, rng), limit_mps, cornering_mps, stopping_mps, vehicle.max_speed_mps)
        dynamics, ground = self.scenario.dynamics, self.world.ground
        return Car(vehicle, dynamics, ground, self.seed, place, speed_mps, curvature, self._sensors.wheel_scale)

    def _clear_m(self, route: Route, bumper_m: float) -> float:
        """From the bumper to the first stop sign ahead, or signal that is not green at the start."""
        for id, line_m in zip(route.ids, route.ends_m, strict=True):
            if bumper_m <= line_m < bumper_m + _FIRST_LINES_M:
                lane = self.world.lanelet(id)
                if lane.control == "stop" or (lane.signal and lane.signal.colour(0) != "green"):
                    return line_m - bumper_m
        return math.inf
