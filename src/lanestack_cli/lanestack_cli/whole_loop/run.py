"""Drive, map, mine, label, retrain and score. Every step but the last keeps its results, so a run resumes."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from data_engine import labels
from data_engine.drive import Drive
from data_engine.jobs import Cluster
from data_engine.labels.drives import label_drives
from data_engine.mapping.build import build_map
from data_engine.mapping.reconstruct import ReconstructSettings, reconstruct
from data_engine.mapping.vector_map import MAP_FILE
from data_engine.mining import harvest
from data_engine.mining.replay import ReplaySettings
from data_engine.retraining.keepsakes import kept_pictures
from data_engine.retraining.round import RoundReport, RoundSettings, retrain
from data_engine.retraining.store import REPORT_FILE
from lane_perception.datasets import read_dataset
from lane_perception.runtime.choice import Device
from lane_perception.stage import LaneSettings, LaneStage
from lanestack_cli.autolabel.trips import TripTruth
from lanestack_cli.commands.job_options import run_reported
from lanestack_cli.console import progress_bar, say
from lanestack_cli.training_progress import training_progress
from lanestack_cli.whole_loop.fleet import drive_road, drive_unseen_road, truth_file
from lanestack_cli.whole_loop.scoring import Score, true_lines
from lanestack_core.atomic_file import write_atomically
from lanestack_core.errors import InputError

_PLAN_FILE = "loop.json"
_HERE = Cluster(workers=1)  # each road has a map of its own, and one drive to mine


def run_loop(out: Path, roads: int, unseen: int, settings: RoundSettings) -> dict[str, Any]:
    """`old` and `new` are the starter's and the fine-tuned model's errors on the unseen roads."""
    kept_pictures(settings.keep, [each for path in settings.tests for each in read_dataset(path, "test")], 0)
    _claim(out, roads, settings)
    seed, counts = settings.tuning.seed, Counter[str]()
    for number in range(roads):
        counts.update(harvest_road(out, seed, number, settings.device))
        say(f"Road {number + 1} of {roads}: {counts['clips']} clips so far, {counts['pictures']} pictures labelled")
    labels.publish(out / "labels")
    report = _retrained(out, settings)
    scores = _scores(out / "unseen", seed, unseen, report.candidate, settings.device)
    old, new = (scores[name]["blurred"]["error"] for name in ("old", "new"))
    return {
        **{"old_error": old, "new_error": new, "error_ratio": round(new / old, 3) if old else None},
        **{"promoted": report.promoted, "objections": report.objections, "candidate": report.candidate},
        **{**scores, "tests": [each.model_dump() for each in report.results], "sets": report.frames, **counts},
    }


def harvest_road(out: Path, seed: int, number: int, device: Device) -> dict[str, int]:
    """What `lanestack map`, `mine` and `label` do, for one road."""
    folder = out / "roads" / f"road-{number}"
    sharp, blurred = drive_road(folder, seed, number)
    if not (map_file := (folder / MAP_FILE).absolute()).exists():
        mapping = ReconstructSettings(lanes=LaneSettings(device=device, online_calibration=False))
        build_map([reconstruct(Drive(bag), mapping) for bag in sharp])[0].save(map_file)

    mining = ReplaySettings(map=str(map_file), device=device)
    mined = run_reported("Mining", harvest.mine_drives([blurred], folder / "mined", mining, _HERE), 1)
    totals = harvest.publish(folder / "mined")

    clips = sorted((folder / "mined" / harvest.CLIPS).iterdir())
    labelling = labels.LabelSettings(map=map_file, detector="none")
    labelled = run_reported("Labelling", label_drives(clips, out / "labels", labelling, _HERE), len(clips))
    return {
        "frames": sum(each.summary.get("frames", 0) for each in mined),
        "clips": totals["clips"],
        "pictures": sum(each.summary.get("pictures", 0) for each in labelled),
    }


def _claim(out: Path, roads: int, settings: RoundSettings) -> None:
    pictures = {"keep": _resolved(settings.keep), "tests": _resolved(settings.tests)}
    plan = json.dumps({"format_version": 1, "roads": roads, **vars(settings.tuning), **pictures}).encode()
    if (out / _PLAN_FILE).exists():
        if (out / _PLAN_FILE).read_bytes() != plan:
            raise InputError(out, "holds a run with other settings: choose another --out")
    elif any(out.glob("*")):
        raise InputError(out, "is not empty: choose another --out")
    write_atomically(out / _PLAN_FILE, plan)


def _resolved(paths: Sequence[Path]) -> list[str]:
    return [str(path.resolve()) for path in paths]


def _retrained(out: Path, settings: RoundSettings) -> RoundReport:
    if done := next(out.glob(f"store/rounds/*/{REPORT_FILE}"), None):
        return RoundReport.model_validate_json(done.read_bytes())
    with training_progress("Fine-tuning") as report:
        return retrain([out / "labels"], out.absolute() / "store", settings, report)


def _scores(folder: Path, seed: int, roads: int, new_model: str, device: Device) -> dict[str, Any]:
    """Of both models, on each drive with the faulty camera and with a sound one."""
    with ExitStack() as stack:
        scores = {}
        for name, model in (("old", ""), ("new", new_model)):
            stage = LaneStage(LaneSettings(model=model, device=device, online_calibration=False))
            scores[name] = {"blurred": Score(stage), "sharp": Score(stack.enter_context(closing(stage)))}
        advance = stack.enter_context(progress_bar("Scoring", roads))
        for number in range(roads):
            survey, trip = drive_unseen_road(folder / f"road-{number}", seed, number)
            for kind, bag in vars(trip).items():
                for seen in true_lines(survey, TripTruth.load(truth_file(trip.sharp)), bag):
                    for own in scores.values():
                        own[kind].add(*seen)
            advance()
    return {name: {kind: score.result() for kind, score in own.items()} for name, own in scores.items()}
