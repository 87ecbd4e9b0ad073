"""What a generated map is to hold."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from drive_sim.drawn import Drawn, between

Road = Literal["highway", "rural", "urban"]
Feature = Literal["merge", "fork", "t_junction", "crossroads", "roundabout", "crossing", "lane_end"]
JunctionControl = Literal["signal", "protected_signal", "stop", "priority"]
Way = Literal["left", "straight", "right"]

FEATURES: dict[Road, tuple[Feature, ...]] = {
    "highway": ("merge", "fork"),
    "rural": ("merge", "fork", "t_junction", "crossroads", "roundabout"),
    "urban": ("t_junction", "crossroads", "roundabout", "crossing"),
}


class MapSpec(BaseModel):
    """One main road, which starts at the origin along +x. The seed chooses whatever is None."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    road: Road = Field(default="rural", description="Sets the usual lanes, edges and speed. Urban roads have pavements")
    length_m: float = Field(default=400, ge=20, le=1e6, description="Longer if need be, to hold each feature once")
    lanes: int | None = Field(default=None, ge=1, le=5, description="In each direction")
    two_way: bool | None = None
    parking: bool | None = Field(default=None, description="A strip for it along either kerb of an urban road")
    speed_limit_mps: float | None = Field(default=None, ge=5, le=42)
    curviness: float = Field(default=0.8, ge=0, le=1, description="0 is straight, and 1 as tight as the speed allows")
    max_slope: float = Field(default=0.04, ge=0, le=0.1, description="Rise over run")
    features: tuple[Feature, ...] = Field(default=(), description="They come in this order, and then at random")
    controls: tuple[JunctionControl, ...] = Field(
        default=("signal", "protected_signal", "stop", "priority"), min_length=1, description="For junctions"
    )
    gives_way: bool | None = Field(default=None, description="Whether the main road arrives at a stop or give-way sign")
    green_s: Annotated[Drawn, between(3, 300)] | None = Field(default=None, description="Of each phase of a signal")
    amber_at_s: Annotated[Drawn, between(-600, 600)] | None = Field(
        default=None, description="A time at which the main road's signal turns amber"
    )
    turns: tuple[Way, ...] = Field(
        default=("straight",), min_length=1, description="Which way the main road may leave a junction or roundabout"
    )
    lead_in_m: float = Field(default=100, ge=20, le=1000, description="Plain road before the first feature")
    feature_spacing_m: float = Field(default=150, ge=60, le=1e4, description="The least plain road between features")

    @model_validator(mode="after")
    def _features_suit_the_road(self) -> "MapSpec":
        for feature in self.features:
            if feature == "lane_end":
                if self.road == "urban" or (self.lanes or 0) < 2:
                    raise ValueError("features: lane_end needs a rural road or a highway, with lanes of 2 or more")
            elif feature not in FEATURES[self.road]:
                raise ValueError(f"features: {self.road} roads have {', '.join(FEATURES[self.road])}, but no {feature}")
        if self.parking and self.road != "urban":
            raise ValueError("parking needs road: urban")
        if self.gives_way and "t_junction" in self.features and "straight" in self.turns:
            raise ValueError("gives_way: a road that goes straight through a t_junction has priority, so set turns")
        return self
