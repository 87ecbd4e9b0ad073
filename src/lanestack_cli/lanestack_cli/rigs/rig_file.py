"""A rig as JSON, as a table, and as a rig file."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from lanestack_core.atomic_file import write_atomically
from lanestack_core.errors import InputError
from lanestack_core.rig import Rig, RigCamera, RigLens


def pick(rig: Rig, name: str, path: str) -> RigCamera:
    """By default the front camera."""
    found = next((camera for camera in rig.cameras if camera.name == name), None) if name else rig.front
    if found is None:
        raise InputError(path, f"has no camera {name}, only {', '.join(camera.name for camera in rig.cameras)}")
    return found


def with_camera(rig: Rig, camera: RigCamera) -> Rig:
    """In the place of its namesake, or else last."""
    return Rig(cameras=tuple(({each.name: each for each in rig.cameras} | {camera.name: camera}).values()))


def check_writable(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise InputError(path, "is a folder: name a file, such as rig.yaml")
    if path.exists() and not overwrite:
        raise InputError(path, "exists: pass --overwrite to replace it")


def write_rig(path: Path, rig: Rig) -> None:
    cameras = [{"name": camera.name} | camera.model_dump(mode="json", exclude_defaults=True) for camera in rig.cameras]
    for values, camera in zip(cameras, rig.cameras, strict=True):  # these are written whole, to be read and edited
        if camera.lens:
            values["lens"] = camera.lens.model_dump(mode="json", exclude_none=True)
        if camera.mount:
            values["mount"] = camera.mount.model_dump()
    values = {"format_version": rig.format_version, "cameras": cameras}
    write_atomically(path, yaml.safe_dump(values, sort_keys=False, default_flow_style=None, width=120).encode())


def camera_json(camera: RigCamera) -> dict[str, Any]:
    """What the file does not say is null."""
    lens = camera.lens or camera.rectified
    return {
        "name": camera.name,
        **(_lens_json(lens) if lens else dict.fromkeys(RigLens.model_fields)),
        "rectified": camera.rectified and _lens_json(camera.rectified),
        "mount": camera.mount and camera.mount.model_dump(),
        "source": camera.source or None,
    }


def camera_in_words(camera: RigCamera) -> str:
    rows = {"source": camera.source, "lens": _lens_in_words(camera.lens) if camera.lens else "not given"}
    if camera.lens and camera.lens.distortion:
        rows["distortion"] = " ".join(f"{each:.6g}" for each in camera.lens.distortion)
    rows["rectified"] = _lens_in_words(camera.rectified) if camera.rectified else ""
    rows["mount"] = ", ".join(f"{key} {value:g}" for key, value in camera.mount) if camera.mount else "not given"
    return "\n".join([camera.name, *(f"  {key:<12}{value}" for key, value in rows.items() if value)])


def _lens_json(lens: RigLens) -> dict[str, Any]:
    is_pinhole = lens.model == "plumb_bob" and not lens.distortion
    return {"model": "pinhole" if is_pinhole else lens.model} | lens.model_dump(exclude={"model"})


def _lens_in_words(lens: RigLens) -> str:
    words = f"fx {lens.fx:.2f}, fy {lens.fy:.2f}, cx {lens.cx:.2f}, cy {lens.cy:.2f}"
    size = f"{lens.width}×{lens.height}" if lens.width else "of the images' size"
    left, right = lens.lens().unproject(np.array([[-0.5, lens.cy], [lens.size[0] - 0.5, lens.cy]]))[:, 0]
    across = math.degrees(math.atan(right) - math.atan(left))
    return f"{_lens_json(lens)['model']}, {size}, {words}" + (f", {across:.0f}° across" if across > 0 else "")
