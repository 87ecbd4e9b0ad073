"""What labels depend on, besides the drive."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from lane_perception.runtime.choice import Device

NO_DETECTOR = "none"


class LabelSettings(BaseModel):
    """`rig`, `topic` and `odometry_topic` are as for `lanestack run`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    map: Path
    detector: str = Field(default="auto", description="A folder, a name on the model hub, auto for DETR, or none")
    device: Device = "auto"
    rate_hz: float = Field(default=5.0, ge=0.01, le=1000, description="Pictures of each camera a second, at most")
    rig: str = ""
    topic: str = ""
    odometry_topic: str = ""
