"""Where a detector's files are: in a folder of the user's, or in the model hub's cache."""

import json
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from lanestack_core.errors import InputError

DEFAULT_MODEL = "facebook/detr-resnet-50"
CONFIG, PREPROCESSOR, WEIGHTS = _FILES = ("config.json", "preprocessor_config.json", "model.safetensors")

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_LABELS = {
    **{name: name for name in ("car", "truck", "bus", "trailer", "motorcycle", "bicycle", "pedestrian")},
    **{"person": "pedestrian", "rider": "pedestrian", "van": "car", "tram": "bus"},
    **{"motorbike": "motorcycle", "bike": "bicycle", "cyclist": "bicycle"},
}


@dataclass(frozen=True)
class ModelFolder:
    """`labels` are ours for those of the model's classes that are road users, and `tensors` its weights' names."""

    path: Path
    config: dict[str, Any]
    labels: dict[int, str]
    tensors: list[str]


def find_model(name: str, on_download: Callable[[str], None] = lambda _: None) -> ModelFolder:
    """`name` is a folder or a model on the hub, which is asked only for what its cache lacks. Raises InputError."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        if not _HUB_NAME.fullmatch(name):
            raise InputError(name, "is neither a folder nor a name on the model hub, such as " + DEFAULT_MODEL)
        folder = _from_the_hub(name, on_download)
    try:
        config = json.loads((folder / CONFIG).read_text(encoding="utf-8"))
        names = {int(index): str(label).lower() for index, label in config["id2label"].items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(folder / CONFIG, "is missing, or is no detector's configuration with id2label") from error
    if not (labels := {index: _LABELS[label] for index, label in names.items() if label in _LABELS}):
        raise InputError(folder / CONFIG, "none of its classes is a road user, such as car or person")
    try:
        with safe_open(folder / WEIGHTS, "np") as weights:
            return ModelFolder(folder, config, labels, list(weights.keys()))
    except (SafetensorError, OSError) as error:
        raise InputError(folder / WEIGHTS, "is missing, or is not a whole safetensors file") from error


def _from_the_hub(name: str, on_download: Callable[[str], None]) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it logs each attempt
    try:
        cached = [try_to_load_from_cache(name, file) for file in _FILES]
        if all(isinstance(each, str) for each in cached):
            return Path(str(cached[0])).parent
        size = get_hf_file_metadata(hf_hub_url(name, WEIGHTS)).size or 0  # one try, where a download makes several
        on_download(f"downloading the detector {name}, {size / 1e6:.0f} MB, once")
        return Path([hf_hub_download(name, file) for file in _FILES][-1]).parent
    except Exception as error:  # the hub's client raises its HTTP library's errors, and has changed that library
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"the model hub answers {status}" if status else getattr(error, "strerror", None)
        raise InputError(name, f"cannot be downloaded: {cause or 'the model hub is out of reach'}") from error
