"""What can be tuned in the planner. The limits that no plan exceeds are the vehicle's."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from planner.scoring import Scorer

_LIVE_DEADLINE_S = 0.04  # leaves 10 of 50 ms for the last expansions, the optimiser and the last check


def paced_defaults(pacing: str) -> dict[str, float]:
    """The settings whose default depends on whether time waits for the planner, as it does in lockstep."""
    return {} if pacing == "lockstep" else {"deadline_s": _LIVE_DEADLINE_S}


class PlannerSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    timeout_s: float = Field(default=0.5, gt=0, le=5, description="The car stops once no scene has come for this long")
    cruise_speed_mps: float = Field(
        default=12.0, gt=0, description="The speed to gather where no limit is known. A faster car keeps its own"
    )
    acceleration_mps2: float = Field(default=1.5, ge=0.1, description="Comfortable acceleration")
    braking_mps2: float = Field(default=2.5, ge=0.5, description="Comfortable braking, as a positive number")
    jerk_mps3: float = Field(default=2.0, ge=0.1, description="Comfortable change of acceleration")
    lateral_acceleration_mps2: float = Field(
        default=2.0, gt=0, description="Comfortable cornering, which sets bend speeds"
    )
    headway_s: float = Field(default=2.0, ge=0.5, le=10, description="The time to keep behind a road user ahead")
    standing_gap_m: float = Field(default=4.0, ge=1, le=30, description="The gap to keep behind one that stands")
    reaction_s: float = Field(default=0.4, ge=0, le=2, description="From an exposure to the brakes' bite")
    min_sight_s: float = Field(default=0.7, gt=0, description="Slow down until the known road lasts this long")
    lane_width_m: float = Field(default=3.5, gt=0, description="The width to assume beside a lone boundary")
    min_lane_width_m: float = Field(default=2.3, gt=0, description="A narrower gap between two lines is no lane")
    max_lane_width_m: float = Field(default=5.2, gt=0, description="On a wider road, the car holds its place")
    max_unseen_s: float = Field(default=0.5, gt=0, description="A plan is degraded if its lane is unseen for longer")
    clearance_m: float = Field(
        default=0.3, ge=0, le=2, description="The least room beside a vehicle; twice for a person"
    )
    time_gap_s: float = Field(
        default=1.0, ge=0, le=3, description="The time between the car and one that crosses its way"
    )
    steering_response_s: float = Field(default=1.0, ge=0.3, le=3, description="How fast a graph's lane is steered to")
    patience_s: float = Field(default=8.0, ge=0, description="A vehicle that has stood this long may be passed")
    others_react: bool = Field(default=True, description="Drivers brake for the car. Those of a recording do not")
    ghosts: bool = Field(default=True, description="Allow for road users where the cameras cannot see")
    creep_speed_mps: float = Field(default=1.5, ge=0.3, description="No ghost pedestrian slows the car below this")
    decisions: tuple[Literal["yield", "go", "expect"], ...] = Field(
        default=("yield", "go", "expect"), description="The branches at a conflict with a road user"
    )
    expansions: int = Field(default=18, ge=0, le=100_000, description="The most branchings for one plan")
    deadline_s: float = Field(
        default=0.0,
        ge=0,
        description="The search also ends after this long: by default 0.04, unless in lockstep. With 0, results repeat",
    )
    model: str = Field(default="", description="The neural planner's model file; empty for the starter model")
    proposals: int = Field(default=3, ge=0, le=3, description="Branches that the model proposes for each goal")
    pruning: bool = Field(default=False, description="The model leaves out branches that lead to no safe plan")
    gates: tuple[str, ...] = Field(
        default=("lane_departure", "stopping_room", "collision", "way_out"),
        description="Files in planner/gates that a plan must pass",
    )
    costs: tuple[str, ...] = Field(
        default=(
            *("collision", "occupancy", "road_edges", "signals", "speeding", "courtesy", "commitment"),
            *("centring", "comfort", "cornering", "progress", "lane_choice", "route", "destination", "learned"),
        ),
        description="Files in planner/costs that rank the plans, each as name or name:weight",
    )

    @model_validator(mode="after")
    def _gates_and_costs_exist(self) -> "PlannerSettings":
        Scorer(self.gates, self.costs)
        return self
