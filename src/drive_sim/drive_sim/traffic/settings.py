"""The `traffic` section of a scenario."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, model_validator

from drive_sim.actor import Label
from drive_sim.drawn import Drawn, between


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class SpeedChange(_Strict):
    at_s: Annotated[Drawn, between(0, 1e5)] = Field(description="When it begins")
    speed_mps: Annotated[Drawn, between(0, 60)] = Field(description="The speed to reach")
    rate_mps2: Annotated[Drawn, between(0.1, 10)] = Field(default=(2, 2), description="How hard to brake or accelerate")


class Scripted(_Strict):
    """A road user on our car's route. Its script sets its speed, but it still keeps the rules and avoids others."""

    label: Label = "car"
    ahead_m: Annotated[Drawn, between(5, 1000)] = Field(description="From the middle of our car to its own")
    speed_mps: Annotated[Drawn, between(0, 60)]
    lane: int = Field(default=0, ge=-1, le=1, description="1 for the lane to our left, -1 for that to our right")
    cut_in_at_s: Annotated[Drawn, between(0, 1e5)] | None = Field(default=None, description="When it takes our lane")
    changes: tuple[SpeedChange, ...] = ()

    @model_validator(mode="after")
    def _cuts_in_from_a_side(self) -> "Scripted":
        if self.cut_in_at_s and not self.lane:
            raise ValueError("cut_in_at_s needs lane: 1 or lane: -1")
        return self


class TrafficSettings(_Strict):
    """Densities are for each kilometre of lane, or of pavement and crossing."""

    vehicles_per_km: Annotated[Drawn, between(0, 60)] = (0, 0)
    cyclists_per_km: Annotated[Drawn, between(0, 30)] = (0, 0)
    pedestrians_per_km: Annotated[Drawn, between(0, 200)] = (0, 0)
    truck_share: float = Field(default=0.12, ge=0, le=1)
    pushiness: Annotated[Drawn, between(0, 1)] = Field(default=(0, 1), description="Drawn for each driver; 0 is polite")
    scripted: tuple[Scripted, ...] = ()
