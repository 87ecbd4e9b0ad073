"""The scenario file: a kind of drive, of which each seed gives one."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from drive_sim.cameras import Conditions
from drive_sim.drawn import Drawn, between
from drive_sim.faults.spec import MAX_FAULTS, FaultSpec
from drive_sim.loop.car import Dynamics
from drive_sim.loop.motion_sensors import MotionNoise
from drive_sim.maps import MapSpec
from drive_sim.traffic import TrafficSettings
from drive_sim.world import Look
from drive_sim.world.manifest import is_world
from lanestack_core.errors import InputError
from lanestack_core.yaml_file import load_yaml_model

START_M = 5.0  # along the route, so that the whole car is on the road
END_M = 10.0  # the least road beyond the goal
_OUT_OF_SIGHT_M = 90.0  # a generated road runs on for this far


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Start(_Section):
    lane: Literal["any", "leftmost", "rightmost", "ramp"] = Field(default="any", description="The seed picks any")
    along_m: float = Field(default=START_M, ge=START_M, le=1e4, description="From the beginning of that lane")
    speed_mps: Annotated[Drawn, between(0, 60)] = Field(
        default=(8, 12), description="Lowered to the speed limit, and to what the first bend and stop line allow"
    )
    offset_m: Annotated[Drawn, between(-5, 5)] = Field(default=(-0.3, 0.3), description="Left of the lane's middle")
    heading_deg: Annotated[Drawn, between(-45, 45)] = Field(default=(-1, 1), description="Left of the lane's")


class Goal(_Section):
    distance_m: float = Field(default=300, ge=10, le=1e6, description="Along the route, or as far as a map file allows")
    time_limit_s: float | None = Field(default=None, gt=0, description="By default, ample for the route")


class Cameras(_Section):
    rate_hz: float = Field(default=10, ge=2, le=100, description="Frames, and so plans, in a second")
    scale: float = Field(default=0.35, ge=0.1, le=1, description="Rays cast for each pixel, along either side")


class Scenario(_Section):
    """The episode's seed draws the map, the look, the conditions and every range, unless the file fixes them."""

    format_version: Literal[1] = 1
    description: str = ""
    map: MapSpec = MapSpec()
    map_file: str = Field(default="", description="A map file or a built world, from the scenario's folder")
    look: Look = Look()
    conditions: Conditions | None = Field(default=None, description="By default, ordinary ones by the seed")
    traffic: TrafficSettings = TrafficSettings()
    start: Start = Start()
    goal: Goal = Goal()
    cameras: Cameras = Cameras()
    dynamics: Dynamics = Dynamics()
    noise: MotionNoise = MotionNoise()
    faults: tuple[FaultSpec, ...] = Field(default=(), max_length=MAX_FAULTS)
    settle_s: float = Field(
        default=2, gt=0, description="After its faults, a car that stands or drives so long is done"
    )

    @model_validator(mode="before")
    @classmethod
    def _an_empty_section_has_its_defaults(cls, values: object) -> object:
        if not isinstance(values, dict):
            return values
        return {key: value for key, value in values.items() if value is not None or key not in cls.model_fields}

    @field_validator("format_version", mode="before")
    @classmethod
    def _also_in_quotes(cls, version: object) -> object:
        return int(version) if isinstance(version, str) and version.isdecimal() else version

    @model_validator(mode="after")
    def _the_goal_is_on_one_map(self) -> Scenario:
        if self.map_file and "map" in self.model_fields_set:
            raise ValueError("give map or map_file, not both")
        if not self.reaches_its_goal:
            spare_m = self.start.along_m + END_M
            raise ValueError(f"map.length_m must exceed goal.distance_m by {spare_m:g} m, or be left out")
        return self

    @property
    def reaches_its_goal(self) -> bool:
        return self.map_spec.length_m >= self.start.along_m + self.goal.distance_m + END_M

    @property
    def route_m(self) -> float:
        return self.start.along_m + self.goal.distance_m + (2 * END_M if self.map_file else _OUT_OF_SIGHT_M)

    def look_for(self, seed: int) -> Look:
        """A scenario that parks vehicles or sends walkers has the kerbs to itself, unless it says otherwise."""
        defaults = {"seed": seed} | ({"parked_share": 0} if self.traffic.parked or self.traffic.walkers else {})
        return Look.model_validate(defaults | self.look.model_dump(exclude_unset=True))

    @property
    def map_spec(self) -> MapSpec:
        """As long as the drive needs, unless the file says how long."""
        return (
            self.map
            if "length_m" in self.map.model_fields_set
            else self.map.model_copy(update={"length_m": self.route_m})
        )


def load_scenario(path: str | Path) -> Scenario:
    scenario = load_yaml_model(path, Scenario)
    if not scenario.model_fields_set:
        raise InputError(path, "is empty: for the default scenario, write format_version: 1")
    if not scenario.map_file:
        return scenario
    map_file = Path(path).parent / Path(scenario.map_file).expanduser()
    if not (map_file.is_file() or is_world(map_file)):
        raise InputError(path, f"map_file: there is no file {map_file}")
    return scenario.model_copy(update={"map_file": str(map_file)})
