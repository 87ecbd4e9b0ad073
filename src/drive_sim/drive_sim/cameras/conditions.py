"""The time of day, the weather and the state of the lenses."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from drive_sim.generate.dice import Dice

TimeOfDay = Literal["day", "low_sun", "dusk", "night"]
Weather = Literal["clear", "overcast", "rain", "fog"]

_TIMES: dict[TimeOfDay, float] = {"day": 0.55, "low_sun": 0.15, "dusk": 0.1, "night": 0.2}
_WEATHERS: dict[Weather, float] = {"clear": 0.5, "overcast": 0.25, "rain": 0.15, "fog": 0.1}


class Conditions(BaseModel):
    """The rig's seed settles the rest: where the sun stands, the clouds, the lamps' colour and where the dirt sits."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    time_of_day: TimeOfDay = Field(default="day", description="A low sun dazzles the cameras that face it")
    weather: Weather = Field(default="clear", description="Rain also wets the road and the lenses")
    severity: float = Field(default=0.5, ge=0, le=1, description="Of rain and fog. In fog, 0 sees 600 m and 1 sees 60")
    dirt: float = Field(default=0, ge=0, le=1, description="On the lenses. At 1, mud hides much of the view")

    @classmethod
    def random(cls, seed: int, ordinary: bool = False) -> Conditions:
        """`ordinary` leaves out downpours, thick fog and mud."""
        dice = Dice(f"conditions {seed}")
        return cls(
            time_of_day=dice.choices(list(_TIMES), list(_TIMES.values()))[0],
            weather=dice.choices(list(_WEATHERS), list(_WEATHERS.values()))[0],
            severity=round(dice.uniform(0, 0.6 if ordinary else 1), 2),
            dirt=round(dice.maybe(0.25, 0, 0.3 if ordinary else 1), 2),
        )
