"""From the name of a suite and a seed to a running simulation, for the simulator's node and for the command alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from drive_sim import maps
from drive_sim.cameras import Conditions, SimulatedRig, default_rig
from drive_sim.cameras.devices import DeviceName
from drive_sim.loop.result import EpisodeResult
from drive_sim.loop.simulation import Driver, Simulation
from drive_sim.scenarios import Scenario, load_suite
from drive_sim.scenarios.scenario import Cameras, Goal
from drive_sim.traffic import TrafficSettings
from drive_sim.world import World, build_world
from drive_sim.world.manifest import is_world
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.rig import RigCamera, load_rig
from lanestack_core.vehicle import Vehicle, load_vehicle


class EpisodeSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    suite: str = Field(default="lane-keeping", description="A suite's name, a scenario file, a folder of them or a map")
    seed: int = Field(default=0, ge=0, lt=2**63, description="Picks the scenario, and draws all that it leaves open")
    rig: str = Field(default="", description="Rig file; empty for the default of eight cameras")
    vehicle: str = Field(default="", description="Vehicle file")
    device: DeviceName = Field(default="auto", description="Where frames are drawn")
    rate_hz: float = Field(default=0.0, ge=0, description="Frames in a second; 0 for the scenario's")
    scale: float = Field(default=0.0, ge=0, description="Rays for each pixel, along either side; 0 for the scenario's")
    distance_m: float = Field(default=0.0, ge=0, description="To the goal; 0 for the scenario's")
    all_cameras: bool = Field(default=False, description="Draw every camera, though the stack reads only the front one")

    def scenario(self) -> tuple[str, Scenario]:
        name, scenario = load_suite(self.suite).pick(self.seed)
        try:
            own = scenario.cameras
            cameras = Cameras(rate_hz=self.rate_hz or own.rate_hz, scale=self.scale or own.scale)
            goal = Goal(distance_m=self.distance_m or scenario.goal.distance_m, time_limit_s=scenario.goal.time_limit_s)
        except ValidationError as error:
            raise InputError(str(error.errors()[0]["loc"][0]), error.errors()[0]["msg"]) from error
        scenario = scenario.model_copy(update={"cameras": cameras, "goal": goal})
        if not scenario.reaches_its_goal:
            raise InputError("distance_m", f"the road of {name} is only {scenario.map.length_m:g} m long")
        return name, scenario

    def needs_bev(self) -> bool:
        """Whether there are road users, which only a BEV model sees in simulated frames, and no faults to test."""
        scenario = self.scenario()[1]
        return scenario.traffic != TrafficSettings() and not scenario.faults

    def cameras(self) -> list[RigCamera]:
        """Those to draw, with the front one first."""
        rig = load_rig(self.rig) if self.rig else default_rig()
        return [rig.front, *(each for each in rig.cameras if self.all_cameras and each is not rig.front)]

    def load_vehicle(self) -> Vehicle:
        return load_vehicle(self.vehicle) if self.vehicle else Vehicle()


class Episode(Simulation):
    """A simulation with cameras, which cost nothing until a frame is asked for."""

    def __init__(self, settings: EpisodeSettings, name: str, scenario: Scenario, world: World) -> None:
        super().__init__(scenario, settings.seed, settings.load_vehicle(), world)
        self.name, self._settings = name, settings
        self.conditions = scenario.conditions or Conditions.random(settings.seed, ordinary=True)

    @cached_property
    def rig(self) -> SimulatedRig:
        cameras, device = self._settings.cameras(), self._settings.device
        return SimulatedRig(self.world, cameras, self.conditions, self.seed, device, self.scenario.cameras.scale)

    def frames(self) -> list[Frame]:
        """In the order of `rig.cameras`."""
        return self.rig.frames(self.stamp_ns, self.time_s, self.car.world_from_base, self.traffic.actors)

    def drive(self, driver: Driver, by_cameras: bool) -> EpisodeResult:
        cameras = self.scenario.cameras
        about = cameras.model_dump() | self.conditions.model_dump() if by_cameras else {"rate_hz": cameras.rate_hz}
        return EpisodeResult(self.seed, self.name, about, self.run(driver))


@contextmanager
def open_episode(settings: EpisodeSettings) -> Iterator[Episode]:
    """Its world is built in a temporary folder, unless the scenario names one that is built."""
    name, scenario = settings.scenario()
    if scenario.map_file and is_world(Path(scenario.map_file)):
        yield Episode(settings, name, scenario, World(scenario.map_file))
        return
    seed = settings.seed
    lanelets = maps.load(Path(scenario.map_file)) if scenario.map_file else maps.generate(scenario.map_spec, seed)
    with TemporaryDirectory(prefix="lanestack-world-") as folder:
        yield Episode(settings, name, scenario, build_world(lanelets, folder, scenario.look_for(seed)))
