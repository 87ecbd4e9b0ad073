"""Scenes of a simulated drive with the planner at the wheel, and with an exact number of road users in each."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from tempfile import TemporaryDirectory

from drive_sim import maps
from drive_sim.actor import Actor
from drive_sim.loop.simulation import Simulation
from drive_sim.loop.task import set_task
from drive_sim.scenarios import Scenario
from drive_sim.scenarios.scenario import Goal
from drive_sim.traffic import Traffic
from drive_sim.world import World, build_world
from lanestack_core.command import DriveCommand
from lanestack_core.imu import Imu
from lanestack_core.odometry import Odometry
from lanestack_core.scene import RoadUser, Scene
from lanestack_core.vehicle import Vehicle
from planner.control.stage import FollowerSettings, FollowerStage
from planner.stage import PlannerSettings, PlannerStage

ROAD_USERS = 30
_RUN_UP_M, _DRIVEN_M = 14.0, 200.0
_MOST_LAYERS = 16
_LAYER_IDS = 1 << 20


@dataclass
class Drive:
    """`scenes` have ROAD_USERS each. `crowded` are some that follow each other, with more, the nearest first."""

    scenes: list[Scene] = field(default_factory=list)
    crowded: list[Scene] = field(default_factory=list)


def record(scenario: Scenario, seed: int, frames: int, crowded: range, crowd: int) -> Drive:
    """The frames in `crowded` are also given with `crowd` road users."""
    with TemporaryDirectory(prefix="lanestack-world-") as folder:
        world = build_world(maps.generate(scenario.map_spec, seed), folder, scenario.look_for(seed))
        simulation = Simulation(_moved_up(scenario, seed, world), seed, Vehicle(), world)
        simulation.run(driver := _Driver(simulation, frames, crowded, crowd))
    return driver.drive


def _moved_up(scenario: Scenario, seed: int, world: World) -> Scenario:
    """The car starts just before its junction or the end of its ramp's wall, or it would spend the drive in a queue."""
    route, _, _ = set_task(scenario, seed, Vehicle(), world)
    for station_m in range(round(scenario.start.along_m), round(route.length_m)):
        lanelet = world.lanelet(route.ids[route.index_at(station_m)])
        if lanelet.turn != "none" or (scenario.start.lane == "ramp" and lanelet.left_neighbour is not None):
            start = scenario.start.model_copy(update={"along_m": station_m - _RUN_UP_M})
            return scenario.model_copy(update={"start": start, "goal": Goal(distance_m=_DRIVEN_M)})
    return scenario


class _Driver:
    """The planner gets the nearest road users, hidden ones too, since a camera seldom sees as many."""

    def __init__(self, simulation: Simulation, frames: int, crowded: range, crowd: int) -> None:
        self.drive = Drive()
        self._simulation, self._frames, self._crowded, self._crowd = simulation, frames, crowded, crowd
        self._planner = PlannerStage(PlannerSettings(), Vehicle())
        self._follower = FollowerStage(FollowerSettings(), Vehicle())
        self._layers: list[Traffic] = []

    def command(self, odometry: Odometry, imu: Imu) -> DriveCommand:
        return self._follower.process(odometry)

    def look(self) -> bool:
        scene, actors, frame = self._simulation.true_scene(), self._simulation.traffic.actors, len(self.drive.scenes)
        self.drive.scenes.append(self._among(scene, actors, ROAD_USERS))
        if frame in self._crowded:
            self.drive.crowded.append(self._among(scene, self._layered(actors, frame - self._crowded[0]), self._crowd))
        self._follower.add_trajectory(self._planner.process(self.drive.scenes[-1]))
        return frame + 1 < self._frames

    def _layered(self, actors: list[Actor], frame: int) -> list[Actor]:
        """No road holds hundreds near the car, so more traffic is laid over it, which heeds only the car."""
        simulation, step_s = self._simulation, 1 / self._simulation.scenario.cameras.rate_hz
        for layer in self._layers:
            layer.step((frame - 1) * step_s, step_s, simulation.car.actor)
        unscripted = simulation.scenario.traffic.model_copy(update={"scripted": (), "walkers": (), "parked": ()})
        while True:
            laid = [
                replace(actor, id=actor.id + number * _LAYER_IDS)
                for number, layer in enumerate(self._layers, 1)
                for actor in layer.actors
            ]
            if frame or len(actors) + len(laid) >= 1.1 * self._crowd or len(self._layers) == _MOST_LAYERS:
                return actors + laid
            seed = simulation.seed + (len(self._layers) + 1) * _LAYER_IDS
            self._layers.append(Traffic(simulation.world, unscripted, seed, simulation.car.actor, simulation.route.ids))

    def _road_user(self, actor: Actor) -> RoadUser:
        car = self._simulation.car
        at, yaw = complex(actor.x - car.x, actor.y - car.y) / cmath.rect(1, car.yaw), actor.yaw - car.yaw
        size, velocity = (actor.length, actor.width, actor.height), cmath.rect(actor.speed, yaw)
        return RoadUser(actor.id, actor.label, at.real, at.imag, yaw, *size, velocity.real, velocity.imag)

    def _among(self, scene: Scene, actors: Sequence[Actor], count: int) -> Scene:
        """The scene's own objects add the parked ones."""
        users = {each.id: each for each in (*(self._road_user(actor) for actor in actors), *scene.objects)}
        return replace(
            scene, objects=tuple(sorted(users.values(), key=lambda user: math.hypot(user.x, user.y))[:count])
        )
