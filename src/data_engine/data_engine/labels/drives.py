"""Many drives, each located in the map and labelled by a worker."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from data_engine.drive import Drive
from data_engine.jobs import Cluster, Outcome, digest, run_jobs
from data_engine.labels.folder import DRIVES, MANIFEST
from data_engine.labels.labeller import Labeller
from data_engine.labels.lists import LISTS
from data_engine.labels.settings import NO_DETECTOR, LabelSettings
from data_engine.mapping.locate import locate
from data_engine.mapping.vector_map import MAP_FILE, VectorMap
from lane_perception.detector.model_folder import WEIGHTS, find_model
from lane_perception.detector.stage import DetectorSettings, DetectorStage
from lanestack_core.errors import InputError
from lanestack_core.output_folder import check_output
from lanestack_core.rig import load_rig

_VERSION = 1


def label_drives(
    drives: Sequence[Path], out: Path, settings: LabelSettings, cluster: Cluster | None = None, overwrite: bool = False
) -> Iterator[Outcome]:
    """Adds them to the label folder `out`, whose lists `publish` then writes. Unusable settings are refused at once."""
    map_file = (settings.map / MAP_FILE if settings.map.is_dir() else settings.map).resolve()
    VectorMap.load(map_file)
    load_rig(settings.rig)
    if not (out / MANIFEST).exists():
        check_output(out, LISTS, overwrite)
    map_digest = digest(map_file)
    depends_on = settings.model_dump(exclude={"device"}) | {"version": _VERSION, "map": map_digest}
    whole: dict[str, object] = {"map": map_file}
    if settings.rig:
        depends_on["rig"], whole["rig"] = digest(Path(settings.rig)), str(Path(settings.rig).resolve())
    if settings.detector != NO_DETECTOR:
        depends_on["detector"] = digest(find_model(DetectorSettings(model=settings.detector).model_name).path / WEIGHTS)
        if Path(settings.detector).is_dir():
            whole["detector"] = str(Path(settings.detector).resolve())
    work = partial(_label_drive, settings.model_copy(update=whole), map_digest)
    return run_jobs(work, drives, out / DRIVES, json.dumps(depends_on), cluster, overwrite)


def _label_drive(settings: LabelSettings, map_digest: str, source: Path, folder: Path) -> dict[str, Any]:
    if digest(settings.map) != map_digest:
        raise InputError(settings.map, "has changed since the command began, or differs on this node")
    drive = Drive(source, settings.rig, settings.topic, settings.odometry_topic)
    vector_map = VectorMap.load(settings.map)
    location = locate(drive, vector_map)
    detect = None
    if settings.detector != NO_DETECTOR:
        detect = _detector(DetectorSettings(model=settings.detector, device=settings.device)).detect_still
    return Labeller(vector_map, location, detect, folder).label(drive, settings.rate_hz)


_detector = lru_cache(maxsize=1)(DetectorStage)
