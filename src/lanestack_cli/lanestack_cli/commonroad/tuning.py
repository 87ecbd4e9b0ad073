"""What the planner is told about the benchmark's car, and how it is set for recorded traffic."""

from collections.abc import Mapping

from lanestack_cli.commonroad.car import CENTRE_M, LENGTH_M, WHEELBASE_M, WIDTH_M
from lanestack_core.vehicle import Vehicle
from planner.stage import PlannerSettings

# Full braking and full cornering together exceed the tyres' grip a little. The car then eases the pedal.
VEHICLE = Vehicle(
    length_m=LENGTH_M,
    width_m=WIDTH_M,
    wheelbase_m=WHEELBASE_M,
    rear_overhang_m=LENGTH_M / 2 - CENTRE_M,
    max_steering_rad=1.0,
    max_steering_rate_radps=0.39,
    max_speed_mps=50.0,
    max_acceleration_mps2=6.0,
    max_braking_mps2=8.0,
    max_jerk_mps3=30.0,
    max_lateral_acceleration_mps2=10.0,
    max_lateral_jerk_mps3=60.0,
)

# Where they differ from the defaults. Recorded traffic does not react, and the benchmark scores no traffic rule.
SETTINGS: dict[str, object] = {
    "others_react": False,
    "ghosts": False,
    "acceleration_mps2": 4.5,
    "braking_mps2": 7.0,
    "jerk_mps3": 12.0,
    "reaction_s": 0.1,
    "lateral_acceleration_mps2": 7.0,
    "cruise_speed_mps": 14.0,
    "min_sight_s": 0.1,
    "headway_s": 0.5,
    "standing_gap_m": 1.5,
    "clearance_m": 0.15,
    "time_gap_s": 0.45,
    "steering_response_s": 0.6,
    "gates": ("collision",),
    "costs": (
        *("collision:0.5", "road_edges", "speeding:0.1", "commitment", "centring", "comfort:0.05", "cornering:0.1"),
        *("progress:0.5", "lane_choice", "route", "destination"),
    ),
}


def planner_settings(overrides: Mapping[str, object] | None = None) -> PlannerSettings:
    return PlannerSettings.model_validate({**SETTINGS, **(overrides or {})})
