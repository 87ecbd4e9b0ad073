"""What can be tuned in the tracking of road users."""

from pydantic import BaseModel, ConfigDict, Field


class ObjectSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    object_score: float = Field(
        default=0.5, ge=0, le=1, description="A detection with this score starts a track, and a weaker one may keep it"
    )
    object_range_m: float = Field(default=80.0, ge=5, le=200, description="Image boxes are used up to this far away")
    max_coast_s: float = Field(default=1.0, gt=0, le=10, description="A road user is kept this long unseen")
    max_hidden_s: float = Field(
        default=2.5, gt=0, le=10, description="One that the network saw is kept this long behind another"
    )
    await_detections: bool = Field(
        default=False, description="The node waits for the detector's answer to each frame. For lockstep"
    )
