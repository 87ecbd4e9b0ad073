"""What a BEV model's file says about it. Reading this needs no PyTorch."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError
from safetensors import SafetensorError, safe_open

from bev_fusion.learned.layout import Size
from lanestack_core.errors import InputError
from lanestack_core.limits import MAX_MODEL_BYTES

FORMAT_VERSION = 1
METADATA_KEY = "lanestack"
STARTER, STARTER_MODEL = "starter", Path(__file__).parent / "models" / "bev-starter.safetensors"


class BevCard(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = FORMAT_VERSION
    architecture: Literal["bev"] = "bev"
    size: Size
    input: Literal["linear bgr 0..1, in cylindrical views"] = "linear bgr 0..1, in cylindrical views"
    training_data: str
    licence: str


def model_path(name: str | Path) -> Path:
    """`starter` names the model that ships. A file of that name is `./starter`."""
    return STARTER_MODEL if name == STARTER else Path(name)


def is_bev_model(path: Path) -> bool:
    return path.is_file() and _metadata(path).get("architecture") == "bev"


def read_card(path: Path) -> BevCard:
    if not path.is_file():
        raise InputError(path, "no such model file")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise InputError(path, f"is larger than the limit of {MAX_MODEL_BYTES >> 30} GiB for a model")
    if (metadata := _metadata(path)).get("architecture") != "bev":
        raise InputError(path, "not a whole BEV model, as `lanestack train bev` writes them")
    if isinstance(version := metadata.get("format_version"), int) and version > FORMAT_VERSION:
        raise InputError(path, f"model format {version} needs a newer lanestack; this one reads {FORMAT_VERSION}")
    try:
        return BevCard.model_validate(metadata)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(path, f"model metadata {'.'.join(map(str, first['loc']))}: {first['msg']}") from error


def _metadata(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "np") as file:
            return dict(json.loads((file.metadata() or {})[METADATA_KEY]))
    except (SafetensorError, KeyError, OSError, ValueError, TypeError, RecursionError):
        return {}
