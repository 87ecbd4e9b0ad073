"""The car's size and limits."""

import math
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, model_validator

from lanestack_core.yaml_file import FirstVersion, load_yaml_model


class Vehicle(BaseModel):
    """The defaults are a mid-size saloon's. No plan exceeds a limit; upper bounds catch values in the wrong unit."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format_version: FirstVersion = Field(default=1, description="Version of the vehicle file's format")
    length_m: float = Field(default=4.6, gt=0, le=30, description="Bumper to bumper")
    width_m: float = Field(default=1.85, gt=0, le=5, description="Width of the body")
    wheelbase_m: float = Field(default=2.75, gt=0, le=15, description="Rear axle to front axle")
    rear_overhang_m: float = Field(default=0.95, ge=0, le=10, description="Rear bumper to rear axle")
    max_steering_rad: float = Field(default=0.55, gt=0, le=1.4, description="Largest angle of the front wheels")
    max_steering_rate_radps: float = Field(default=0.5, gt=0, le=10, description="Fastest turn of the front wheels")
    max_speed_mps: float = Field(default=42.0, gt=0, le=100, description="Top speed")
    max_acceleration_mps2: float = Field(default=2.5, gt=0, le=20, description="Strongest acceleration")
    max_braking_mps2: float = Field(default=6.0, gt=0, le=20, description="Strongest braking, as a positive number")
    max_jerk_mps3: float = Field(default=4.0, gt=0, le=100, description="Fastest change of acceleration or braking")
    max_lateral_acceleration_mps2: float = Field(default=4.0, gt=0, le=20, description="Strongest cornering")
    max_lateral_jerk_mps3: float = Field(default=5.0, gt=0, le=100, description="Fastest change of cornering")

    @model_validator(mode="after")
    def _axles_lie_within_the_body(self) -> "Vehicle":
        if self.rear_overhang_m + self.wheelbase_m > self.length_m:
            raise ValueError("length_m is less than wheelbase_m plus rear_overhang_m")
        return self

    @property
    def front_m(self) -> float:
        """Rear axle to front bumper."""
        return self.length_m - self.rear_overhang_m

    @property
    def max_curvature_per_m(self) -> float:
        return math.tan(self.max_steering_rad) / self.wheelbase_m


def load_vehicle(path: str | Path) -> Vehicle:
    return load_yaml_model(path, Vehicle)
