"""Many drives' clips in one folder, less the near-duplicates."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from data_engine.jobs import Cluster, Outcome, digest, run_jobs
from data_engine.mapping.vector_map import VectorMap
from data_engine.mining.clip import CLIP_FILE, Clip
from data_engine.mining.duplicates import distinct
from data_engine.mining.replay import ReplaySettings, mine_drive
from lane_perception.detector.model_folder import find_model
from lane_perception.detector.stage import DetectorSettings
from lane_perception.stage import check_settings
from lanestack_core.atomic_file import write_atomically
from lanestack_core.errors import InputError
from lanestack_core.rig import load_rig

FORMAT_VERSION = 1
DRIVES, CLIPS, INDEX = "mined", "clips", "clips.json"


def mine_drives(
    drives: Sequence[Path], out: Path, settings: ReplaySettings, cluster: Cluster | None = None, overwrite: bool = False
) -> Iterator[Outcome]:
    """All that can be found wrong without reading a drive is refused before the work starts. Then call `publish`."""
    models = [each for each in (settings.lanes, settings.shadow) if each]
    for each in models:
        check_settings(each)
    load_rig(settings.rig)
    settings.load_vehicle()
    if settings.map:
        VectorMap.load(Path(settings.map))
    if settings.detector:
        find_model(DetectorSettings(model=settings.detector).model_name)
    if (out / CLIPS).exists() and not all(each.is_symlink() for each in (out / CLIPS).iterdir()):
        raise InputError(out / CLIPS, "holds files that mining did not put there: choose another --out")
    named = settings.map, settings.rig, settings.vehicle
    files = [*(each.model_path for each in models), *map(Path, filter(None, named))]
    described = f"{FORMAT_VERSION} {settings.model_dump_json(exclude={'device'})} {[digest(file) for file in files]}"
    return run_jobs(partial(mine_drive, settings), drives, out / DRIVES, described, cluster, overwrite)


def publish(out: Path) -> dict[str, Any]:
    """Links the distinct clips of every drive mined into `out` so far, lists all of them, and gives the totals."""
    folders = sorted(file.parent for file in (out / DRIVES).glob(f"[!.]*/*/{CLIP_FILE}"))
    clips = [Clip.load(folder) for folder in folders]
    keep = distinct(clips)
    (out / CLIPS).mkdir(exist_ok=True)
    for link in filter(Path.is_symlink, (out / CLIPS).iterdir()):
        link.unlink()
    listed = []
    for folder, clip, kept in zip(folders, clips, keep, strict=True):
        if kept:
            link = out / CLIPS / f"{folder.parent.name}-{clip.name.rpartition('-')[2]}"
            link.symlink_to(".." / folder.relative_to(out))
        described = {"folder": str(folder.relative_to(out)), "kept": kept, "triggers": clip.triggers}
        listed.append(described | clip.model_dump(include={"source", "start_ns", "end_ns", "frames"}))
    write_atomically(out / INDEX, json.dumps({"format_version": FORMAT_VERSION, "clips": listed}, indent=1).encode())
    chosen = [clip for clip, kept in zip(clips, keep, strict=True) if kept]
    return {
        "clips": len(chosen),
        "duplicates": len(clips) - len(chosen),
        "clip_frames": sum(clip.frames for clip in chosen),
        "clips_by_trigger": dict(Counter(name for clip in chosen for name in clip.triggers)),
    }
