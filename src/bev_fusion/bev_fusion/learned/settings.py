"""Whether and how the fusion stage uses a BEV model."""

from typing import Literal

from pydantic import BaseModel, Field


class BevSettings(BaseModel):
    bev_model: str = Field(default="", description="BEV model file, or starter. Without one, fusion is geometric alone")
    bev_device: Literal["auto", "cpu", "cuda"] = Field(default="auto", description="Where the BEV model runs")
    bev_trusted: bool = Field(
        default=False, description="The BEV model was trained on cameras like these, so it needs no cross-check"
    )
