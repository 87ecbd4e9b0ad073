"""What a world's folder holds."""

import json
from pathlib import Path

from pydantic import BaseModel

from drive_sim.world.look import Look
from lanestack_core.errors import InputError

MANIFEST, LANES, TILES = "world.json", "lanes.sqlite", "tiles"
CONTENTS = (LANES, TILES, MANIFEST)
FORMAT_VERSION = 1


class Manifest(BaseModel):
    """`bounds` are the lanes' least x and y, and then their greatest. `lane_km` counts each lane of a road."""

    format_version: int = FORMAT_VERSION
    look: Look
    lanelets: int
    lane_km: float
    tiles: int
    bounds: tuple[float, float, float, float]


def is_world(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not (path.is_file() and (folder / TILES).is_dir()):
        raise InputError(folder, f"is not a world, which holds {MANIFEST} and {TILES}/: `lanestack world` builds one")
    try:
        values = json.loads(path.read_bytes())
        if (version := values["format_version"]) != FORMAT_VERSION:
            raise InputError(path, f"has format {version}, and this lanestack reads {FORMAT_VERSION}: build it again")
        return Manifest.model_validate(values)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(path, "is damaged: build the world again") from error
