"""The `traffic` section of a scenario."""

from typing import Annotated

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from drive_sim.actor import Label

Span = tuple[float, float]


def _as_span(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value, value)


def _span(low: float, high: float) -> AfterValidator:
    def check(span: Span) -> Span:
        if not low <= span[0] <= span[1] <= high:
            raise ValueError(f"must be a number from {low:g} to {high:g}, or a rising pair of such numbers")
        return span

    return AfterValidator(check)


# A number, or the [least, most] from which each episode draws one.
_Drawn = Annotated[Span, BeforeValidator(_as_span)]


def draw(span: Span, rng: np.random.Generator) -> float:
    return float(rng.uniform(*span))


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class SpeedChange(_Strict):
    at_s: Annotated[_Drawn, _span(0, 1e5)] = Field(description="When it begins")
    speed_mps: Annotated[_Drawn, _span(0, 60)] = Field(description="The speed to reach")
    rate_mps2: Annotated[_Drawn, _span(0.1, 10)] = Field(default=(2, 2), description="How hard to brake or accelerate")


class Scripted(_Strict):
    """A road user on our car's route. Its script sets its speed, but it still keeps the rules and avoids others."""

    label: Label = "car"
    ahead_m: Annotated[_Drawn, _span(5, 1000)] = Field(description="From the middle of our car to its own")
    speed_mps: Annotated[_Drawn, _span(0, 60)]
    lane: int = Field(default=0, ge=-1, le=1, description="1 for the lane to our left, -1 for that to our right")
    cut_in_at_s: Annotated[_Drawn, _span(0, 1e5)] | None = Field(default=None, description="When it takes our lane")
    changes: tuple[SpeedChange, ...] = ()


class TrafficSettings(_Strict):
    """Densities are for each kilometre of lane, or of pavement and crossing."""

    vehicles_per_km: Annotated[_Drawn, _span(0, 60)] = (0, 0)
    cyclists_per_km: Annotated[_Drawn, _span(0, 30)] = (0, 0)
    pedestrians_per_km: Annotated[_Drawn, _span(0, 200)] = (0, 0)
    truck_share: float = Field(default=0.12, ge=0, le=1)
    pushiness: Annotated[_Drawn, _span(0, 1)] = Field(default=(0, 1), description="Drawn for each driver; 0 is polite")
    scripted: tuple[Scripted, ...] = ()
