"""Rig files and other tools' calibration files, told apart by their content and not by their names."""

import os
import re
from pathlib import Path
from typing import Any

from lanestack_core.calibration_files import kalibr, kitti, matrices, opencv_xml, ros_ini, scalars
from lanestack_core.errors import InputError
from lanestack_core.rig import Rig, RigCamera
from lanestack_core.yaml_file import parse_yaml, read_text, validated

__all__ = ["read_rig"]

_BAG_SUFFIXES = (".bag", ".mcap", ".db3", ".zstd")
# What a word processor or a web page puts in the place of plain characters.
_TYPOGRAPHY = str.maketrans("\u2212\u2013", "--", "\u200b\ufeff")


def read_rig(path: str | Path) -> tuple[Rig, list[str]]:
    """The rig, and what the user should know of how the file was read."""
    if not path:
        return Rig(cameras=(RigCamera(),)), []
    notes: list[str] = []
    try:
        values = _values(path, notes)
    except ValueError as error:
        raise InputError(path, str(error)) from error
    return validated(path, values, Rig), [f"{path}: {note}" for note in dict.fromkeys(notes)]


def _values(path: str | Path, notes: list[str]) -> dict[Any, Any]:
    """As a rig file would hold them."""
    if Path(path).suffix.lower() in _BAG_SUFFIXES or os.path.isdir(path):  # noqa: PTH112 (pathlib fails on long names)
        from lanestack_core.calibration_files import bag  # only a bag needs ROS's message definitions

        return {"cameras": bag.read(Path(path), notes)}
    text = read_text(path).translate(_TYPOGRAPHY)
    if not text.strip():
        raise ValueError("is empty, so it has no cameras")
    if text.lstrip().startswith("<"):
        cameras = matrices.read(opencv_xml.parse(text), notes)
    elif ros_ini.accepts(text):
        cameras = [camera for values in ros_ini.parse(text) for camera in matrices.read(values, notes)]
    elif kitti.accepts(text):
        cameras = kitti.read(text, notes)
    else:
        values = scalars.flattened(parse_yaml(path, _as_standard_yaml(text)))
        if kalibr.accepts(values):
            cameras = kalibr.read(values, notes)
        elif "cameras" not in values and (matrices.accepts(values) or scalars.accepts(values)):
            has_matrix = matrices.has_matrix(values) or not scalars.accepts(values)
            cameras = matrices.read(values if has_matrix else scalars.as_matrices(values, notes), notes)
        elif values and not values.keys() & {"cameras", "format_version", "camera", "name", "lens", "mount"}:
            raise ValueError(f"has neither cameras nor a camera matrix: unknown key {next(iter(values))!s:.60}")
        else:
            return values
    return {"cameras": cameras}


def _as_standard_yaml(text: str) -> str:
    """OpenCV writes `%YAML:1.0`, and `ros2 topic echo` ends each message with `---`."""
    text = re.sub(r"(?m)^%YAML", "#", text)
    return text.partition("\n---")[0] if text.lstrip().startswith("header:") else text.rstrip().removesuffix("\n---")
