"""What can be tuned in the fusion stage."""

from pydantic import Field

from bev_fusion.learned.settings import BevSettings
from bev_fusion.objects.settings import ObjectSettings


class FusionSettings(ObjectSettings, BevSettings):
    assumed_speed_mps: float = Field(default=15.0, ge=0, le=100, description="The car's speed without odometry")
    odometry_timeout_s: float = Field(
        default=0.3, gt=0, description="Odometry is stale after three of its periods, and this long at most"
    )
    max_range_m: float = Field(default=60.0, ge=10, le=80, description="Lanes are used up to this far from the camera")
    pitch_sigma_rad: float = Field(
        default=0.025, gt=0, le=0.1, description="How far the camera's pitch to the road strays from its mount's"
    )
    confident_score: float = Field(
        default=0.5, ge=0, le=1, description="A new lane with this score gives a line at once, if it fits the road"
    )
    confirm_s: float = Field(default=0.25, ge=0, description="Any other new lane must be seen for this long")
    max_unseen_s: float = Field(default=2.0, gt=0, description="A line is kept this long unseen while others are seen")
    max_blind_s: float = Field(default=1.2, gt=0, description="Lines are kept this long while none is seen")
    max_sigma_m: float = Field(default=2.0, gt=0, description="A line ends where its standard deviation exceeds this")
    lane_width_m: float = Field(default=3.5, gt=0, description="Width of the drivable strip beside a lone boundary")
    grid_resolution_m: float = Field(default=0.25, ge=0.05, le=2, description="Side of a cell of the drivable grid")
    grid_half_width_m: float = Field(default=20.0, ge=2, le=100, description="The grid's extent to either side")
