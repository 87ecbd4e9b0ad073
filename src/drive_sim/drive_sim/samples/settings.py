"""What a training sample holds."""

from pydantic import BaseModel, ConfigDict, Field

from drive_sim.truth.grid import VoxelGrid


class SampleSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    width: int = Field(default=320, ge=16, description="Of every camera's image and labels")
    height: int = Field(default=240, ge=16)
    rays: int = Field(default=2, ge=1, le=4, description="Along each side of a pixel. At 1, edges are jagged")
    steps: int = Field(default=64, ge=1, description="Samples in a drive. Each drive has a world of its own")
    takes: int = Field(default=4, ge=1, description="How often a drive is drawn, each in other conditions and mounts")
    period_s: float = Field(default=0.2, gt=0, le=2, description="Between the samples of a drive")
    mount_spread_m: float = Field(default=0.05, ge=0, description="Standard deviation of each mount from the rig's")
    mount_spread_deg: float = Field(default=1, ge=0)
    grid: VoxelGrid = VoxelGrid()
    boxes: int = Field(default=96, ge=1, description="The nearest that are labelled")
    lanes: int = Field(default=96, ge=1, description="Likewise, of lanelets and of lane lines")
    lane_points: int = Field(default=20, ge=2)
