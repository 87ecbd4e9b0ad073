"""What can be tuned in mining, for recorded drives and on the vehicle alike."""

from pydantic import BaseModel, ConfigDict, Field, field_validator

from data_engine.mining.trigger_set import TriggerSet
from lane_perception.runtime.choice import Device
from lane_perception.stage import LaneSettings


class MiningSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    shadow_model: str = Field(default="", description="A second lane model's file, or starter. Empty for none")
    device: Device = Field(default="auto", description="auto takes the GPU whenever there is one")
    triggers: str = Field(
        default="", description="Files in mining/triggers, as name or name:threshold with commas. Empty for all"
    )
    rate_hz: float = Field(default=10.0, ge=2, le=100, description="The most frames a second to judge and to keep")
    before_s: float = Field(default=4.0, ge=0, le=60, description="A clip begins this long before its first trigger")
    after_s: float = Field(default=2.0, ge=0, le=60, description="It ends this long after its last")
    longest_s: float = Field(default=20.0, ge=1, le=600, description="Or at most this long after its first")
    buffer_mib: float = Field(
        default=256.0, ge=1, le=65536, description="The most to hold from before a trigger, and again for a slow disk"
    )

    @field_validator("triggers")
    @classmethod
    def _triggers_exist(cls, chosen: str) -> str:
        TriggerSet(chosen)
        return chosen

    @property
    def shadow(self) -> LaneSettings | None:
        """It takes the mount as the driving model has calibrated it."""
        model = "" if self.shadow_model == "starter" else self.shadow_model
        return LaneSettings(model=model, device=self.device, online_calibration=False) if self.shadow_model else None
