"""What can be tuned in the follower. The lags and the understeer describe the car that it drives."""

from pydantic import BaseModel, ConfigDict, Field


class FollowerSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    timeout_s: float = Field(
        default=1.0, gt=0, le=5, description="The car brakes after three periods without a trajectory, or at this age"
    )
    odometry_timeout_s: float = Field(
        default=0.3, gt=0, le=5, description="The car brakes after three periods without odometry, or this long"
    )
    braking_mps2: float = Field(default=3.0, ge=0.5, description="Braking without a trajectory, as a positive number")
    trusted_s: float = Field(
        default=2.3, gt=0, description="It brakes harder if it must, to end where its last trajectory was at this time"
    )
    steering_lag_s: float = Field(default=0.2, gt=0, le=2, description="From a command to the wheels' response")
    pedal_lag_s: float = Field(default=0.25, ge=0, le=2, description="From a command to the change of acceleration")
    understeer_rad_per_mps2: float = Field(
        default=0.002, ge=0, le=0.02, description="The extra steering that cornering takes"
    )
    response_s: float = Field(default=1.0, ge=0.3, description="Time constant of the return to the trajectory")
    trim_s: float = Field(default=1.5, ge=0.5, description="Time constant in which a steering error is learnt")
