"""What a lane model's file says about it. Reading this needs no PyTorch."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from safetensors import SafetensorError, safe_open

from lane_perception.layout import HORIZON_ROW
from lanestack_core.errors import InputError
from lanestack_core.limits import MAX_MODEL_BYTES

FORMAT_VERSION = 1
METADATA_KEY = "lanestack"
STARTER_MODEL = Path(__file__).parent / "models" / "lanes-starter.safetensors"
MAX_LANES = 8

Backbone = Literal["resnet18", "resnet34", "dla34"]


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Decoding(_Strict):
    min_score: float = Field(default=0.4, gt=0, lt=1)
    nms_distance_px: float = Field(
        default=50, gt=0, description="Lanes closer than this on average, in the input, are one"
    )
    max_lanes: int = Field(default=5, ge=1, le=MAX_LANES)


class NativeImage(_Strict):
    """Pictures of exactly this size are cut and resized as in training, instead of being warped."""

    width: int
    height: int
    cut_rows: int


class ModelCard(_Strict):
    format_version: int = FORMAT_VERSION
    architecture: Literal["clrnet"] = "clrnet"
    backbone: Backbone
    input: Literal["bgr 0..1, 3x320x800"] = "bgr 0..1, 3x320x800"
    horizon_row: float = Field(
        default=HORIZON_ROW, ge=0, le=160, description="Where the virtual camera puts the horizon"
    )
    native_image: NativeImage | None = None
    decoding: Decoding = Decoding()
    training_data: str
    licence: str


class _Versioned(BaseModel):
    format_version: int


def read_card(path: Path) -> ModelCard:
    if not path.is_file():
        raise InputError(path, "no such model file")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise InputError(path, f"is larger than the limit of {MAX_MODEL_BYTES >> 30} GiB for a model")
    try:
        with safe_open(path, "np") as file:
            text = (file.metadata() or {})[METADATA_KEY]
        version = _Versioned.model_validate_json(text).format_version
        if version > FORMAT_VERSION:
            raise InputError(path, f"model format {version} needs a newer lanestack; this one reads {FORMAT_VERSION}")
        return ModelCard.model_validate_json(text)
    except (SafetensorError, KeyError, OSError) as error:
        cause = "not a whole lanestack model (convert a CLRNet .pth with `lanestack model import`)"
        raise InputError(path, cause) from error
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(path, f"model metadata {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
