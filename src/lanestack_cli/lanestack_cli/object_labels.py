"""Model-labelled road users in pictures, as a COCO annotation file."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bev_fusion.objects.builds import BUILDS, RIDDEN
from bev_fusion.objects.screening import screen
from lane_perception.detector.model_folder import WEIGHTS, ModelFolder
from lane_perception.detector.stage import DetectorSettings
from lanestack_core.atomic_file import write_atomically
from lanestack_core.camera import Camera
from lanestack_core.detections import Detection
from lanestack_core.errors import InputError

FORMAT_VERSION = 1
_CATEGORIES = [label for label in BUILDS if not label.startswith(RIDDEN)]
_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff"}


def find_pictures(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        inside = (each for each in path.rglob("[!.]*") if each.suffix.lower() in _SUFFIXES and each.is_file())
        if not (found := [path] if path.is_file() else sorted(inside)):
            raise InputError(path, "holds no pictures" if path.exists() else "no such file or folder")
        files += found
    return list(dict.fromkeys(files))


class ObjectLabels:
    """As in fusion, a rider and the cycle are one box, and passengers and our own bonnet have none."""

    def __init__(self, file: Path, settings: DetectorSettings, model: ModelFolder) -> None:
        self._file = file
        self._info = {
            "lanestack_format_version": FORMAT_VERSION,
            "description": "Model-labelled road users, checked by nobody",
            "detector": settings.model_name,
            "detector_sha256": hashlib.sha256((model.path / WEIGHTS).read_bytes()).hexdigest(),
            "min_score": settings.min_score,
        }
        self._images: list[dict[str, Any]] = []
        self._boxes: list[dict[str, Any]] = []

    def add(self, picture: Path, width: int, height: int, detections: Sequence[Detection]) -> None:
        name = os.path.relpath(picture.resolve(), self._file.resolve().parent)
        self._images.append({"id": len(self._images) + 1, "file_name": name, "width": width, "height": height})
        for each in screen(detections, Camera.with_assumptions("still", width, height))[0]:
            left, top, right, bottom = each.box
            box = [round(value, 1) for value in (left + 0.5, top + 0.5, right - left, bottom - top)]
            self._boxes.append(
                {
                    "id": len(self._boxes) + 1,
                    "image_id": len(self._images),
                    "category_id": _CATEGORIES.index(each.label.removeprefix(RIDDEN)) + 1,
                    "bbox": box,
                    "area": round(box[2] * box[3], 1),
                    "iscrowd": 0,
                    "score": round(each.score, 3),
                }
            )

    def counts(self) -> dict[str, object]:
        by_class = Counter(_CATEGORIES[each["category_id"] - 1] for each in self._boxes)
        return {"pictures": len(self._images), "boxes": len(self._boxes), "classes": dict(by_class.most_common())}

    def write(self) -> None:
        categories = [{"id": number, "name": name} for number, name in enumerate(_CATEGORIES, 1)]
        content = {"info": self._info, "categories": categories, "images": self._images, "annotations": self._boxes}
        write_atomically(self._file, json.dumps(content).encode() + b"\n")
