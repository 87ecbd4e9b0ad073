"""`review.html`: one file that a browser opens from the disk, with the label folder's pictures beside it."""

import base64
import hashlib
import heapq
import json
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from data_engine.labels.folder import LabelFolder
from data_engine.labels.records import LabelledFrame
from lanestack_core.atomic_file import write_atomically

PAGE = "review.html"
PICTURES = 500

_SHOWN = {"picture", "drive", "camera", "instant", "confidence", "doubt", "lanes", "boxes"}


def write_page(out: Path, limit: int = PICTURES) -> Path:
    """With up to `limit` of the least certain undecided pictures, and as many decided ones, which can be undone."""
    folder = LabelFolder(out)

    def least_certain(decided: bool) -> list[LabelledFrame]:
        frames = (frame for frame in folder.frames() if (folder.verdict(frame) != "undecided") == decided)
        return heapq.nsmallest(limit, frames, key=lambda frame: frame.confidence)

    shown = least_certain(False) + (least_certain(True) if folder.decisions else [])
    data = {
        "name": out.resolve().name.encode(errors="replace").decode(),
        "min_confidence": folder.min_confidence,
        "pictures": folder.manifest().counts.get("pictures", len(shown)),
        "drives": {frame.drive: folder.drives.get(frame.drive, frame.drive) for frame in shown},
        "frames": [_entry(frame, folder) for frame in shown],
    }
    page, style, script = (
        (files(__package__) / f"page.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    text = Template(page).substitute(
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        data=json.dumps(data, separators=(",", ":")).replace("<", r"\u003c"),  # so that no name ends its element
    )
    write_atomically(out / PAGE, text.encode())
    return out / PAGE


def _entry(frame: LabelledFrame, folder: LabelFolder) -> dict[str, Any]:
    size = {"width": frame.lens.width, "height": frame.lens.height}
    return frame.model_dump(include=_SHOWN) | size | {"digest": frame.digest, "verdict": folder.verdict(frame)}


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
