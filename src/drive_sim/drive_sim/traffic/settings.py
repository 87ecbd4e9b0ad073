"""The `traffic` section of a scenario."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from drive_sim.actor import Label
from drive_sim.drawn import Drawn, between, whole

Approach = Literal["ours", "oncoming", "left", "right", "main"]
Body = Literal["car", "van", "truck"]
Side = Literal["right", "left"]

_Ahead = Annotated[Drawn, between(-1000, 1000)]
_Count = Annotated[Drawn, between(1, 40), AfterValidator(whole)]
_Headway = Annotated[Drawn, between(0.3, 30)]
_Time = Annotated[Drawn, between(0, 1e5)]
_ROAD = "Ours, an arm of our first junction as we see it, or the main road that our ramp joins"
_CROSSING = "1 for the first crossing on our route, and so on: ahead_m then counts from its middle"


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def _refuse(self, keys: tuple[str, ...], reason: str) -> None:
        for key in keys:
            if getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"{key} {reason}")


class SpeedChange(_Strict):
    at_s: _Time = Field(description="When it begins")
    speed_mps: Annotated[Drawn, between(0, 60)] = Field(description="The speed to reach")
    rate_mps2: Annotated[Drawn, between(0.1, 10)] = Field(default=(2, 2), description="How hard to brake or accelerate")


class Scripted(_Strict):
    """A road user, or a file of them. Its script sets its speed, but it still keeps the rules and avoids others."""

    label: Label = "car"
    road: Approach = Field(default="ours", description=_ROAD)
    turn: Literal["left", "straight", "right"] = Field(default="straight", description="Its way through the junction")
    ahead_m: _Ahead | None = Field(default=None, description="To its middle from our car's, or from its road's line")
    arrives_s: Annotated[Drawn, between(0, 60)] | None = Field(default=None, description="At its road's line")
    speed_mps: Annotated[Drawn, between(0, 60)]
    lane: int = Field(default=0, ge=-1, le=1, description="1 for the lane to our left, -1 for that to our right")
    pushiness: Annotated[Drawn, between(0, 1)] | None = Field(default=None, description="By default, the traffic's")
    changes: tuple[SpeedChange, ...] = ()
    count: _Count = Field(default=(1, 1), description="The others follow the first")
    headway_s: _Headway = Field(default=(1, 2.5), description="Drawn for each gap")
    bunch: _Count | None = Field(default=None, description="How many come between two longer gaps")
    bunch_headway_s: _Headway = Field(default=(5, 7), description="Those gaps")
    cut_in_at_s: _Time | None = Field(default=None, description="When it takes our lane, whoever is there")
    cut_in_gap_m: Annotated[Drawn, between(0, 100)] | None = Field(
        default=None, description="How far before our bumper it takes our lane. More, if full braking would not do"
    )
    cut_in_takes_s: Annotated[Drawn, between(1.5, 10)] | None = Field(default=None, description="By default, 4")
    after_cut_in: tuple[SpeedChange, ...] = Field(default=(), description="Their times count from its start")

    @property
    def cuts_in(self) -> bool:
        return bool(self.cut_in_at_s or self.cut_in_gap_m)

    @model_validator(mode="after")
    def _keys_go_together(self) -> "Scripted":
        if self.road == "ours":
            self._refuse(("arrives_s",), "needs a road other than ours")
        else:
            self._refuse(("lane", "cut_in_at_s", "cut_in_gap_m"), "is for our own road")
        if self.road in ("ours", "main"):
            self._refuse(("turn",), "needs road: oncoming, left or right")
        if (self.ahead_m is None) == (self.arrives_s is None):
            raise ValueError("give ahead_m" if self.road == "ours" else "give ahead_m or arrives_s, but not both")
        if not self.lane:
            self._refuse(("cut_in_at_s", "cut_in_gap_m"), "needs lane: 1 or lane: -1")
        if self.cut_in_at_s and self.cut_in_gap_m:
            raise ValueError("give cut_in_at_s or cut_in_gap_m, not both")
        if not self.cuts_in:
            self._refuse(("cut_in_takes_s", "after_cut_in"), "needs cut_in_at_s or cut_in_gap_m")
        if not self.bunch:
            self._refuse(("bunch_headway_s",), "needs bunch")
        if self.count[1] == 1:
            self._refuse(("headway_s", "bunch"), "needs a count above 1")
        return self


class Parked(_Strict):
    """A vehicle beside the road, or a row of them."""

    body: Body = "truck"
    road: Approach = Field(default="ours", description=_ROAD)
    crossing: int | None = Field(default=None, ge=1, description=_CROSSING)
    ahead_m: _Ahead = Field(description="To its front from our car's middle, or from its road's line")
    side: Side = "right"
    aside_m: Annotated[Drawn, between(-5, 20)] = Field(default=(0.2, 0.3), description="Below 0, it juts into the lane")
    count: _Count = Field(default=(1, 1), description="The others stand behind the first")

    @model_validator(mode="after")
    def _crossings_are_on_our_road(self) -> "Parked":
        if self.road != "ours":
            self._refuse(("crossing",), "is for our own road")
        return self


class Walker(_Strict):
    """A pedestrian who waits beside our route, and crosses it as our car comes."""

    crossing: int | None = Field(default=None, ge=1, description=_CROSSING)
    ahead_m: _Ahead = Field(default=(0, 0), description="From our car's middle")
    side: Side = Field(default="right", description="Where it waits")
    speed_mps: Annotated[Drawn, between(0.3, 4)] = (1, 2)
    lead_s: Annotated[Drawn, between(0, 30)] = Field(
        default=(0, 0.5), description="How long before our car it means to reach the middle of our lane"
    )
    within_m: Annotated[Drawn, between(3, 1000)] | None = Field(
        default=None, description="It waits at least until our bumper is this near"
    )
    hidden_by: Body | None = Field(default=None, description="What is parked just before it")
    clearance_m: Annotated[Drawn, between(0.5, 20)] = Field(default=(1, 1.8), description="From that to its path")

    @model_validator(mode="after")
    def _has_a_place(self) -> "Walker":
        if not self.crossing and self.ahead_m[0] <= 0:
            raise ValueError("give crossing, or an ahead_m above 0")
        if not self.hidden_by:
            self._refuse(("clearance_m",), "needs hidden_by")
        return self


class TrafficSettings(_Strict):
    """Densities are for each kilometre of lane, or of pavement and crossing."""

    vehicles_per_km: Annotated[Drawn, between(0, 60)] = (0, 0)
    cyclists_per_km: Annotated[Drawn, between(0, 30)] = (0, 0)
    pedestrians_per_km: Annotated[Drawn, between(0, 200)] = (0, 0)
    truck_share: float = Field(default=0.12, ge=0, le=1)
    pushiness: Annotated[Drawn, between(0, 1)] = Field(default=(0, 1), description="Drawn for each driver; 0 is polite")
    scripted: tuple[Scripted, ...] = ()
    parked: tuple[Parked, ...] = ()
    walkers: tuple[Walker, ...] = ()
